"""A Python bot that iterates over a set plays the same wherever it runs."""

import os
import subprocess
import sys

import pytest

from support.bots import FOLDER, own
from support.command import write_ladder
from support.library import QUICK
from support.sandbox import needs_bubblewrap
from twentynine.tournaments import run_ladder, run_match

pytestmark = pytest.mark.slow


def hash_under(seed):
    command = [sys.executable, "-c", "print(hash('JS'))"]
    return subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}, text=True)


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_bubblewrap)])
def test_a_program_has_one_hash_seed_unless_its_env_sets_it(tmp_path, monkeypatch, sandbox):
    monkeypatch.setenv("PYTHONHASHSEED", "6640")
    code = "import sys\nprint(hash('JS'), file=sys.stderr)\n" + (FOLDER / "good.py").read_text()
    bots = [own(tmp_path, name, code, env={}) for name in ("usual", "chosen")]
    bots[1]["env"]["PYTHONHASHSEED"] = "7"
    run = run_ladder(write_ladder(tmp_path, bots, rules={"max_deals": 1}, sandbox=sandbox))
    for name, seed in ("usual", "0"), ("chosen", "7"):
        lines = (run.folder / f"logs/{name}.log").read_text().splitlines()
        assert {line.split()[-1] for line in lines} == {hash_under(seed).strip()}


def test_a_function_has_the_same_one(monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "6640")
    expected = int(hash_under("0"))
    run = run_match(lambda turn: turn.legal[hash("JS") - expected], "random", **QUICK)
    assert [row.faults for row in run.standings()] == [0, 0]
