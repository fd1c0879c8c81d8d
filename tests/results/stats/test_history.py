"""Judging commits from their scores, choosing the next trials, and writing the result out."""

import csv
import json

import numpy as np
import pytest
from benchmarks.history import HUB, play_out, rates, simulated, timeline_of
from msgspec.structs import replace

from twentynine.game.rules import Rules
from twentynine.results.stats.history import Links, history_leads, judge
from twentynine.results.stats.scores import Scores
from twentynine.results.stats.sprt import Estimate, expected_score
from twentynine.results.text.history import notes_on, render_history, summary_of

NOISE = np.random.default_rng(0).laplace(0, 0.15, 500)
NOISE = np.concatenate([NOISE, -NOISE])
EITHER_WAY = pytest.mark.parametrize("against", [None, HUB])


def drawn(elos, spread=0.15):
    """Scores between entrants with these Elo. One that has None forfeits every match."""
    rng = np.random.default_rng(1)

    def draw(name, other, indexes):
        own, others = elos.get(name, 0), elos.get(other, 0)
        if None in (own, others):
            return [0.5 if own == others else float(others is None)] * len(indexes)
        return (expected_score(own - others) + rng.normal(0, spread, len(indexes))).tolist()

    return draw


def judged(entrants, draw, against=None, **terms):
    timeline, scores = timeline_of(entrants, against, **terms), Scores(Rules())
    play_out(timeline, scores, draw)
    return judge(timeline, scores)


def verdicts(found):
    return [each.verdict for each in found.commits]


@EITHER_WAY
def test_planted_changes_are_found_and_equal_commits_are_seldom_blamed(against):
    found, blamed, held, _ = rates(NOISE, 20, 1, against)
    assert found >= 0.95 and blamed <= 0.05 and held >= 0.85


@pytest.mark.slow
@EITHER_WAY
@pytest.mark.parametrize("pairs", [4, 400])
def test_equal_commits_are_blamed_in_at_most_one_run_of_twenty(against, pairs):
    assert rates(NOISE, 200, 2, against, pairs)[1] <= 0.05


def test_long_links_keep_the_error_of_a_total_from_adding_up(monkeypatch):
    def width():
        total = simulated([0] * 20, NOISE, np.random.default_rng(3)).commits[-1].total
        return total.high - total.low

    with_long_links = width()
    monkeypatch.setattr("twentynine.results.stats.history._LONG_LINKS", ())
    assert with_long_links < 0.6 * width()


@EITHER_WAY
def test_a_step_spans_broken_commits_and_a_revert_plays_nothing(against):
    entrants, draw = [None, "a", "a", None, "b", "c", "a"], drawn({"b": -200, "c": -200})
    found = judged(entrants, draw, against)
    assert verdicts(found) == ["broken", "first", "same", "broken", "lost", "unclear", "gained"]
    assert [bool(each.step) for each in found.commits] == [False] * 4 + [True] * 3
    assert found.commits[-1].total == Estimate(0, 0, 0)
    assert found.trials == judged(entrants[:-1], drawn({"b": -200, "c": -200}), against).trials
    assert history_leads(found) == ("a", {each.entrant: each.total for each in found.commits[4:6]})


@EITHER_WAY
def test_versions_that_play_alike_cost_one_look_each(against):
    def draw(name, other, indexes):
        return [index % 3 / 2 if against else 0.5 for index in indexes]

    found = judged("abcdefghij", draw, against)
    assert found.trials == 16 * (10 if against else 9)
    assert all(each.alike for each in found.commits[1:])
    assert (found.unclear, notes_on(found)) == ([], [])
    assert render_history(found, "table").count("played alike") == 9


def test_a_larger_budget_leaves_a_clear_step_alone_and_looks_longer_at_alike_versions():
    def draw(name, other, indexes):
        return [0.8 if name == "a" else 0.5] * len(indexes)

    assert [judged("abc", draw, pairs=pairs).trials for pairs in (400, 1600)] == [32, 80]


