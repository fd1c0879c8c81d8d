"""What `expert` learns about the other team during a match."""

from copy import deepcopy
from functools import partial
from itertools import product
from random import Random

import pytest

from support.selfplay import any_rules, play_match
from twentynine.bots import Rules, house_bot, random_bot, resolve_rules
from twentynine.bots.greedy.bot import best_suit
from twentynine.tournaments import run_match

pytest.importorskip("numba")

from twentynine.bots.expert.network import AS_MCTS, BY_RULE, players
from twentynine.bots.expert.rivals import Rivals
from twentynine.bots.expert.search import Search

LONG = Rules(match_points=1000, max_deals=30)
greedy = house_bot("greedy")


def expected_after(rivals, rules=LONG, seed=1):
    """The `players` that seat 0 expects after a match."""
    search = Search()
    search.rivals = Rivals(rules)
    for deal in play_match((lambda turn: search.decide(turn, 0), rivals), rules, seed)[1]:
        search.note(deal.view(0))
    return search.rivals.players[0]


@pytest.mark.parametrize(("opening", "step"), [(13.5, 2), (14.75, 0.5), (16, 1), (17.25, 1)])
def test_it_learns_how_boldly_the_rivals_bid(opening, step):
    def bids_by_rule(turn):
        if turn.phase != "bid":
            return greedy(turn)
        need = opening + step * (int(turn.legal[1]) - 16)
        return turn.legal[1] if best_suit(turn.view.hand)[1] >= need else "pass"

    expected = expected_after(bids_by_rule)
    assert expected["blocks"][1, 0] == BY_RULE
    bidder = expected["bidder"]
    assert bidder["opening"] + bidder["step"] == pytest.approx(opening + step, abs=0.6)


def test_it_knows_its_like():
    peer = Search()
    peer.rivals.players = [players(0), players(1)]
    assert (
        expected_after(lambda turn: peer.decide(turn, 0))["blocks"] == players()["blocks"]
    ).all()


def test_it_reads_careless_cards_as_a_searchers():
    assert expected_after(random_bot.act)["blocks"][1, -1] == AS_MCTS


def test_it_learns_from_any_play_under_any_switches():
    first = Rivals(LONG).players[0]["bidder"]
    bidders = [expected_after(greedy, any_rules(Random(n)), n)["bidder"] for n in range(12)]
    bidders += [expected_after(random_bot.act, any_rules(Random(n)))["bidder"] for n in range(12)]
    assert all(0 <= each["opening"] <= 17.25 for each in bidders)
    assert sum(each != first for each in bidders) > 12


def test_a_copy_in_mid_match_keeps_its_notes_and_its_rules():
    rules, bot = resolve_rules({"preset": "advanced", "max_deals": 8}), house_bot("expert")
    bot.start(0, rules, {})
    deals = play_match((greedy, greedy), rules, 1)[1]
    for deal in deals[:4]:
        bot.deal_end(deal.view(0), deal.result)
    bots = bot, deepcopy(bot)
    for each, deal in product(bots, deals[4:]):
        each.deal_end(deal.view(0), deal.result)
    first, second = (each._bot.search.rivals.players[0] for each in bots)
    assert first == second != Rivals(rules).players[0]


@pytest.mark.slow
def test_a_match_is_the_same_after_any_other_and_as_a_process_or_a_function(tmp_path):
    def records(bot, name, **keywords):
        rules = {"max_deals": 6, "match_points": 20}
        run = run_match(bot, "greedy", rules=rules, matches=4, out=tmp_path / name, **keywords)
        return [[deal.actions for deal in record.deals] for record in run.records()]

    function = house_bot("expert", samples=8)
    untold = partial(function)
    function.__name__ = untold.__name__ = "expert:samples=8"  # the names decide the cards
    slow = {"move_time": "20s", "seed": 1}
    in_a_row = records(function, "a", workers=1, **slow)
    assert in_a_row == records(function.__name__, "b", workers=2, **slow)
    assert in_a_row != records(untold, "c", workers=1, **slow)
