"""Sharded gates, held to the unbroken gate."""

import json
import shutil
from itertools import permutations
from xml.etree import ElementTree

import pytest

from support.bots import own, tiny
from support.command import twentynine
from support.library import first_legal, plays
from support.repos import contents
from support.shards import SHORT, figures, gate_shards, said
from twentynine.results.report.panels import gate_panel
from twentynine.results.stats.gate_tally import stored_gate
from twentynine.results.store.reader import Store
from twentynine.tournaments import InputError, NoVerdict, Progress, merge_runs, run_gate

pytestmark = pytest.mark.xdist_group("merged-gates")

BOTS = {"bots": [tiny("good"), tiny("good", name="twin"), tiny("illegal")]}
ALIKE = SHORT | {"config": BOTS, "max_pairs": 6}
"""For `good` against `twin`, which six pairs can't judge."""


def panel(run):
    with Store.open(run.folder) as store:
        return gate_panel(store, stored_gate(store))


@pytest.mark.slow
@pytest.mark.parametrize("scoring", ["matches", "duplicate"])
def test_three_shards_in_any_order_and_one_twice_give_the_unbroken_gate(tmp_path, scoring):
    keywords = SHORT | {"scoring": scoring, "elo0": -100, "max_pairs": 60}
    whole = run_gate("greedy", "random", **keywords)
    assert whole.verdict == "pass" and 6 < whole.pairs < 50
    shards = gate_shards(tmp_path, "greedy", "random", **keywords)
    again = shutil.copytree(shards[1].folder, tmp_path / "again")
    before = contents(tmp_path)
    for order in permutations(shards):
        merged = merge_runs(*order[:2], again, order[2], order[0])
        assert (merged.verdict, merged.pairs, merged.llr) == ("pass", whole.pairs, whole.llr)
        assert said(merged) == said(whole) and merged.passed and not merged.warnings
    assert plays(merged) == plays(whole) and figures(merged) == figures(whole)
    assert panel(merged) == panel(whole)
    assert contents(tmp_path) == before


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    return gate_shards(folder, "good", "twin", on_inconclusive="pass", **ALIKE)


def test_a_shard_plays_every_third_pair_and_has_no_verdict(shards):
    second = shards[1]
    assert [match.pair for match in second.matches()] == [2, 2, 5, 5]
    assert (second.verdict, second.shard, second.elo, second.passed) == (None, "2/3", None, False)
    assert second.summary == "SHARD 2/3 of good against twin has played 2 of its 2 pairs."
    assert (panel(second).verdict, panel(second).sentence) == ("none", second.summary)


def test_when_the_pairs_run_out_it_ends_as_the_gate_would(shards):
    merged = merge_runs(shards)
    assert (merged.verdict, merged.stopped_by, merged.pairs) == ("inconclusive", "max_pairs", 6)
    assert merged.passed


def test_with_a_gap_only_the_pairs_before_it_count_and_it_is_no_pass(shards):
    merged = merge_runs(shards[2], shards[0])
    assert (merged.verdict, merged.pairs, merged.passed) == ("inconclusive", 1, False)
    assert (merged.stopped_by, merged.missing_shards) == ("missing_shards", ["2/3"])
    assert merged.warnings == ["shard 2/3 is missing"]
    assert panel(merged).sentence == merged.summary
    assert merge_runs(merged).missing_shards == ["2/3"]
    assert said(merge_runs(merged, shards[1])) == said(merge_runs(shards))


@pytest.mark.slow
def test_the_gate_goes_on_from_a_merged_folder_with_what_it_lacks(shards, tmp_path):
    merge_runs(shards[0], shards[2], out=tmp_path)
    events = []
    gate = run_gate("good", "twin", out=tmp_path, progress=events.append, **ALIKE)
    assert (gate.pairs, gate.missing_shards, gate.warnings[1:]) == (6, [], [])
    assert [each for each in events if isinstance(each, Progress)][-1].played == 4


@pytest.mark.slow
def test_a_shard_that_ran_out_of_time_is_resumed(shards, tmp_path):
    keywords = ALIKE | {"on_inconclusive": "pass", "shard": "3/3", "out": tmp_path}
    late = run_gate("good", "twin", max_time="1ms", **keywords)
    assert (late.stopped_by, late.pairs) == ("max_time", 0)
    merged = merge_runs(shards[:2], late)
    assert (merged.stopped_by, merged.pairs, merged.passed) == ("max_time", 2, True)
    assert merged.warnings == ["shard 3/3 stopped early, with 2 pairs left to play"]
    assert run_gate("good", "twin", **keywords).pairs == 2
    assert said(merge_runs(shards[:2], late)) == said(merge_runs(shards))


