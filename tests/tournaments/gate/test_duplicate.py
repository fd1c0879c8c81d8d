"""`gate --scoring duplicate`, from its play to its store and its replays."""

import csv
import json

import msgspec
import pytest

from support.command import records, twentynine
from support.library import plays
from twentynine.bots import house_bot
from twentynine.game.rules import PRESETS
from twentynine.results.replay.walk import walk_deals
from twentynine.results.stats.gate_tally import stored_gate
from twentynine.results.store.reader import Store
from twentynine.results.text.gate import render_result
from twentynine.tournaments import InputError, NoVerdict, run_gate

DUPLICATE = {"scoring": "duplicate", "seed": 1, "move_time": "20s", "workers": 1}
ESTIMATED = {"match_points": 10**9, "max_deals": 70}
"""Rules with too many scores for a table of exact chances."""
greedy, novice = house_bot("greedy"), house_bot("greedy", level=1)


def telling(turn):
    turn.info = [turn.view.score, turn.seed]
    return novice(turn)


def crashing(turn):
    if turn.view.deal == 2 and turn.view.seat == 1:
        raise ValueError(f"seat 1 has {turn.options}")
    return greedy(turn)


@pytest.fixture(scope="module")
def gate():
    return run_gate(telling, greedy, max_pairs=4, rules="advanced", **DUPLICATE)


def test_the_standings_and_the_records_have_the_real_matches_alone(gate):
    found = records(gate.folder)
    assert (gate.scoring, gate.pairs, gate.counts) == ("duplicate", 4, None)
    assert [each["teams"].index("telling") for each in found] == [0, 1, 0, 1]
    assert [each["pair"] for each in found] == [1, 2, 3, 4]
    twentynine("verify", "-", input="\n".join(map(json.dumps, found)))
    row = next(row for row in gate.standings() if row.name == "telling")
    wins = sum(each["teams"][each["winner"]] == "telling" for each in found)
    assert (row.matches, row.wins, row.losses) == (4, wins, 4 - wins)
    assert {bot.deals for bot in gate.bots()} == {sum(len(each["deals"]) for each in found)}
    assert "greedy: 4 trials" in gate.table()


def test_a_shadow_deal_has_the_real_ones_cards_and_score_with_the_seats_swapped(gate):
    results_differ = False
    with Store.open(gate.folder) as store:
        for trial in store.pairs():
            real, shadow = (store.record(table.match) for table in trial.tables)
            assert shadow.teams == real.teams[::-1]
            for one, other in zip(walk_deals(real), walk_deals(shadow), strict=True):
                assert one.state.view(0) == other.state.view(0)
                assert one.record.hands == other.record.hands
                for _, told in other.record.info:
                    assert tuple(msgspec.json.decode(told)[0]) == one.state.view(0).score
                differs = one.record.actions != other.record.actions
                assert differs == (one.number in trial.tables[1].differing)
                results_differ |= one.record.result.change != other.record.result.change
        assert stored_gate(store).llr == gate.llr
    assert results_differ


def test_a_shadow_is_replayed_by_its_number_and_each_table_points_to_the_other(gate):
    real = gate.matches()[0].match
    shown = twentynine("replay", gate.folder, 3 - real, "--deal", 2)
    assert f"the shadow of match {real}" in shown.stdout
    assert "trick 8" in shown.stdout
    assert f"replay {gate.folder} {real} --deal 2" in shown.stderr


def test_a_fault_at_the_shadow_table_counts_like_any_other():
    keywords = {"max_pairs": 2, "max_faults": "none", "option": {"key": "s3cret-token"}}
    gate = run_gate(crashing, greedy, **keywords, **DUPLICATE)
    assert (gate.faults, gate.pairs) == (2, 2)
    assert sum(row.faults for row in gate.standings()) == sum(b.faults for b in gate.bots()) == 2
    assert [each.end for each in gate.matches()] == ["score", "forfeit"]
    faulty = [(each.match, each.get("shadow_of")) for each in gate.matches(fault="any")]
    assert faulty == [(2, 1), (4, None)]
    assert "ValueError: seat 1 has {'key': '…'}" in twentynine("replay", gate.folder, 2).stdout
    assert "s3cret" not in str(gate.matches(fault="any"))
    assert run_gate(crashing, greedy, **DUPLICATE).summary.startswith("FAIL")
    with pytest.raises(NoVerdict, match="faulted in 4 of 4"):
        run_gate(greedy, crashing, **DUPLICATE)


def test_a_scoring_that_does_not_exist_is_refused():
    with pytest.raises(InputError, match="choose from matches, duplicate"):
        run_gate(greedy, novice, scoring="bridge")


@pytest.mark.slow
def test_workers_and_a_resume_change_nothing_and_the_scoring_cannot_change(tmp_path):
    keywords = DUPLICATE | {"elo0": -100, "rules": {"match_points": 3}}
    whole = run_gate("random", "greedy", **keywords)
    keywords |= {"out": tmp_path, "workers": 3}
    assert run_gate("random", "greedy", max_pairs=5, **keywords).pairs == 5
    resumed = run_gate("random", "greedy", **keywords)
    assert (whole.verdict, resumed.verdict) == ("fail", "fail")
    assert (resumed.pairs, resumed.llr, resumed.elo) == (whole.pairs, whole.llr, whole.elo)
    assert plays(resumed) == plays(whole)
    with pytest.raises(InputError, match="--scoring from duplicate to matches"):
        run_gate("random", "greedy", **keywords | {"scoring": "matches"})


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        *PRESETS,
        {"max_deals": 1},
        {"match_points": 1},
        {"match_points": 10**9, "max_deals": 10},
        ESTIMATED,
        {"all_pass": "redeal", "min_bid": 28, "max_deals": 5},
    ],
    ids=str,
)
def test_the_same_bot_passes_under_any_rules(rules):
    gate = run_gate(greedy, greedy, rules=rules, elo0=-100, **DUPLICATE)
    assert (gate.verdict, gate.differed) == ("pass", False)
    assert abs(gate.elo) < (20 if rules == ESTIMATED else 0.01)


def test_csv_keeps_its_columns_with_no_counts(gate):
    [row] = csv.DictReader(render_result(gate.result, "csv").splitlines())
    assert (row["scoring"], row["pairs"], row["counts_2"]) == ("duplicate", "4", "")
