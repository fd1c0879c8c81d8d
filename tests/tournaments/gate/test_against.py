"""`gate --against`: both sides meet a third bot on the same deals."""

import numpy as np
import pytest

from support.library import plays
from support.resampling import HUB, gates_against, true_elo
from support.scores import pair
from twentynine.bots import house_bot
from twentynine.results.stats.gate_tally import GateSettings, GateTally
from twentynine.results.stats.sprt import Hypotheses
from twentynine.results.text.gate import gate_result
from twentynine.tournaments import InputError, NoVerdict, merge_runs, run_gate

QUICK = {"seed": 1, "move_time": "20s", "workers": 1, "rules": {"match_points": 2}, "elo0": -100}
greedy, novice = house_bot("greedy"), house_bot("greedy", level=1)


def zealous(turn):
    """It is greedy, under a name that comes after its opponent's."""
    return greedy(turn)


def rival(turn):
    assert not turn.options
    return novice(turn)


def reckless(turn):
    return turn.legal[-1] if turn.phase == "bid" else greedy(turn)


def crashing(turn):
    raise ValueError


@pytest.mark.parametrize("scoring", ["matches", "duplicate"])
def test_both_get_the_same_deals_and_only_their_own_options(scoring):
    gate = run_gate(greedy, zealous, against=rival, both_option="x=1", scoring=scoring, **QUICK)
    assert (gate.verdict, gate.differed, gate.elo, gate.baseline_faults) == ("pass", False, 0, 0)
    assert gate.summary.startswith("PASS: greedy is no weaker than zealous when both meet rival")
    own, other = ([r.deals[0].hands for r in gate.records(name)] for name in ("greedy", "zealous"))
    assert own == other and len(own) >= gate.pairs


def test_a_weaker_candidate_fails_and_the_standings_agree():
    gate = run_gate(reckless, greedy, against=rival, **QUICK)
    rows = {row.name: row for row in gate.standings()}
    assert gate.verdict == "fail" and gate.high < 0
    assert rows["reckless"].high - rows["greedy"].elo == pytest.approx(gate.high, abs=0.011)
    assert rows["rival"].elo is None


def test_a_bad_bound_is_published_as_itself_and_not_as_a_mistake_in_the_config(tmp_path):
    with pytest.raises(InputError):
        run_gate("greedy", "random", against="greedy", elo0=5, junit=tmp_path / "gate.xml")
    assert "must be below --elo1" in (tmp_path / "gate.xml").read_text()


def test_an_opponent_that_faults_is_named():
    with pytest.raises(NoVerdict, match="the opponent, crashing, faulted in 4 of 4"):
        run_gate(greedy, novice, against=crashing, **QUICK)


def test_two_bots_that_lose_every_match_get_no_pass():
    tally = GateTally(GateSettings("a", "b", max_pairs=500, against=HUB))
    for index in range(500):
        tally.add(pair(index, 0), ("a", HUB))
        tally.add(pair(index, 0), ("b", HUB))
    assert (tally.verdict, tally.stop) == ("inconclusive", "max_pairs")
    found = gate_result(tally, "")
    assert (found.low, found.high) == (None, None) and "give --against a closer bot" in found.notes[
        -1
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("wrong", "chance"), [("pass", 0.05), ("fail", 0.1)])
def test_alpha_and_beta_hold_against_a_much_stronger_bot(wrong, chance):
    rng = np.random.default_rng(1)
    luck = rng.random((4000, 2))
    own_luck = np.where(rng.random(luck.shape) < 0.5, luck, rng.random(luck.shape))
    sides = [
        [pair(0, 2 * int(n)) for n in (u < p).sum(1)] for u, p in ((own_luck, 0.15), (luck, 0.2))
    ]
    elo = true_elo(sides[0], "matches") - true_elo(sides[1], "matches")
    elo0 = elo if wrong == "pass" else elo - 80
    found = gates_against(Hypotheses(elo0, elo0 + 80, 0.05, 0.1), *sides, "matches", elo, 300, 1)
    share = [verdict for verdict, *_ in found].count(wrong) / 300
    assert 0.3 * chance < share < 1.5 * chance


@pytest.mark.slow
def test_shards_merge_to_the_unbroken_verdict():
    keywords = QUICK | {"against": "greedy:level=1", "max_pairs": 31, "elo0": -200}
    whole = run_gate("random", "greedy", **keywords)
    shards = [run_gate("random", "greedy", shard=(n, 3), **keywords) for n in (1, 2, 3)]
    merged = merge_runs(shards)
    assert (merged.verdict, merged.llr, merged.pairs) == ("fail", whole.llr, whole.pairs)
    assert plays(merged) == plays(whole) and not merged.warnings
    assert merge_runs(shards[::2]).missing_shards == ["2/3"]
