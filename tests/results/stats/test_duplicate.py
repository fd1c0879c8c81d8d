"""Trials of made-up deals, whose true chances are known."""

from random import Random
from statistics import fmean, stdev, variance

import pytest

from support.scores import trial
from twentynine.game.rules import Rules
from twentynine.results.stats.duplicate import TrialScorer
from twentynine.results.stats.gate_tally import GateSettings, GateTally


def dealer_of(seed, slips=0.0, crashes=0.0):
    """Deals in which the first entrant sometimes fails a contract that the other makes."""
    rng = Random(seed)

    def deal(score, played):
        declarer, gain = rng.random() < 0.5, rng.choice([1, 1, 1, -1, -1, 2, -2])
        both = []
        for own in 0, 1:
            points = -abs(gain) if own == declarer and rng.random() < slips else gain
            change = (0, points) if declarer else (points, 0)
            both.append(None if rng.random() < crashes else change)
        return both

    return deal


def scores_of(rules, trials, side=0):
    scorer = TrialScorer(rules)
    return [scorer.score(each, side).total for each in trials]


def trials_of(rules, deal, count):
    return [trial(rules, index, deal) for index in range(count)]


@pytest.mark.parametrize(
    ("rules", "slips", "crashes", "count"),
    [
        (Rules(), 0.1, 0, 1500),
        (Rules(max_deals=3), 0.3, 0, 3000),
        (Rules(), 0, 0.01, 1500),
        pytest.param(Rules(match_points=10**9, max_deals=30), 0.1, 0, 3000, marks=pytest.mark.slow),
        pytest.param(Rules(match_points=50, max_deals=900), 0.02, 0, 400, marks=pytest.mark.slow),
    ],
)
def test_the_mean_score_is_that_of_the_real_matches_with_less_spread(rules, slips, crashes, count):
    trials = trials_of(rules, dealer_of(1, slips, crashes), count)
    scores, won = scores_of(rules, trials), [each.half_points / 4 for each in trials]
    gaps = [score - result for score, result in zip(scores, won, strict=True)]
    assert abs(fmean(gaps)) < 3 * stdev(gaps) / count**0.5 < 0.5 - fmean(scores)
    assert variance(scores) < variance(won) / 2


def test_bots_that_play_alike_score_exactly_a_half():
    assert set(scores_of(Rules(), trials_of(Rules(), dealer_of(2), 20))) == {0.5}


def test_a_score_depends_on_no_later_trial_and_the_two_sides_add_up_to_one():
    trials = trials_of(Rules(), dealer_of(3, 0.2), 40)
    scores = scores_of(Rules(), trials)
    assert scores_of(Rules(), trials[:13]) == scores[:13]
    assert [1 - each for each in scores_of(Rules(), trials, side=1)] == pytest.approx(scores)


def test_a_bot_that_forfeits_at_both_tables_scores_nothing():
    assert scores_of(Rules(), trials_of(Rules(), lambda *_: (None, None), 4)) == [0] * 4


def test_a_crash_in_one_seating_costs_that_seatings_matches_and_no_more():
    sound = dealer_of(4)
    trials = trials_of(Rules(), lambda *at: (sound(*at)[0], None), 600)
    assert fmean(scores_of(Rules(), trials)) == pytest.approx(0.25, abs=0.04)


def test_a_gate_counts_a_fault_at_either_table_and_leaves_out_the_baselines():
    sound = dealer_of(5)
    trials = trials_of(Rules(), lambda *at: (sound(*at)[0], None), 2)
    tallies = [GateTally(GateSettings(*names), "duplicate") for names in ("ab", "ba")]
    for tally in tallies:
        for each in trials:
            tally.add(each)
    assert (tallies[0].candidate_faults, tallies[0].pairs) == (2, 2)
    assert (tallies[1].left_out, tallies[1].pairs) == ([1, 2], 0)
