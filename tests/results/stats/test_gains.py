from random import Random

import pytest

from twentynine.results.stats.duplicate import gain_estimate, gain_over
from twentynine.results.stats.sprt import Estimate, expected_score


@pytest.mark.parametrize(("trials", "share"), [(4, 1), (30, 1), (100, 0.03)])
def test_the_interval_holds_the_true_gain_also_where_few_trials_differ(trials, share):
    rng, held = Random(1), 0
    for _ in range(300):
        found = gain_estimate(
            [0.5 + (rng.random() < share) * rng.gauss(0.05, 0.1) for _ in range(trials)]
        )
        low = 0 if found.low is None else expected_score(found.low)
        high = 1 if found.high is None else expected_score(found.high)
        held += low <= 0.5 + 0.05 * share <= high
    assert held >= 0.92 * 300


def test_one_trial_gives_no_bounds():
    assert (gain_estimate([]), gain_estimate([0.5])) == (Estimate(), Estimate(0))


def test_a_gain_over_another_entrant_is_the_gap_between_their_leads_over_the_third():
    noise = [0.2, -0.2] * 200
    found = gain_over([0.76 + each for each in noise], [0.64 + each / 2 for each in noise])
    assert round(found.elo) == 200 - 100
    assert 85 < found.low < found.elo < found.high < 115


def test_no_more_gains_over_an_equal_entrant_are_claimed_than_the_interval_allows():
    random = Random(29)

    def scores():
        return [random.gauss(0.7, 0.25) for _ in range(20)]

    lows = [gain_over(scores(), scores()).low for _ in range(1000)]
    assert 10 < sum(low is not None and low > 0 for low in lows) < 40


@pytest.mark.parametrize("level", [0, 1])
def test_a_third_entrant_that_wins_or_loses_every_match_does_not_make_a_small_gap_huge(level):
    noise = [0.05, -0.05] * 200
    found = gain_over([level + 0.005 + each for each in noise], [level - 0.005] * 400)
    assert 0 < found.low < found.elo < 110 and found.high is None
