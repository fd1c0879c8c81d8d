"""The PettingZoo and Gymnasium environments."""

import multiprocessing
import pickle
from copy import deepcopy
from functools import partial
from random import Random
from threading import Lock

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test
from pettingzoo.utils import BaseWrapper

from support.selfplay import any_rules
from twentynine.bots import (
    ACTIONS,
    Bot,
    IllegalAction,
    action_mask,
    encode,
    env,
    gym_env,
    house_bot,
    sample_deal,
)
from twentynine.game.rules import PRESETS
from twentynine.tournaments import InputError

RULES = {**PRESETS, **{f"mix {seed}": any_rules(Random(seed)) for seed in range(3)}}
greedy = house_bot("greedy")
HEARD = []
"""What the seated bots tell the test: a global, as all else that they hold is copied."""


@pytest.fixture(autouse=True)
def _nothing_heard():
    HEARD.clear()


def play(environment, seed, choose=greedy):
    """Play an episode, and give each agent's reward."""
    environment.reset(seed=seed)
    rewards = {}
    for agent in environment.agent_iter():
        _, rewards[agent], ended, cut, _ = environment.last()
        environment.step(None if ended or cut else ACTIONS.index(str(choose(environment.turn()))))
    return rewards


# It warns of any observation with a mask, unless the game is one of its own.
@pytest.mark.filterwarnings("ignore:Observation (is not|space for each agent probably)")
@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
@pytest.mark.parametrize("episode", ["deal", "match"])
@pytest.mark.parametrize("bots", [None, {0: "greedy", 3: "random"}], ids=["alone", "with bots"])
def test_it_passes_pettingzoos_own_tests(rules, episode, bots, capsys):
    api_test(env(rules, episode, bots), num_cycles=20)
    seed_test(lambda: env(rules, episode, bots), num_cycles=20)
    assert "Passed API test" in capsys.readouterr().out


@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
def test_an_agent_observes_what_a_bot_encodes_whatever_the_unseen_cards_are(rules):
    environment, random = env(rules), Random(1)

    def choose(turn):
        seen = environment.observe(environment.agent_selection)
        assert (seen["observation"] == encode(turn)).all()
        real = environment.table.deal
        environment.table.deal = sample_deal(turn.view, rules, random, phase=turn.phase)
        again = environment.observe(environment.agent_selection)
        environment.table.deal = real
        assert all((seen[key] == again[key]).all() for key in seen)
        return greedy(turn)

    for seed in range(3):
        play(environment, seed, choose)


def test_an_agent_off_its_turn_has_no_legal_action_and_is_not_told_the_phase():
    environment = env()
    environment.reset(seed=1)
    for agent in set(environment.agents) - {environment.agent_selection}:
        seen = environment.observe(agent)
        assert not seen["action_mask"].any()
        assert not seen["observation"][:7].any()


def test_a_deals_reward_is_the_game_points_gained_on_the_other_team():
    environment, seen = env(), set()
    for seed in range(30):
        rewards = play(environment, seed)
        ours, theirs = environment.table.deal.result.change
        assert rewards == {f"seat_{n}": (ours - theirs) * (-1) ** n for n in range(4)}
        seen.add(ours - theirs)
    assert {1, -1} <= seen


def test_a_match_rewards_its_winners():
    environment = env(episode="match", bots={1: "random", 3: "random"})
    assert [play(environment, seed) for seed in range(3)] == [{"seat_0": 1, "seat_2": 1}] * 3


def test_a_seed_fixes_the_episodes_that_follow_it():
    def hands(environment, seed):
        environment.reset(seed=seed)
        return environment.table.deal.hands

    one, other = env(), env()
    first = [hands(one, seed) for seed in (np.int64(7), None, None)]
    assert first == [hands(other, seed) for seed in (7, None, None)]
    assert first[0] != first[1] != first[2]


def test_a_bot_is_copied_for_each_seat_and_told_how_deals_end():
    heard = []

    class Listener(Bot):
        def start(self, seat, rules, options):
            self.seat = seat

        def act(self, turn):
            assert turn.view.seat == self.seat
            return greedy(turn)

        def deal_end(self, view, result):
            heard.append(self.seat)

    bot = Listener()
    play(env(bots={1: bot, 2: bot, 3: greedy}), 1)
    assert heard == [1, 2]


