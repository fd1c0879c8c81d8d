"""The statistics of a pick and its wording, on made-up scores."""

import csv
import json

import numpy as np
import pytest
from benchmarks.pick import SIX, Field, chances, picks, wrong_and_trials
from msgspec.structs import replace

from twentynine.results.stats.pick import Race, pick_leads, result_of
from twentynine.results.stats.sprt import expected_score
from twentynine.results.store.pick import Picking
from twentynine.results.text.pick import notes_on, render_pick, summary_of


@pytest.fixture
def rng():
    return np.random.default_rng(29)


def steady(score, swing=0.15, period=1, count=2000):
    """Scores that go up and down around their mean. Those of different periods are unrelated."""
    return [score + swing * (-1) ** (at // period) for at in range(count)]


def picked(against=None, max_pairs=None, **series):
    return result_of(Picking(tuple(series), against, max_pairs=max_pairs), series)


EVEN = steady(0.5, 0)


@pytest.mark.parametrize("elos", [SIX, (30, 0, 0, 0, 0, 0), (-20, -60, 0, -10, -40, 30)])
def test_it_finds_the_best_of_six(elos, rng):
    wrong, trials = wrong_and_trials(Field(elos), 60, rng)
    assert wrong == 0
    assert trials < 560


@pytest.mark.slow
@pytest.mark.parametrize(
    "field",
    [
        Field((0,) * 6),
        Field((0, 0)),
        Field((0, 0, 10, 0, 0, 0)),
        Field(SIX, 0.2, 0.7, against=100),
        Field((0, -15), 0.05, crashes=0.1),
    ],
)
def test_the_pick_is_right_and_its_interval_holds(field, rng):
    right, held, _ = zip(*picks(field, 300, rng), strict=True)
    assert np.mean(right) >= 0.95
    assert np.mean(held) >= 0.93


@pytest.mark.slow
def test_the_chance_is_how_often_it_is_right(rng):
    chance, right = chances(12, 500, rng).mean(axis=0)
    assert chance == pytest.approx(right, abs=0.04)


def test_a_clear_winner_is_named_with_its_lead():
    found = picked(main=EVEN, good=steady(expected_score(100)), bad=steady(0.2, period=2))
    main, good, bad = found.bots
    assert (found.best, found.settled, found.trials) == ("good", True, good.trials + bad.trials)
    assert [bot.dropped for bot in found.bots] == [True, False, True]
    assert bad.trials < good.trials == main.trials
    assert 0 < good.low < good.elo == 100 < good.high
    assert summary_of(found).startswith("good is best, with a chance of 99%: +100 Elo (+")
    assert notes_on(found) == ["Take good."]
    assert pick_leads(found).reference == "main"
    assert pick_leads(found).over["bad"].high == bad.high


def test_the_margin_ends_a_pick_of_equal_bots_without_a_claim():
    found = picked(main=EVEN, other=steady(0.5))
    assert (found.best, found.settled) == ("main", True)
    assert found.chance == pytest.approx(0.5, abs=0.03)
    assert summary_of(found).startswith("No bot is clearly best")
    assert notes_on(found)[-1].startswith("Keep main. No other is likely to be more than 10 Elo")


def test_bots_that_play_alike_end_soon_and_the_earlier_is_kept():
    found = picked(main=EVEN, copy=EVEN)
    assert summary_of(found) == "main and copy played alike in 62 trials."
    found = picked(main=EVEN, good=steady(0.6), copy=steady(0.6))
    assert (found.best, found.settled, found.bots[2].same_as) == ("good", True, "good")
    assert summary_of(found).startswith("good and copy played alike, and are ahead of the rest: +")


def test_a_few_trials_without_spread_settle_nothing():
    assert not picked(main=EVEN[:24], other=steady(0.51, 0, count=24)).settled


@pytest.mark.parametrize(("score", "best"), [(0, "main"), (1, "other")])
def test_a_bot_that_loses_or_wins_every_match_takes_one_round(score, best):
    found = picked(main=EVEN, other=steady(score, 0))
    assert (found.best, found.trials) == (best, 8)
    assert json.loads(render_pick(found, "json"))["bots"][1]["high" if score else "low"] is None


def test_bots_that_both_always_win_end_and_ask_for_a_closer_opponent():
    found = picked(weak=EVEN, one=steady(1, 0.05), two=steady(1, 0.05, period=2))
    assert found.settled and found.lopsided
    assert "weak is too far from the leaders" in notes_on(found)[-1]


def test_against_a_third_bot_the_lead_is_taken_at_the_level_of_the_scores():
    elos = {"main": -200, "new": -150, "newer": -140}
    series = {name: steady(expected_score(elo), 0.3) for name, elo in elos.items()}
    found = picked(against="expert", **series)
    assert [bot.elo for bot in found.bots] == pytest.approx([0, 50, 60], abs=0.1)
    assert found.bots[0].dropped and found.bots[0].trials == found.bots[2].trials
    assert found.trials == sum(bot.trials for bot in found.bots)


def test_an_unfinished_pick_goes_by_the_trials_that_all_have():
    found = picked(main=EVEN[:14], one=steady(0.52, count=14), two=steady(0.5, count=10))
    assert (found.best, found.settled, found.trials) == ("one", False, 20)
    assert summary_of(found).startswith("Not settled yet, but one is ahead")
    assert notes_on(found)[-1].startswith("main, one and two are still in.")


def test_a_pick_with_no_trial_has_no_best():
    found = picked(main=[0.5], one=[0.7], two=[])
    assert (found.best, found.chance, found.trials) == (None, None, 0)
    assert render_pick(found, "table").startswith("No trial has finished yet.")


def test_trials_beyond_the_budget_are_left_out():
    found = picked(max_pairs=21, main=EVEN, other=steady(0.5))
    assert (found.settled, found.trials) == (False, 21)


def test_the_expected_length_is_steady_and_within_the_budget():
    race, expected = Race(Picking(("main", "other"), max_pairs=300)), []
    while race.goal > race.trials:
        expected.append(race.goal + race.trials_ahead)
        race.advance({"main": EVEN[: race.goal], "other": steady(0.5)})
    assert expected == sorted(expected)
    assert (expected[0], expected[8], expected[-1]) == (200, 200, 300)


def test_each_format_has_every_bot_and_faults_are_noted():
    found = replace(picked(main=EVEN, **{"a|b": steady(0.3)}), faults={"a|b": 2})
    rows = list(csv.DictReader(render_pick(found, "csv").splitlines()))
    assert [(row["name"], row["best"]) for row in rows] == [("main", "true"), ("a|b", "false")]
    assert r"| a\|b " in render_pick(found, "markdown")
    assert "2 faults (2 by a|b)" in render_pick(found, "table")
