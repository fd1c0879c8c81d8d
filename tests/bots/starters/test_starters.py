"""Each starter, as its user meets it: written, built, checked and played by the command."""

import glob
import json
import math
import os
import shlex
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from support.selfplay import any_rules, play_match
from support.starters import (
    add_probe,
    assert_plays_like_python,
    assert_whole_turn_arrives,
    python_starter,
)
from support.toolchains import offline_environment
from twentynine.bots import house_bot
from twentynine.bots.starters.scaffold import STARTERS, write_starter
from twentynine.game.rules import PRESETS

COMMAND = os.environ.get("TWENTYNINE_COMMAND") or str(Path(sys.executable).with_name("twentynine"))
PATIENT = ["--move-time", "20s"]


def starter(lang, tmp_path):
    env = offline_environment(lang, tmp_path / "settings")

    def twentynine(*words, cwd=tmp_path / "a folder" / "my-bot"):
        done = subprocess.run([COMMAND, *words], cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "warning" not in done.stderr.lower()
        return done.stdout

    advice = twentynine("new", "a folder/my-bot", "--lang", lang, cwd=tmp_path)
    return twentynine, [shlex.split(line) for line in advice.splitlines() if line.startswith("  ")]


@pytest.mark.slow
@pytest.mark.parametrize("lang", STARTERS)
def test_a_starter_builds_gets_the_whole_turn_and_plays_the_shared_strategy(lang, tmp_path):
    twentynine, (cd, check, run) = starter(lang, tmp_path)
    assert cd == ["cd", "a folder/my-bot"]
    add_probe(lang, tmp_path / cd[1])  # now, so that one build serves the whole test
    report = json.loads(twentynine(*check[1:], *PATIENT, "--format", "json"))
    assert {step["result"] for step in report["steps"]} == {"ok"}
    cache = Path(os.environ["XDG_CACHE_HOME"])
    [built] = cache.glob(f"twentynine/copies/*/tree{glob.escape(str(tmp_path))}/{cd[1]}")
    assert_whole_turn_arrives(lang, built)
    assert_plays_like_python(lang, built, tmp_path / cd[1] / "ladder.yaml")

    options = ["--matches", "2", "--seed", "1", "--workers", "1", "--rules", "advanced"]
    twentynine(*run[1:], *PATIENT, *options)
    matches = [json.loads(line) for line in twentynine("export", "ladder.yaml").splitlines()]
    assert not any(match["faults"] for match in matches)
    duels = [match for match in matches if set(match["teams"]) == {"my-bot", "random"}]
    assert [match["teams"][match["winner"]] for match in duels] == ["my-bot", "my-bot"]


def test_the_shared_strategy_plays_legally_under_any_rules():
    random = Random(29)
    for seed in range(40):
        match, _ = play_match([python_starter, house_bot("random")], any_rules(random), seed)
        assert match.end  # the engine refuses an illegal action


@pytest.mark.slow
def test_the_shared_strategy_is_within_150_elo_of_greedy():
    teams, rules = [python_starter, house_bot("greedy")], PRESETS["standard"]
    wins = sum(play_match(teams, rules, seed)[0].winner == 0 for seed in range(150))
    wins += sum(play_match(teams[::-1], rules, seed)[0].winner == 1 for seed in range(150))
    assert 400 * math.log10(wins / (300 - wins)) > -150


@pytest.mark.parametrize("lang", ["python", "javascript"])
@pytest.mark.slow
def test_a_starter_that_needs_no_build_plays_at_once(lang, tmp_path):
    twentynine, _ = starter(lang, tmp_path)
    options = ["--matches", "2", "--seed", "1", "--workers", "1", "--format", "json"]
    standings = json.loads(twentynine("run", "ladder.yaml", *PATIENT, *options))["standings"]
    assert standings[-1]["name"] == "random"
    assert [row["faults"] for row in standings] == [0, 0, 0]


@pytest.mark.parametrize("lang", ["cpp", "rust", "java", "go"])
@pytest.mark.slow
def test_a_compiled_starter_has_a_project_file_that_its_tool_accepts(lang, tmp_path):
    env = offline_environment(lang, tmp_path / "settings")
    write_starter(tmp_path / "bot", lang)
    line = {
        "cpp": "cmake -S . -B build",
        "rust": "cargo generate-lockfile",
        "java": "mvn --batch-mode --quiet validate",
        "go": "go list .",
    }[lang]
    done = subprocess.run(line.split(), cwd=tmp_path / "bot", env=env, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
