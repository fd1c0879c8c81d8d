"""By default a candidate's fault fails the gate, however the gate is played."""

import pytest
from msgspec.structs import replace

from support.bots import own, tiny
from support.command import twentynine
from support.scores import pair
from support.shards import SHORT, gate_shards
from twentynine.results.stats.gate_tally import GateSettings, GateTally, stored_gate
from twentynine.results.store.reader import Store
from twentynine.tournaments import merge_runs, run_gate

BOTS = {"bots": [tiny("good"), tiny("illegal"), tiny("crashes_mid_deal"), tiny("wrong_id")]}
CRASHES_IN_SHARD_2 = """
import os, good
for request in good.requests():
    assert good.IS_PROBED or os.environ["SHARD"] != "2"
    good.answer(request)
"""


def stored(run):
    with Store.open(run.folder) as store:
        return stored_gate(store)


@pytest.mark.parametrize(
    ("bot", "keywords"),
    [
        ("crashes_mid_deal", {}),
        ("illegal", {"on_fault": "substitute"}),
        ("wrong_id", {"scoring": "duplicate", "max_faults": None}),
    ],
)
def test_the_first_fault_fails_it(bot, keywords):
    gate = run_gate(bot, "good", config=BOTS, **SHORT, **keywords)
    assert (gate.verdict, gate.stopped_by, gate.pairs) == ("fail", "max_faults", 1)


@pytest.mark.slow
def test_any_number_can_be_allowed_and_a_resumed_gate_goes_by_its_own_flags(tmp_path):
    keywords = SHORT | {"config": BOTS, "max_pairs": 3, "out": tmp_path}
    lenient = run_gate("illegal", "good", max_faults="none", **keywords)
    assert (lenient.stopped_by, lenient.faults) == ("max_pairs", 6)
    assert run_gate("illegal", "good", **keywords).stopped_by == "max_faults"
    line = "gate greedy random --max-pairs 1 --move-time 20s --out g --max-faults"
    flags = line.split()
    twentynine(*flags, "None", cwd=tmp_path, status=3)
    assert "--max-faults can't be" in twentynine(*flags, "few", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("keywords", "limit"),
    [
        ({}, (0, True)),
        ({"max_faults": 0}, (0, False)),
        ({"max_faults": 2, "forgive_lone_timeout": True}, (2, True)),
    ],
)
def test_a_lone_timeout_is_forgiven_unless_a_limit_is_given(keywords, limit):
    settings = stored(run_gate("greedy", "random", max_pairs=1, **SHORT, **keywords)).settings
    assert (settings.max_faults, settings.forgive_lone_timeout) == limit


@pytest.mark.parametrize(
    ("seats", "kind", "settings", "verdict"),
    [
        ((0,), "crash", {}, "fail"),
        ((0,), "timeout", {}, "pass"),
        ((1,), "crash", {}, "pass"),
        ((0,), "crash", {"max_faults": 1}, "pass"),
        ((0,), "crash", {"counts_late_faults": False}, "pass"),
    ],
)
def test_a_fault_past_the_stopping_point(seats, kind, settings, verdict):
    pairs = [*(pair(index, 4) for index in range(200)), pair(200, 2, (seats, ()))]
    faults = pairs[-1].matches[0].faults
    faults[0] = replace(faults[0], kind=kind)
    settings = {"max_faults": 0, "counts_late_faults": True} | settings
    tally = GateTally(GateSettings("a", "b", **settings))
    for each in pairs:
        tally.add(each)
    tally.add_late_faults((each, ("a", "b")) for each in pairs)
    assert tally.pairs < 200 and tally.verdict == verdict


@pytest.mark.slow
def test_a_crash_in_a_shard_fails_the_merge_though_it_lies_past_a_gap(tmp_path, monkeypatch):
    bot = own(tmp_path, "mine", CRASHES_IN_SHARD_2, dir=str(tmp_path / "mine"))
    keywords = SHORT | {"config": {"bots": [bot]}, "on_inconclusive": "pass", "max_pairs": 4}
    monkeypatch.setenv("SHARD", "1")
    late = run_gate("mine", "random", shard="1/2", max_time="1ms", **keywords)
    monkeypatch.setenv("SHARD", "2")
    crashed = run_gate("mine", "random", shard="2/2", **keywords)
    merged = merge_runs(late, crashed, out=tmp_path / "all")
    assert (merged.failed, merged.stopped_by, merged.pairs) == (True, "max_faults", 0)
    assert "of match 3, deal 1: crash" in merged.cause and stored(merged).verdict == "fail"
    monkeypatch.setenv("SHARD", "1")
    assert run_gate("mine", "random", out=merged.folder, **keywords | {"max_pairs": 1}).failed


@pytest.mark.slow
@pytest.mark.parametrize("scoring", ["matches", "duplicate"])
def test_a_baselines_forfeits_make_no_pass(tmp_path, scoring):
    keywords = SHORT | {"config": BOTS, "scoring": scoring, "max_pairs": 3, "elo0": -900}
    merged = merge_runs(gate_shards(tmp_path, "good", "illegal", count=1, **keywords))
    assert (merged.verdict, merged.pairs, merged.pairs_left_out) == ("inconclusive", 0, 3)
