"""What `expert` decides, at fixed effort."""

from collections import Counter
from hashlib import sha256
from random import Random

import pytest

from support.selfplay import any_rules, play_match
from twentynine.bots import DECK, Deal, Rules, Turn, house_bot, random_bot, resolve_rules
from twentynine.bots.greedy.bot import Greedy
from twentynine.bots.house import REVISIONS
from twentynine.game.rules import PRESETS
from twentynine.game.sampling import known_cards, possible_holders

# When the play changes, raise the number in REVISIONS and add a line here.
DIGESTS = {1: "b6d982a33715", 2: "6f35d80b3c72", 3: "57cf8c5d0ea3"}


def at_effort(search, samples):
    return lambda turn: search.decide(turn, samples)


def test_a_change_of_play_needs_a_new_revision(search):
    play = sha256()
    for preset, rival in zip(PRESETS, (at_effort(search, 32), *[Greedy().act] * 2), strict=True):
        rules = resolve_rules({"preset": preset, "max_deals": 2})
        bot = house_bot("expert", samples=32)
        bot.start(0, rules, {})
        for seed in range(4):
            for deal in play_match((bot, rival), rules, seed)[1]:
                bot.deal_end(deal.view(0), deal.result)
                play.update(repr(deal.actions).encode())
    assert play.hexdigest()[:12] == DIGESTS[REVISIONS["expert"]]


def test_a_decision_depends_only_on_its_turn(search):
    def twice(turn):
        first = search.decide(turn, 16), turn.info
        assert (search.decide(turn, 16), turn.info) == first
        return first[0]

    play_match((twice, random_bot.act), resolve_rules({"preset": "advanced", "max_deals": 3}), 2)


def test_the_network_reads_nothing_that_is_hidden(search):
    """Each seed deals the unseen cards and the hidden trump anew."""

    def under_other_cards(turn):
        opinions = set()
        for turn.seed in range(3):
            action = search.decide(turn, 0)
            opinions.add(tuple(search._net["worths"][: search._net["count"]]))
        assert (
            len(opinions) == 1 or turn.view.single_hand is not None or turn.phase == "single_hand"
        )
        return action

    for seed in range(6):
        play_match((under_other_cards, random_bot.act), any_rules(Random(seed)), seed)


def wild(turn):
    """Jump bids, odd trumps, single hands and secret marriages."""
    if turn.phase in ("bid", "single_hand") and turn.random.random() < 0.9:
        return "pass"
    return turn.random.choice(turn.legal)


@pytest.mark.slow
def test_under_any_switches_it_plays_legally_in_deals_that_fit_its_view(search):
    phases = Counter()

    def checked(turn):
        search._chain["before_play"] = -1
        action, view = search.decide(turn, 1), turn.view
        phases[turn.phase] += 1
        assert search._chain["before_play"] != 0, "the true kind of deal was turned down"
        if search._chain["before_play"] > 0 and turn.phase == "play":
            world = search._chain["world"]["play"]
            hands = [[c for n, c in enumerate(DECK) if held >> n & 1] for held in world["hands"]]
            assert (world["turn"], hands[view.seat]) == (view.seat, view.hand)
            assert (list(world["points"]), world["target"]) == (view.points, view.target)
            holders = possible_holders(view, turn.rules, known_cards(view))
            assert all(s in holders.get(c, [s]) for s, hand in enumerate(hands) for c in hand)
        return action

    for seed in range(20):
        play_match((checked, wild), any_rules(Random(seed)), seed)
    assert len(phases) == 7


@pytest.mark.slow
def test_it_beats_greedy_even_without_search(search):
    teams, rules = (at_effort(search, 0), Greedy().act), PRESETS["advanced"]
    assert sum(play_match(teams, rules, seed)[0].winner == 0 for seed in range(30)) >= 20


HANDS = [
    "JS 9S AS 7H 7C 8C QC KC",
    "7S 8S 7D 8H JD 8D AD TD",
    "TS QS 9H AH 9C AC TC 9D",
    "KS JH TH KH QH JC KD QD",
]


def turn_after(actions, hands=HANDS, rules=PRESETS["standard"], score=(0, 0)):
    deal = Deal(rules, 3, [hand.split() for hand in hands], score=score)
    for action in actions.split():
        deal.apply(action)
    return Turn(deal.phase, deal.legal, deal.view(deal.turn), rules)


@pytest.mark.parametrize(
    ("actions", "expected"),
    [("", "16 17"), ("16", "pass"), ("16 pass pass pass", "S"), ("16 pass pass pass S", "pass")],
)
def test_it_makes_the_obvious_calls(search, actions, expected):
    assert search.decide(turn_after(actions), 200) in expected.split()


def test_it_doubles_by_the_match_score(search):
    """With the bidder one point from the match, a double can lose no more."""
    level, at_the_brink = (turn_after("16 pass pass pass S pass", score=(s, 0)) for s in (0, 5))
    assert (search.decide(level, 400), search.decide(at_the_brink, 400)) == ("pass", "double")


def test_the_network_alone_knows_the_match_score(search):
    level, at_the_brink = (turn_after("16 pass pass pass S pass", score=(s, 0)) for s in (0, 5))
    assert (search.decide(level, 0), search.decide(at_the_brink, 0)) == ("pass", "double")


def test_where_the_deals_run_out_first_a_point_is_the_same_to_either_team(search):
    from twentynine.bots.expert.match_value import turn_values

    values, _ = turn_values(
        turn_after("", rules=Rules(doubling="none", match_points=1000, max_deals=10))
    )
    assert values[0] == pytest.approx(values[1, ::-1]) and values[0] == pytest.approx(-values[1])


def test_of_equal_cards_it_plays_the_lowest(search):
    turn = turn_after("16 pass pass pass S pass pass JS")
    assert (turn.legal, search.decide(turn, 200), turn.info) == (("8S", "7S"), "7S", {"samples": 0})


@pytest.mark.parametrize(("bid", "expected"), [(16, "pass"), (17, "marriage")])
def test_it_declares_a_marriage_only_to_move_the_target(search, bid, expected):
    tricks = "7H 8H 9H JH KD reveal 7C 7D 9D"
    turn = turn_after(f"{bid} pass pass pass C pass pass {tricks}")
    assert (turn.phase, search.decide(turn, 16)) == ("marriage", expected)


def test_it_goes_alone_with_a_hand_that_cannot_lose(search):
    rules = Rules(single_hand=True, doubling="none")
    hands = ["JS 9S AS TS KS QS JC 9C", "JD 9D JH 9H 7S 8S 7C 8C"]
    hands += ["AC TC KC QC AD TD KD QD", "8D 7D AH TH KH QH 8H 7H"]
    assert search.decide(turn_after("16 pass pass pass S", hands, rules), 64) == "single_hand"
    assert search.decide(turn_after("16 pass pass pass S", HANDS, rules), 64) == "pass"


def test_a_high_bid_suggests_long_trumps(search):
    turn, lengths = turn_after("20 pass pass pass S"), []
    for turn.seed in range(60):
        search.decide(turn, 0)
        search._try([], 1, 200)
        world = search._chain["world"]["play"]
        lengths.append((int(world["hands"][0]) >> 8 * int(world["trump"]) & 255).bit_count())
    assert sum(lengths) / len(lengths) > 2.8  # 2 by chance
