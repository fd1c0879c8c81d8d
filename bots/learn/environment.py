"""Twenty-Nine as a PettingZoo environment, on the referee's own rules engine."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from operator import index
from random import Random
from typing import Any, get_args

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from twentynine.bots.house import house_bot
from twentynine.bots.kit.bot import Bot, Turn
from twentynine.bots.kit.extras import Episode, Player
from twentynine.bots.learn.actions import ACTIONS, ENCODING
from twentynine.bots.learn.encoding import SIZE, mask_of, observation
from twentynine.game.deal import Deal, IllegalAction
from twentynine.game.match import Match
from twentynine.game.rules import Rules
from twentynine.game.shuffle import MAX_SEED, shuffled_hands
from twentynine.protocol.errors import InputError

Observation = dict[str, NDArray[Any]]

_TRIES = 1000


class Table:
    """Plays one episode at a time. `deal` is the deal in play.

    `reward` is None until the episode ends, and then team 0's: the game points that it gained on
    team 1 in a deal, or 1, 0 or −1 for a match.
    """

    def __init__(self, rules: Rules, episode: Episode, bots: Mapping[int, Player]) -> None:
        if episode not in get_args(Episode):
            raise InputError(f'episode can\'t be {episode!r:.60}; it takes "deal" or "match"')
        if not isinstance(bots, Mapping) or not set(bots) < {0, 1, 2, 3}:
            raise InputError('bots fills up to three of the seats 0 to 3, as in {1: "greedy"}')
        self._rules = rules
        self._episode = episode
        self._bots = {seat: _seated(player, seat, rules) for seat, player in bots.items()}
        self.reward: int | None = None
        self.deal: Deal

    def begin(self, random: Random) -> None:
        """Begin an episode. One that ends before any agent has a choice is dealt again."""
        for _ in range(_TRIES):
            self._key = random.randbytes(16)
            self._seeds = Random(self._key)
            self._match, self.reward = Match(self._rules), None
            dealer = random.randrange(4) if self._episode == "deal" else 3
            self.deal = Deal(self._rules, dealer, shuffled_hands(self._key, 1))
            self._play_on()
            if self.reward is None:
                return
        raise InputError(f"with these bots, no agent had a choice in {_TRIES:,} episodes")

    def play(self, action: str) -> None:
        """Take an agent's turn, and play on to the next. Raises IllegalAction."""
        self.deal.apply(action)
        self._play_on()

    def turn(self) -> Turn:
        deal = self.deal
        return Turn(deal.phase, deal.legal, deal.view(deal.turn), self._rules, self._seed)

    def _play_on(self) -> None:
        while self.reward is None:
            deal = self.deal
            if deal.result:
                self._end_deal()
            elif len(deal.legal) == 1:
                deal.apply(deal.legal[0])
            else:
                self._seed = self._seeds.randint(0, MAX_SEED)
                if not (bot := self._bots.get(deal.turn)):
                    return
                deal.apply(str(bot.act(self.turn())))

    def _end_deal(self) -> None:
        match, result = self._match, self.deal.result
        assert result
        match.add(result)
        for seat, bot in self._bots.items():
            bot.deal_end(self.deal.view(seat), result)
        if self._episode == "deal":
            self.reward = result.change[0] - result.change[1]
        elif not match.end:
            self.deal = match.next_deal(shuffled_hands(self._key, match.deals_played + 1))
        else:
            self.reward = 0 if match.winner is None else 1 - 2 * match.winner
            for bot in self._bots.values():
                bot.match_end(match.score, match.winner)


class _FunctionBot(Bot):
    def __init__(self, function: Callable[[Turn], str | int]) -> None:
        self._function = function

    def act(self, turn: Turn) -> str | int:
        return self._function(turn)


def _seated(player: Player, seat: int, rules: Rules) -> Bot:
    if isinstance(player, Bot):
        bot = deepcopy(player)
        bot.start(seat, rules, {})
        return bot
    if not (isinstance(player, str) or callable(player)):
        raise InputError(f"seat {seat} needs a house bot's name, a Bot or a function of a Turn")
    return _FunctionBot(house_bot(player) if isinstance(player, str) else player)


class Environment(AECEnv):  # type: ignore[misc]
    """An agent for each seat that no bot fills, named `seat_0` to `seat_3`.

    Forced turns are taken for it. `table.deal` is the deal in play, with its hidden cards.
    """

    metadata = {  # noqa: RUF012
        "name": f"twentynine_v{ENCODING}",
        "render_modes": ["ansi"],
        "is_parallelizable": False,
    }

    def __init__(
        self, rules: Rules, episode: Episode, bots: Mapping[int, Player], render_mode: str | None
    ) -> None:
        super().__init__()
        if render_mode not in (None, "ansi"):
            raise InputError(f'render_mode can\'t be {render_mode!r:.60}; it takes "ansi" or None')
        self.render_mode = render_mode
        self.table = Table(rules, episode, bots)
        self._seats = {f"seat_{seat}": seat for seat in range(4) if seat not in bots}
        self._random = Random()
        self.possible_agents = list(self._seats)
        self.action_spaces = {agent: spaces.Discrete(len(ACTIONS)) for agent in self._seats}
        self.observation_spaces = {agent: _observation_space() for agent in self._seats}

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[np.int64]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Begin an episode. Without a seed, its cards follow from those of the one before."""
        if seed is not None:
            self._random = Random(index(seed))
        self.table.begin(self._random)
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict(self.rewards)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict(self.terminations)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = f"seat_{self.table.deal.turn}"

    def observe(self, agent: str) -> Observation:
        """What the seat knows. Off its turn it isn't told the phase, which may be a secret."""
        deal, seat = self.table.deal, self._seats[agent]
        is_asked = deal.turn == seat and not deal.result
        view = deal.live_views[seat]
        return {
            "observation": observation(view, deal.phase if is_asked else None, deal.rules),
            "action_mask": mask_of(deal.legal if is_asked else ()),
        }

    def turn(self) -> Turn:
        """The selected agent's turn, as a bot is given it."""
        return self.table.turn()

    def step(self, action: int | None) -> None:
        """Take the selected agent's turn. An IllegalAction changes nothing."""
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if action is None or not 0 <= index(action) < len(ACTIONS):
            raise IllegalAction(f"an action is from 0 to {len(ACTIONS) - 1}, not {action}")
        self.table.play(ACTIONS[action])
        if (reward := self.table.reward) is None:
            self.agent_selection = f"seat_{self.table.deal.turn}"
            return
        for agent, seat in self._seats.items():
            self.rewards[agent] = float(-reward if seat % 2 else reward)
            self.terminations[agent] = True
        self._accumulate_rewards()

    def render(self) -> str | None:
        """Under `render_mode="ansi"`, the deal's hands and actions as text."""
        if not self.render_mode:
            return None
        deal = self.table.deal
        view = deal.live_views[0]
        text = f"Deal {view.deal}: seat {deal.dealer} deals, at {view.score[0]} to {view.score[1]}"
        for seat, hand in enumerate(deal.hands):
            taken = " ".join(action for who, action in deal.actions if who == seat) or "nothing"
            text += f"\nseat {seat} holds {' '.join(hand) or 'nothing'}, and chose {taken}"
        return text

    def close(self) -> None:
        """Nothing needs closing, but PettingZoo wants this method beside `render`."""


def _observation_space() -> spaces.Dict:
    return spaces.Dict(
        observation=spaces.Box(-1, 1, (SIZE,), np.float32),
        action_mask=spaces.Box(0, 1, (len(ACTIONS),), np.int8),
    )
