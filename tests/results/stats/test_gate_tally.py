from random import Random

import pytest

from support.scores import pair
from twentynine.results.stats.gate_tally import GateSettings, GateTally
from twentynine.results.stats.sprt import Hypotheses

NEVER = Hypotheses(0, 0.01)
BY_A, BY_B = ((2,), ()), ((), (0,))


def tally_of(pairs, candidate="a", **settings):
    tally = GateTally(GateSettings(candidate, "b" if candidate == "a" else "a", **settings))
    for each in pairs:
        tally.add(each)
    return tally


def test_the_order_in_which_pairs_finish_changes_nothing():
    rng = Random(29)
    pairs = [pair(index, rng.choice([0, 2, 2, 2, 2, 2, 4])) for index in range(3000)]
    in_order = tally_of(pairs)
    wins_first = tally_of(sorted(pairs, key=lambda each: -each.half_points))
    assert in_order.stop == "llr"
    assert in_order.pairs < len(pairs)
    assert (wins_first.path, wins_first.counts) == (in_order.path, in_order.counts)
    assert all(in_order.bounds[0] < ratio < in_order.bounds[1] for ratio in in_order.path[:-1])


def test_pairs_beyond_a_gap_wait():
    assert tally_of([pair(0, 4), pair(2, 4)]).pairs == 1


def test_scores_are_the_candidates_whichever_side_it_is():
    pairs = [pair(index, 4) for index in range(200)]
    first, second = tally_of(pairs), tally_of(pairs, "b")
    assert (first.verdict, first.counts) == ("pass", [0, 0, 0, 0, first.pairs])
    assert (second.verdict, second.counts) == ("fail", [second.pairs, 0, 0, 0, 0])


def test_a_baselines_fault_leaves_its_pair_out():
    tally = tally_of([pair(0, 4, BY_B), pair(1, 0, BY_A), pair(2, 2, ((0,), (0,)))])
    assert (tally.counts, tally.left_out) == ([1, 0, 0, 0, 0], [1, 3])
    assert (tally.candidate_faults, tally.baseline_faults) == (2, 2)


@pytest.mark.parametrize(
    ("sound", "faulty", "stop"),
    [(0, 3, None), (0, 4, "baseline_faults"), (195, 4, "baseline_faults"), (196, 4, None)],
)
def test_a_baseline_may_fault_in_three_pairs_or_two_in_a_hundred(sound, faulty, stop):
    pairs = [
        pair(index, 2, BY_B if index >= sound else ((), ())) for index in range(sound + faulty)
    ]
    assert tally_of(pairs, test=NEVER).stop == stop


def test_one_fault_more_than_allowed_fails_outright():
    tally = tally_of([pair(index, 2, BY_A) for index in range(9)], max_faults=2)
    assert (tally.verdict, tally.stop, tally.pairs) == ("fail", "max_faults", 3)


def test_running_out_of_pairs_is_inconclusive():
    tally = tally_of([pair(index, 2, differed=False) for index in range(9)], max_pairs=5)
    assert (tally.verdict, tally.stop, tally.pairs) == ("inconclusive", "max_pairs", 5)
    assert not tally.differed


def test_a_baselines_faults_do_not_let_off_a_candidate_that_loses_the_other_pairs():
    def pairs(half_points):
        return [pair(n, 4, BY_B) if n % 2 else pair(n, half_points) for n in range(400)]

    assert tally_of(pairs(0), allow_broken_baseline=True).verdict == "fail"
    assert tally_of(pairs(2), allow_broken_baseline=True).stop == "baseline_faults"
    assert tally_of(pairs(0)).stop == "baseline_faults"


def test_a_baseline_that_faults_now_and_then_still_tests_the_candidate():
    pairs = [pair(n, 4, BY_B) if n % 3 == 0 else pair(n, 2 if n < 30 else 0) for n in range(900)]
    assert tally_of(pairs, allow_broken_baseline=True).verdict == "fail"


def test_a_lone_crash_is_not_forgiven_as_a_lone_timeout_is():
    assert tally_of([pair(0, 2, BY_A)], max_faults=0, forgive_lone_timeout=True).verdict == "fail"