@pytest.mark.slow
def test_a_shard_with_no_pair_to_play_merges_too(tmp_path):
    shards = gate_shards(tmp_path, "good", "twin", count=2, **ALIKE | {"max_pairs": 1})
    assert [shard.pairs for shard in shards] == [1, 0]
    assert merge_runs(shards).stopped_by == "max_pairs"


@pytest.mark.slow
@pytest.mark.parametrize("most", [0, 3])
def test_the_candidates_faults_add_up_over_the_shards(tmp_path, most):
    keywords = ALIKE | {"max_faults": most, "max_pairs": 40}
    shards = gate_shards(tmp_path, "illegal", "good", count=2, **keywords)
    assert [shard.stopped_by for shard in shards] == ["max_faults"] * 2
    merged, whole = merge_runs(shards), run_gate("illegal", "good", **keywords)
    assert (merged.verdict, merged.faults, merged.pairs) == ("fail", whole.faults, whole.pairs)
    assert merged.cause.split("\n")[0] == whole.cause.split("\n")[0]


@pytest.mark.slow
def test_a_baseline_that_faults_too_often_for_the_whole_gives_no_verdict(tmp_path):
    shards = gate_shards(tmp_path, "good", "illegal", count=2, **ALIKE)
    assert [shard.stopped_by for shard in shards] == ["max_pairs"] * 2
    with pytest.raises(NoVerdict, match="faulted in 4 of 4 pairs"):
        merge_runs(shards)


@pytest.mark.slow
def test_only_the_merged_gate_requires_a_difference(tmp_path):
    shards = gate_shards(tmp_path, "good", "twin", count=2, require_difference=True, **ALIKE)
    with pytest.raises(NoVerdict, match="never differed in 6 pairs"):
        merge_runs(shards)


@pytest.mark.slow
def test_a_function_merges_with_copies_that_are_alike(tmp_path):
    keywords = ALIKE | {"max_pairs": 2}
    shards = gate_shards(tmp_path, first_legal, "good", count=2, **keywords)
    assert "is a function" in shards[0].warnings[0]
    assert merge_runs(shards).pairs == 2

    def changed(turn):
        return turn.legal[-1]

    changed.__name__ = "first_legal"
    with pytest.raises(InputError, match="first_legal is at version"):
        merge_runs(shards[0], run_gate(changed, "good", shard="2/2", **keywords))


@pytest.mark.slow
def test_a_pair_that_ended_in_two_ways_counts_once_whatever_the_order(tmp_path, monkeypatch):
    code = (
        "import os, good\nfor m in good.requests():\n"
        "    good.say(id=m['id'], action=m['legal'][int(os.environ['NTH'])])"
    )
    config = {"bots": [own(tmp_path, "moody", code, dir=str(tmp_path / "moody")), tiny("good")]}
    runs = []
    for nth in "0", "-1":
        monkeypatch.setenv("NTH", nth)
        runs.append(run_gate("moody", "good", shard="1/1", **ALIKE | {"config": config}))
    merged = merge_runs(runs)
    assert merged.pairs == 6 and "ended differently" in merged.warnings[0]
    assert plays(merged) == plays(merge_runs(runs[::-1]))


@pytest.mark.slow
def test_the_commands_exit_and_report_to_ci_as_the_gate_does(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := tmp_path / "summary.md"))

    def run(*words, status=0):
        summary.write_text("")
        done = twentynine(*words, "--junit", "t.xml", "--format=json", cwd=tmp_path, status=status)
        [said] = ElementTree.parse(tmp_path / "t.xml").find("*/testcase")
        return json.loads(done.stdout or "{}").get("verdict"), said.tag, summary.read_text()

    gate = "gate random greedy --seed 1 --elo0 -300 --max-pairs 12 --move-time 20s --workers 1"
    for number in 1, 2:
        verdict, tag, text = run(*gate.split(), "--shard", f"{number}/2", "--out", number)
        assert (verdict, tag) == (None, "skipped") and f"SHARD {number}/2" in text
    verdict, tag, text = run("merge", 2, "--out", "all", status=3)
    assert (verdict, tag) == ("inconclusive", "failure") and "pairs of shard 1/2" in text
    verdict, tag, text = run("merge", 2, 1, "--out", "all", status=1)
    assert (verdict, tag) == ("fail", "failure") and "FAIL: random is weaker" in text
    verdict, tag, text = run("merge", 1, "absent", "--out", "all", status=2)
    assert tag == "error" and "NO VERDICT:** absent doesn't exist" in text
    twentynine("report", 2, "--out", "page.html", cwd=tmp_path)
    assert "SHARD 2/2 of random against greedy" in (tmp_path / "page.html").read_text()