@pytest.mark.parametrize("action", [ACTIONS.index("JH"), -1, len(ACTIONS), None, 32.0])
def test_an_illegal_action_raises_and_changes_nothing(action):
    environment = env()
    environment.reset(seed=1)
    before = environment.turn().view
    with pytest.raises(IllegalAction):
        environment.step(action)
    assert environment.turn().view == before


def test_a_step_before_the_first_reset_says_so():
    with pytest.raises(AssertionError, match=r"reset\(\) needs to be called"):
        env().step(0)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"episode": "trick"}, '"deal" or "match"'),
        ({"rules": "standrad"}, "standard"),
        ({"bots": dict.fromkeys(range(4), "greedy")}, "up to three"),
        ({"bots": {4: "greedy"}}, "seats 0 to 3"),
        ({"bots": {1: "gredy"}}, "greedy"),
        ({"bots": {1: 7}}, "seat 1 needs"),
        ({"bots": {1: Bot}}, "seat 1 needs"),
        ({"render_mode": "human"}, '"ansi"'),
    ],
)
def test_a_bad_argument_is_named(keywords, words):
    with pytest.raises((InputError, ValueError), match=words):
        env(**keywords)


def test_a_seated_bots_illegal_action_is_not_blamed_on_the_agent():
    with pytest.raises(InputError, match=r'bot in seat 1 failed: .*"29"'):
        play(env(bots={1: lambda turn: "29"}), 1)


def test_it_renders_every_hand_as_text():
    environment = env(render_mode="ansi")
    environment.reset(seed=1)
    assert " ".join(environment.table.deal.hands[2]) in environment.render()


class Limit(BaseWrapper):
    """Sets a flag for the first `count` agents at the fifth step."""

    def __init__(self, inner, flag, count):
        super().__init__(inner)
        self.flag, self.count, self.steps = flag, count, 0

    def step(self, action):
        super().step(action)
        self.steps += 1
        if self.steps == 5:
            getattr(self, self.flag).update(dict.fromkeys(self.agents[: self.count], True))


@pytest.mark.parametrize("flag", ["truncations", "terminations"])
@pytest.mark.parametrize("count", [1, 4])
def test_a_wrapper_can_end_an_episode_for_any_of_the_agents(flag, count):
    environment = Limit(env(episode="match"), flag, count)
    assert play(environment, 1) == dict.fromkeys(environment.possible_agents, 0)
    assert not environment.agents and environment.steps < 20
    assert play(environment, 1) == play(env(episode="match"), 1)


def next_cards(environment):
    environment.reset()
    return str(environment.unwrapped.table.deal.dealt)


def forked_cards(environment):
    reading, writing = multiprocessing.Pipe(duplex=False)
    fork = multiprocessing.get_context("fork")
    child = fork.Process(target=lambda: writing.send(next_cards(environment)))
    child.start()
    child.join()
    assert child.exitcode == 0
    return reading.recv()


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.parametrize("make", [env, gym_env])
@pytest.mark.parametrize(("seeds", "different"), [([], 5), ([None], 5), ([7], 1), ([7, None], 1)])
def test_copies_pickles_and_forks_deal_the_same_cards_only_after_a_seed(make, seeds, different):
    environment = make(bots={1: "greedy"})
    for seed in seeds:
        environment.reset(seed=seed)
    copies = [deepcopy(environment), pickle.loads(pickle.dumps(environment)), environment]
    cards = [forked_cards(environment), forked_cards(environment), *map(next_cards, copies)]
    assert len(set(cards)) == different


def test_copies_of_an_unseeded_match_get_other_cards_in_its_later_deals():
    environment = gym_env({"match_points": 100}, "match")
    environment.reset()
    copies = [environment, deepcopy(environment)]
    for each in copies:
        while each.table.deal.view(0).deal == 1:
            each.step(each.action_masks().argmax())
    assert copies[0].table.deal.dealt != copies[1].table.deal.dealt


class Diary(Bot):
    def start(self, seat, rules, options):
        HEARD.append("start")

    def act(self, turn):
        return greedy(turn)

    def deal_end(self, view, result):
        HEARD.append("deal_end")

    def match_end(self, score, winner):
        HEARD.append((score, winner))


