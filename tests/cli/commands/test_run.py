"""A ladder from its config to its standings, and as it changes."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.bots import own, tiny
from support.command import COMMAND, records, standings, twentynine, untimed, write_ladder

GOOD = "import good\ngood.play()\n"
SHORT = {"max_deals": 3}


def test_a_run_prints_its_plan_to_stderr_and_its_standings_to_stdout(tmp_path):
    write_ladder(tmp_path, [tiny("good"), "greedy"], matches=5, workers=1)
    done = twentynine("run", "ladder.yaml", "--format", "json", cwd=tmp_path)
    for words in ("pairings  1", "(5 rounded up", "1, with up to 8 bot processes", "runs/ladder"):
        assert words in done.stderr
    assert "\x1b" not in done.stderr + done.stdout
    rows = json.loads(done.stdout)["standings"]
    assert [(row["name"], row["matches"]) for row in rows] == [("greedy", 6), ("good", 6)]
    exported = twentynine("export", tmp_path / "runs" / "ladder").stdout
    twentynine("verify", "-", input=exported)
    assert (
        sum(r["teams"][r["winner"]] == "greedy" for r in records(tmp_path / "ladder.yaml"))
        == (rows[0]["wins"])
    )


@pytest.mark.slow
def test_records_do_not_depend_on_workers_or_the_order_of_the_config(tmp_path):
    bots = [tiny("good"), "greedy", "random"]
    ladder = write_ladder(tmp_path, bots, matches=6, rules="advanced")
    twentynine("run", ladder, "--workers", 1, "--out", tmp_path / "one")
    write_ladder(tmp_path, bots[::-1], matches=6, rules="advanced", seed="29")
    twentynine("run", ladder, "--workers", 2, "--out", tmp_path / "two")
    found = untimed(tmp_path / "one")
    assert found == untimed(tmp_path / "two")
    assert [record["match"] for record in found] == list(range(1, 19))
    for odd, even in zip(found[::2], found[1::2], strict=True):
        assert (odd["pair"], odd["teams"]) == (even["pair"], even["teams"][::-1])
        for a, b in zip(odd["deals"], even["deals"], strict=False):
            assert (a["dealer"], a["hands"]) == (b["dealer"], b["hands"])
    assert len({str(record["deals"][0]["hands"]) for record in found}) == 9


@pytest.mark.slow
def test_a_run_plays_only_what_the_store_lacks(tmp_path):
    bots = [tiny("good", name=name) for name in "abcde"]
    ladder = write_ladder(tmp_path, bots[:4], rules=SHORT, seed=None)
    twentynine("run", ladder)
    before = records(ladder)
    assert "Nothing is left to play" in twentynine("run", ladder).stderr

    write_ladder(tmp_path, bots, rules=SHORT, seed=None)
    assert "Played 8 matches" in twentynine("run", ladder, "--startup-time", "1m").stderr
    after = records(ladder)
    assert after[:12] == before
    assert all("e" in record["teams"] for record in after[12:])

    write_ladder(tmp_path, bots[:2], rules=SHORT, seed=None)
    done = twentynine("run", ladder, "--matches", 4)
    assert "Played 2 matches" in done.stderr
    assert "c leaves the standings" in done.stderr
    assert set(standings(ladder)) == {"a", "b"}
    assert records(ladder, "--history")[:20] == after


@pytest.mark.slow
def test_a_changed_bot_is_retired_and_comes_back_when_reverted(tmp_path):
    ladder = write_ladder(tmp_path, [own(tmp_path, "mine", GOOD), "greedy", "random"], rules=SHORT)
    assert "bot.py" in twentynine("run", ladder, "--show-files").stderr
    first = records(ladder)
    (tmp_path / "mine" / "bot.py").write_text(GOOD + "# better\n")
    done = twentynine("run", ladder)
    assert "mine has changed" in done.stderr
    assert "Played 4 matches" in done.stderr
    assert (len(records(ladder)), len(records(ladder, "--history"))) == (6, 10)
    (tmp_path / "mine" / "bot.py").write_text(GOOD)
    assert "Nothing is left" in twentynine("run", ladder).stderr
    assert records(ladder) == first


@pytest.mark.slow
def test_what_a_build_does_to_a_source_stays_in_the_copy(tmp_path):
    notes = "import good\nfor r in good.requests(): good.answer(r, info='old')"
    build = "cat bot.py > compiled; sed s/old/new/ compiled > bot.py"
    mine = own(tmp_path, "mine", notes, build=build) | {"command": "$PYTHON compiled"}
    ladder = write_ladder(tmp_path, [mine, "random"], rules=SHORT)
    twentynine("run", ladder)
    assert records(ladder)[0]["deals"][0]["info"][0][1] == "old"
    assert (tmp_path / "mine/bot.py").read_text() == notes
    assert "Nothing is left to play" in twentynine("run", ladder).stderr


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--rules", "smartbots", "the rules' auction from ascending to hold"),
        ("--seed", "30", 'the seed from "29" to "30"'),
        ("--on-fault", "abort", "on_fault from forfeit to abort"),
        ("--move-time", "none", "move_time from 20s to none"),
        ("--memory", "1GB", "memory from none to 1GB"),
    ],
)
def test_other_terms_are_refused_under_an_existing_run(finished, flag, value, words):
    assert words in twentynine("run", finished, flag, value, status=2).stderr


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    ladder = write_ladder(tmp_path_factory.mktemp("run"), [tiny("good"), "greedy"], matches=20)
    twentynine("run", ladder)
    return ladder


def test_fresh_moves_the_old_results_aside(finished, tmp_path):
    out = shutil.copytree(finished.parent / "runs" / "ladder", tmp_path / "out")
    twentynine("run", finished, "--out", out, "--fresh", "--seed", 30, "--matches", 2)
    [earlier] = (out / "earlier").iterdir()
    assert records(earlier) == records(finished)
    assert len(records(out)) == 2


@pytest.mark.slow
def test_a_dry_run_estimates_and_changes_nothing(finished, tmp_path):
    store = finished.parent / "runs" / "ladder" / "results.db"
    before = records(finished), standings(finished)
    done = twentynine("run", finished, "--dry-run", "--matches", 1_000_000)
    assert "999,980 to play" in done.stderr
    assert "estimate  about" in done.stderr
    assert (records(store), standings(store)) == before
    twentynine("run", finished, "--dry-run", "--out", tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.slow
def test_only_a_run_that_keeps_a_log_names_one(tmp_path):
    chatty = own(tmp_path, "chatty", "print('hello'); from good import play; play()")
    ladder = write_ladder(tmp_path, [chatty, "random"], workers=1, rules={"max_deals": 1})
    assert "they are ignored" in twentynine("run", ladder, "--dry-run").stderr
    [log] = re.findall(r"they go to (\S+\.log)", twentynine("run", ladder).stderr)
    assert "hello" in Path(log).read_text()


def test_export_into_head_is_quiet(finished):
    line = f"set -o pipefail; {COMMAND} export {finished} | head -c 1"
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "{", "")


def test_a_closed_pipe_never_reads_as_a_pass(finished, tmp_path):
    record = {**records(finished)[0], "winner": None}
    (tmp_path / "wrong.jsonl").write_text(f"{json.dumps(record)}\n" * 50)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([COMMAND, "verify", tmp_path / "wrong.jsonl"], stdout=writer)
    os.close(writer)
    assert done.returncode == 141


def test_a_gauntlet_with_a_mixed_team_books_faults_to_the_bot_that_made_them(tmp_path):
    ladder = write_ladder(
        tmp_path,
        [tiny("good"), tiny("illegal"), "random"],
        teams=[{"name": "both", "bots": ["good", "illegal"]}],
        format="gauntlet",
        challenger="both",
    )
    twentynine("run", ladder)
    found = records(ladder)
    assert len(found) == 6
    for record in found:
        side = record["teams"].index("both")
        assert record["seats"][side::2] == ["good", "illegal"]
        assert [record["seats"][fault["seat"]] for fault in record["faults"]] == ["illegal"]


@pytest.mark.slow
def test_match_names_a_bot_by_its_command_and_keeps_each_run_apart(tmp_path):
    own(tmp_path, "mine", GOOD)
    shutil.copy(tiny("good")["dir"] + "/good.py", tmp_path)
    for _ in range(2):
        bot = "python3 good.py"
        done = twentynine("match", bot, bot, "--matches", 2, "--format", "json", cwd=tmp_path)
    names = {row["name"] for row in json.loads(done.stdout)["standings"]}
    assert names == {"python3 good.py", "python3 good.py-2"}
    assert len(os.listdir(tmp_path / "runs")) == 2
    assert "The run is kept in runs/match-" in done.stderr


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["run", "missing.yaml"], "missing.yaml"),
        (["stadings"], 'did you mean "standings"'),
        (["standings", "."], "no results in ."),
        (["export", "nowhere"], "nowhere doesn't exist"),
        (["match", "gredy", "random"], 'did you mean "greedy"'),
        (["match", "a | b", "random"], "|"),
        (["match", "greedy", "random", "--move-time", "5"], "unit"),
        (["match", "greedy", "random", "--workers", "0"], "from 1 to"),
        (["demo", "--out", "/dev/null/x"], "can't keep the run in"),
    ],
)
def test_a_mistake_gets_a_message_and_exit_2(tmp_path, args, words):
    assert words in twentynine(*args, cwd=tmp_path, status=2).stderr


def test_rules_and_version_print(tmp_path):
    advanced = json.loads(twentynine("rules", "advanced", "--format", "json").stdout)
    assert (len(advanced), advanced["max_bid"]) == (21, 29)
    assert twentynine("--version").stdout.startswith("twentynine 0.")
