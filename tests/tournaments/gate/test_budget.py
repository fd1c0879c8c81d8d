"""The advice on a gate's budget, held against what gates then do."""

import re
from itertools import count
from types import SimpleNamespace

import pytest

from support.scores import pair
from twentynine.results.stats.gate_forecast import pairs_of_equals
from twentynine.results.stats.gate_tally import GateSettings, GateTally
from twentynine.results.stats.sprt import Hypotheses
from twentynine.results.text.gate import gate_result
from twentynine.tournaments import run_gate
from twentynine.tournaments.gate.progress import GateReporter


def watched(half_points, max_pairs, **bounds):
    """A gate in which every pair ends alike, played to its end."""
    tally = GateTally(GateSettings("new", "old", Hypotheses(**bounds), max_pairs))
    runner = SimpleNamespace(report=lambda _: None, deadline=None)
    report, indexes = GateReporter(runner, tally), count()
    while not tally.stop:
        report(SimpleNamespace(played=tally.pairs))
        tally.add(pair(next(indexes), half_points, differed=half_points != 2))
    return tally


@pytest.mark.parametrize("bounds", [(-20, 0), (0, 20), (-50, 10), (-300, 0)])
def test_the_pairs_forecast_for_equal_bots_are_those_that_they_take(bounds):
    assert watched(2, 5000, elo0=bounds[0], elo1=bounds[1]).pairs == pairs_of_equals(
        Hypotheses(*bounds)
    )


@pytest.mark.parametrize(("half_points", "budget"), [(2, 51), (4, 51), (0, 85)])
def test_a_budget_that_is_enough_gets_no_warning(notes, half_points, budget):
    assert watched(half_points, budget).stop == "llr"
    assert not notes


@pytest.mark.parametrize(
    ("budget", "bounds", "words"),
    [
        (20, {}, "at least 51 pairs"),
        (50, {}, "at least 51 pairs"),
        (60, {"elo0": 0, "elo1": 20}, "78 pairs while the bots play alike"),
    ],
)
def test_equal_bots_are_advised_the_narrowest_bounds_that_fit(notes, budget, bounds, words):
    [_, note] = gate_result(watched(2, budget, **bounds), "").notes
    [warning] = notes
    assert words in warning and "while the bots play alike" in note
    [(flag, value)] = {*re.findall(r"--(elo\d) (-?\d+)", warning + note)}
    assert watched(2, budget, **bounds | {flag: int(value)}).stop == "llr"
    narrower = int(value) + (10 if flag == "elo0" else -10)
    assert watched(2, budget, **bounds | {flag: narrower}).stop == "max_pairs"


@pytest.mark.slow
def test_a_dry_run_keeps_to_the_time_and_says_what_it_allows():
    def slow(turn):
        import time

        time.sleep(0.002)
        return turn.legal[0]

    events = []
    workload = run_gate(slow, slow, dry_run=True, max_time="60s", workers=1, progress=events.append)
    assert 0 < workload.estimate_seconds <= 60
    said = " ".join(getattr(event, "text", "") for event in events)
    assert re.search(r"--max-time allows about \d\d? pairs?\. Bots that play alike take 51;", said)
    assert "the budget is too small" in said