@pytest.mark.parametrize("episode", ["deal", "match"])
def test_to_a_bot_an_episode_is_a_match_and_one_cut_short_brings_a_new_copy(episode):
    environment = env(episode=episode, bots={1: Diary()})
    rewards = play(environment, 1)
    deals = environment.table.deal.view(0).deal
    assert HEARD[:-1] == ["start"] + ["deal_end"] * deals
    assert HEARD[-1][1] == (rewards["seat_0"] < 0)
    HEARD.clear()
    environment.reset()
    assert HEARD == []
    environment.reset()
    assert HEARD == [((0, 0), None), "start"]


def count(notes, turn):
    notes.append(turn)
    HEARD.append(len(notes))
    return greedy(turn)


class Counting:
    def __init__(self):
        self.notes = []

    def __call__(self, turn):
        return count(self.notes, turn)


@pytest.mark.parametrize("function", [Counting(), Counting().__call__, partial(count, [])])
def test_copies_of_an_environment_share_no_notes(function):
    environment, counts = gym_env(bots={1: function}), []
    environment.reset(seed=1)
    for each in deepcopy(environment), environment:
        HEARD.clear()
        finish(each)
        counts.append(HEARD[:])
    assert counts[0] == counts[1] != []


def test_each_episode_plays_a_function_as_it_stands_then():
    weights = ["old"]
    environment = env(bots={1: lambda turn: HEARD.append(weights[0]) or greedy(turn)})
    play(environment, 1)
    weights[0] = "new"
    play(environment, 1)
    assert (HEARD[0], HEARD[-1]) == ("old", "new")


def test_a_bot_that_cannot_be_copied_is_refused_with_the_remedy():
    bot = Diary()
    bot.lock = Lock()
    with pytest.raises(InputError, match=r"seat 1 can't be copied .*lock.*in its `start`"):
        env(bots={1: bot}).reset()


def finish(environment):
    """Play a Gymnasium episode out as `greedy`, and give each step's reward."""
    rewards, ended = [], False
    while not ended:
        turn = environment.turn()
        assert (environment.action_masks() == action_mask(turn)).all()
        seen, reward, ended, cut, info = environment.step(ACTIONS.index(greedy(turn)))
        assert not cut and (info["action_mask"] == environment.action_masks()).all()
        assert ended or (seen == encode(environment.turn())).all()
        rewards.append(reward)
    return rewards


class LegalOnly(gymnasium.ActionWrapper):
    """Gymnasium's checker knows no masks."""

    def action(self, action):
        legal = np.flatnonzero(self.unwrapped.action_masks())
        return legal[action % len(legal)]


@pytest.mark.filterwarnings("error", "ignore:.*different from the unwrapped")
@pytest.mark.parametrize("rules", PRESETS)
@pytest.mark.parametrize("episode", ["deal", "match"])
def test_one_seat_passes_gymnasiums_own_checks_given_legal_actions(rules, episode):
    environment = gym_env(rules, episode)
    check_env(LegalOnly(environment), skip_render_check=True)
    assert environment.action_masks().dtype == bool


@pytest.mark.parametrize("episode", ["deal", "match"])
@pytest.mark.parametrize(("bots", "seat"), [(None, 0), ({0: "random", 2: "random"}, 1)])
def test_one_seat_plays_the_episode_that_it_would_in_env(episode, bots, seat):
    environment = gym_env(episode=episode, bots=bots)
    for seed in range(3):
        environment.reset(seed=np.int64(seed))
        *earlier, last = finish(environment)
        assert not any(earlier) and environment.seat == seat
        assert last == play(env(episode=episode, bots=bots), seed)[f"seat_{seat}"]


def test_one_seat_refuses_a_step_that_is_early_illegal_or_late():
    environment = gym_env()
    with pytest.raises(gymnasium.error.ResetNeeded):
        environment.step(32)
    environment.reset(seed=1)
    before = environment.turn().view
    with pytest.raises(IllegalAction):
        environment.step(ACTIONS.index("marriage"))
    assert environment.turn().view == before
    finish(environment)
    with pytest.raises(IllegalAction, match="after the end"):
        environment.step(32)
