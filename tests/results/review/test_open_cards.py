from random import Random

import pytest
from msgspec.structs import replace

from support.big_store import fill
from support.matches import refereed
from support.selfplay import any_rules
from twentynine.game.rules import Rules
from twentynine.results.replay.walk import walk_deals
from twentynine.results.review.open_cards import Judge, Review, choose_matches
from twentynine.results.store.reader import Store

outcome = pytest.importorskip("twentynine.game.solver.solver", reason="needs Numba").outcome


def after(state, action):
    twin = state.copy()
    twin.apply(action)
    return outcome(twin)


def reviewed(record, name=None, top=10_000):
    review = Review(top)
    review.add(Judge(outcome, name)(record))
    return {bot.name: bot for bot in review.bots()}


@pytest.mark.parametrize("seed", range(8))
def test_the_mistakes_are_the_plays_that_change_the_outcome(seed):
    record = refereed(replace(any_rules(Random(seed)), max_deals=6), b"%d" % seed)
    bots = reviewed(record)
    found = {(m.deal, m.trick, m.seat, m.played): m for b in bots.values() for m in b.costliest}
    plays, expected = 0, set()
    for deal in walk_deals(record):
        state, view = deal.state, deal.state.live_views[0]
        for turn in deal.turns():
            if view.trick and turn.chosen:
                plays += 1
                before, then = outcome(state), after(state, turn.action)
                if before != then:
                    expected.add(key := (deal.number, len(view.tricks) + 1, turn.seat, turn.action))
                    mistake = found[key]
                    assert (mistake.before, mistake.after) == (before, then)
                    assert after(state, mistake.better) == before
                    stake = view.stake if view.single_hand is None else 3
                    assert mistake.cost == stake * (1 if "cancelled" in (before, then) else 2)
    assert expected == found.keys()
    assert sum(bot.plays for bot in bots.values()) == plays


def test_a_bot_reviewed_alone_gets_the_same_figures_and_its_costliest_first():
    record = refereed(Rules(match_points=20, max_deals=12), b"alone")
    whole = reviewed(record)["bob"]
    costs = [mistake.cost for mistake in whole.costliest]
    assert len(set(costs)) > 1 and costs == sorted(costs, reverse=True)
    assert reviewed(record, "bob", 2) == {"bob": replace(whole, costliest=whole.costliest[:2])}


def test_a_sample_is_shared_evenly_among_the_pairings(tmp_path):
    with Store.open(fill(tmp_path, matches=60, bots=3)) as store:
        matches, total = choose_matches(store, "bot03", 8)
        teams = [sorted(store.record(match).teams) for match in matches]
    assert total == 40
    assert sorted(teams) == [["bot01", "bot03"]] * 4 + [["bot02", "bot03"]] * 4
