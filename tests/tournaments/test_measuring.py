"""Measuring a lead: duplicate scoring, `--precision`, the estimate, and one account of a run."""

import json
import re

import pytest

from support.changes import FLAWS, greedy
from support.command import twentynine, write_ladder
from support.library import first_legal
from support.resampling import matches_to
from support.scores import pair
from twentynine.bots import house_bot
from twentynine.results.stats.gate_forecast import forecast
from twentynine.results.stats.sprt import Hypotheses
from twentynine.tournaments import (
    InputError,
    Workload,
    run_comparison,
    run_gate,
    run_ladder,
    run_match,
)

QUICK = {"seed": 7, "move_time": "20s", "workers": 1, "rules": {"match_points": 3}}
novice = house_bot("greedy", level=1)


def lead_of(run):
    return json.loads(run.table("json"))["lead"]


def test_bots_that_play_alike_are_level_in_every_account():
    gate = run_gate(greedy, greedy, scoring="duplicate", elo0=-100, **QUICK)
    match = run_match(greedy, greedy, scoring="duplicate", matches=22, **QUICK)
    for run in gate, match:
        first, second = run.standings()
        assert first.wins != second.wins  # the real matches alone would set them apart
        assert (lead_of(run)["elo"], first.ahead_of_next, second.rank) == (0, 0.5, 1)
        assert "are level" in run.table()


@pytest.mark.parametrize("scoring", ["matches", "duplicate"])
def test_a_gates_standings_have_its_own_estimate(scoring):
    gate = run_gate(greedy, first_legal, scoring=scoring, max_pairs=20, **QUICK)
    lead = lead_of(gate)
    assert [lead[key] for key in ("elo", "low", "high")] == [gate.elo, gate.low, gate.high]


def test_a_comparison_plays_only_its_parts_and_each_until_it_is_clear():
    found = run_comparison(FLAWS["attack"], greedy, parts="Calls, attack", pairs=45, **QUICK)
    calls, attack = found.parts
    assert (calls.part, calls.pairs, calls.elo, found.whole) == ("calls", 20, 0, None)
    assert attack.pairs > 20
    rows = {row.name.split()[-1]: row for row in found.standings()}
    assert rows.keys() == {"calls", "attack", found.bot}
    assert rows["attack"].low - rows[found.bot].elo == pytest.approx(attack.low, abs=0.011)
    with pytest.raises(InputError, match="some of auction, calls, attack, defence and whole"):
        run_comparison(greedy, novice, parts="bidding")


def test_a_match_ends_at_its_precision_and_goes_on_to_a_finer_one(tmp_path):
    keywords = QUICK | {"scoring": "duplicate", "out": tmp_path}
    played = []
    for precision in 90, 60:
        run = run_match("greedy:level=1", "greedy", precision=precision, **keywords)
        lead, shown = lead_of(run), json.loads(run.table("json"))
        assert 0.75 * precision < (lead["high"] - lead["low"]) / 2 <= precision
        assert shown["matches_planned"] == shown["matches_played"]
        played.append(shown["matches_played"])
    assert played[0] < played[1]
    sentence = (
        rf"greedy leads greedy:level=1 by \d+ Elo \(-?\d+ to \d+\), over {played[1]} trials\."
    )
    assert re.search(sentence, run.table())
    assert "1500" not in run.table() and "Head to head" not in run.table()


def hopeless(turn):
    return turn.legal[-1]


def test_a_precision_that_is_out_of_reach_ends_the_match():
    events = []
    run = run_match(hopeless, greedy, precision=5, progress=events.append, **QUICK)
    assert lead_of(run)["low"] > 500 and "too much to measure finely" in str(events)
    assert len(run_match(novice, greedy, precision=5, matches=6, **QUICK).matches()) == 6


@pytest.mark.parametrize("precision", [0, -5, float("nan"), 1000, "20"])
def test_a_bad_precision_is_refused(precision):
    with pytest.raises(InputError, match="--precision can't be"):
        run_match(first_legal, greedy, precision=precision)


@pytest.mark.slow
@pytest.mark.parametrize("cells", [(1, 6, 3), (1, 9, 0)], ids=["unlike", "crashes now and then"])
def test_the_interval_at_a_precision_holds_the_truth(cells):
    pairs = [pair(0, 2 * cell) for cell, count in enumerate(cells) for _ in range(count)]
    assert sum(held for _, held in matches_to(40, pairs, "matches", 200, seed=1)) >= 186


def test_a_ladder_takes_duplicate_scoring_but_a_contest_does_not():
    bots = [{"name": name, "function": greedy} for name in "ab"] + [novice]
    config = {"bots": bots, "scoring": "duplicate", "matches": 60}
    rows = run_ladder(config, **QUICK).standings()
    assert {row.name for row in rows[:2]} == {"a", "b"} and rows[2].matches == 60
    with pytest.raises(InputError, match="doesn't go with `stages` or a knockout"):
        run_ladder(config | {"format": "knockout"})


def test_the_estimate_comes_before_play_and_its_pairs_stay_the_same():
    workloads = []
    for seed in 1, 2:
        events = []
        run_gate(novice, greedy, elo0=-200, progress=events.append, **QUICK | {"seed": seed})
        workloads.append(next(event for event in events if isinstance(event, Workload)))
    assert all(each.estimate_seconds > 0 for each in workloads)
    assert workloads[0].likely_matches == workloads[1].likely_matches < workloads[0].matches


def test_a_streak_does_not_swing_the_forecast():
    so_far = [[1, 0, 8, 0, 1], [1, 0, 12, 0, 7], [4, 0, 28, 0, 8], [6, 0, 60, 0, 14]]
    forecasts = [forecast(counts, True, Hypotheses()).usual for counts in so_far]
    assert max(forecasts) < 1.35 * min(forecasts)


@pytest.mark.slow
def test_runs_lists_each_run_and_a_bot_that_cannot_start_leaves_none(tmp_path):
    ladder = write_ladder(tmp_path, ["greedy", {"name": "gone", "command": "$PYTHON nope.py"}])
    twentynine("match", "gone", "greedy", cwd=tmp_path, status=4)
    assert not (tmp_path / "runs").exists()
    twentynine("run", ladder, status=4)
    assert "no run" in twentynine("runs", cwd=tmp_path).stderr

    flags = ["--move-time", "20s", "--seed", 1]
    done = twentynine("match", "greedy", "random", "--matches", 4, *flags, cwd=tmp_path)
    assert re.search(r"estimate +about", done.stderr)
    twentynine("gate", "greedy", "greedy", "--elo0", -200, *flags, cwd=tmp_path)
    (tmp_path / "runs/broken").mkdir()
    (tmp_path / "runs/broken/results.db").write_text("not a database")
    broken, gate, match = json.loads(twentynine("runs", tmp_path, "--format", "json").stdout)
    assert "is damaged" in broken["result"]
    assert (gate["command"], gate["result"][:5]) == ("gate", "PASS:")
    assert match["command"] == "match" and match["result"] in done.stdout
    assert "greedy and random" in twentynine("runs", cwd=tmp_path).stdout
