"""Where compiled code is kept. A file in a folder's place can't be written, even by root."""

import os
import subprocess
import sys

import pytest

from support.command import standings, twentynine, write_ladder

pytest.importorskip("numba")
pytestmark = pytest.mark.slow

CALLEE = "from twentynine.game.solver.jit import inner\n@inner\ndef part(n): return n + {}\n"
CALLER = """
from callee import part
from twentynine.game.solver.jit import entry
@entry
def whole(n): return part(n)
print(whole(1), "loaded" if whole.stats.cache_hits else "compiled")
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    (tmp_path / "caller.py").write_text(CALLER)
    env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "home")}
    argv = [sys.executable, "-B", tmp_path / "caller.py"]
    return lambda: subprocess.check_output(argv, env=env, text=True).strip()


def test_code_is_compiled_again_after_a_change_to_a_callee_or_damage(start, tmp_path):
    assert [start(), start()] == ["2 compiled", "2 loaded"]
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    assert start() == "3 compiled"
    for file in (tmp_path / "__pycache__").iterdir():
        file.write_bytes(b"damaged")
    assert [start(), start()] == ["3 compiled", "3 loaded"]


@pytest.mark.parametrize("call", ["solve(None)", "house_bot('expert')"])
def test_without_the_jit_a_function_is_refused_with_the_cause(call):
    argv = [sys.executable, "-c", f"from twentynine.bots import house_bot, solve; {call}"]
    env = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    said = subprocess.run(argv, env=env, capture_output=True, text=True).stderr.splitlines()[-1]
    assert "InputError" in said and "NUMBA_DISABLE_JIT is set. Unset it" in said


def test_the_commands_compile_whatever_numba_is_told(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    write_ladder(tmp_path, [{"builtin": "expert"}, {"builtin": "random"}], rules={"max_deals": 1})
    twentynine("run", "ladder.yaml", "--matches", 2, "--move-time", "20s", cwd=tmp_path)
    assert standings(tmp_path / "ladder.yaml")["expert"]["faults"] == 0
    assert "expert" in twentynine("review", "ladder.yaml", cwd=tmp_path).stdout


def test_a_read_only_install_uses_the_users_cache_or_none(start, tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert start() == "2 compiled"
    (tmp_path / "home").unlink()
    assert [start(), start()] == ["2 compiled", "2 loaded"]