def test_a_small_steady_gain_is_not_trusted_until_a_rare_loss_could_have_shown():
    def draw(name, other, indexes):
        return [0.5 - 0.39 if index % 40 == 39 else 0.51 for index in indexes]

    assert verdicts(judged("ab", draw)) == ["first", "unclear"]


@EITHER_WAY
@pytest.mark.parametrize("pairs", [8, 400])
def test_a_commit_that_forfeits_is_a_loss_and_spoils_no_other_figure(against, pairs):
    elos = {"b": None, "c": None, "d": 150, "e": 150}
    found = judged("abcde", drawn(elos, 0.05), against, pairs=pairs)
    assert verdicts(found) == ["first", "lost", "unclear", "gained", "unclear"]
    assert found.commits[1].step.low is None
    for each in found.commits[3:]:
        assert 0 < each.total.low < 150 < each.total.high < 350


@EITHER_WAY
def test_a_sliding_window_plays_only_the_new_version(against):
    names, scores, draw = [f"v{at:02}" for at in range(31)], Scores(Rules()), drawn({}, 0.25)
    names[13] = names[13 if against else 10]  # a revert, whose original leaves the window
    play_out(timeline_of(names[:20], against), scores, draw)
    for start in range(1, 12):
        timeline = timeline_of(names[start : start + 20], against)
        played = play_out(timeline, scores, draw)
        new, old = names[start + 19], names[start + 18]
        assert played and all(new in each or each == (HUB, old) for each in played)
        assert not play_out(timeline, scores, draw)


def test_small_losses_in_a_row_are_called_out_with_a_budget_that_settles_them():
    draw = drawn({name: -30 * at for at, name in enumerate("abcdefgh")}, 0.25)
    timeline, scores = timeline_of("abcdefgh", pairs=64), Scores(Rules())
    play_out(timeline, scores, draw)
    found = judge(timeline, scores)
    [stretch] = found.unclear
    assert (stretch.first, stretch.last, stretch.steps) == ("0000001", "0000007", 7)
    assert stretch.lost and stretch.sum.low < -210 < stretch.sum.high
    assert "which is a clear loss" in notes_on(found)[0]
    assert f"--pairs {found.next_pairs}" in notes_on(found)[1]

    play_out(finer := replace(timeline, pairs=found.next_pairs), scores, draw)
    settled = judge(finer, scores)
    assert verdicts(settled).count("lost") >= 6
    assert 0.5 < (settled.trials - found.trials) / found.next_trials < 2


@EITHER_WAY
def test_an_unfinished_history_has_the_figures_so_far(against):
    timeline, scores = timeline_of("abc", against), Scores(Rules())
    assert summary_of(judge(timeline, scores)) == "No trial has finished yet."
    scores.by_pairing = {("a", HUB): [0.9], ("b", HUB): [0.2]} if against else {("a", "b"): [1.0]}
    found = judge(timeline, scores)
    assert verdicts(found) == ["first", "unclear", "unclear"]
    assert (found.commits[2].step, found.commits[2].total, found.finished) == (None, None, False)
    assert "unfinished" in notes_on(found)[-1]
    assert Links(timeline, scores).next_batch(400).trials == 15


def test_one_version_has_nothing_to_compare():
    found = judged("aa", drawn({}))
    assert summary_of(found) == "mine has one working version in 2 commits."
    assert (found.trials, found.finished) == (0, True)


def test_each_format_has_the_verdict_and_keeps_a_subject_as_text():
    found = judged("ab", drawn({"b": -200}))
    found.commits[1] = replace(found.commits[1], subject="=SUM(A1) | <b>\x1b[31m")
    assert summary_of(found).startswith("0000001 lost; the total in Elo since 0000000 is -")
    assert "\x1b" not in render_history(found, "table")
    assert r"=SUM(A1) \| \<b\>" in render_history(found, "markdown")
    row = [*csv.DictReader(render_history(found, "csv").splitlines())][1]
    assert (row["subject"], row["verdict"]) == ("'=SUM(A1) | <b>", "lost")
    written = json.loads(render_history(found, "json"))["commits"][1]
    assert written["step"] == {key: float(row[f"step_{key}"]) for key in ("elo", "low", "high")}
