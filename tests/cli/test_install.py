"""The package as users get it: in a clean environment, outside the checkout.

The install from git has no C compiler.
"""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.native import CAN_BUILD, SWITCHED_OFF

ROOT = Path(__file__).parents[2]
PACKAGES = ("bots", "cli", "game", "protocol", "results", "tournaments")

pytestmark = pytest.mark.slow


def sh(*words, cwd=None):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the working tree's files, and their names."""
    names = sh("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).split(
        "\n"
    )
    names = [name for name in names if (ROOT / name).is_file()]
    folder = tmp_path / "clone"
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    sh("git", "init", "-q", cwd=folder)
    sh("git", "add", ".", cwd=folder)
    sh("git", "-c", "user.name=Test", "-c", "user.email=t@example.com", "commit", "-m.", cwd=folder)
    return folder, names


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_plays_the_demo_among_a_users_own_folders(clone, tmp_path, source, monkeypatch):
    folder, names = clone
    package = f"git+{folder.as_uri()}"
    if source == "wheel":
        sh(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, folder)
        [package] = tmp_path.glob("*.whl")
        shipped = {f"twentynine/{name}" for name in names if name.split("/")[0] in PACKAGES}
        inside = zipfile.ZipFile(package).namelist()
        assert {name for name in inside if not re.search(r"\.dist-info/|\.so$", name)} == shipped
    else:
        monkeypatch.setenv("CC", "no-such-compiler")
    sh(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    pip = (sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python")
    sh(*pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", package)
    shutil.rmtree(folder)

    home = tmp_path / "home"
    for name in ("bots/__init__.py", "results/__init__.py", "random.py"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("raise SystemExit('the wrong one was imported')")
    code = "from twentynine.protocol.native import core; print(bool(core))"
    is_native = source == "wheel" and CAN_BUILD and not SWITCHED_OFF
    assert sh(tmp_path / "env/bin/python", "-P", "-c", code) == f"{is_native}\n"
    command = tmp_path / "env/bin/twentynine"
    assert "greedy" in sh(command, "demo", "--out", "demo", cwd=home)
    sh(command, "report", "demo", "--out", "report.html", cwd=home)
    assert "greedy" in (home / "report.html").read_text()

    for args, extra in [
        (["match", "expert", "greedy"], "[expert]"),
        (["review", "demo", "--save", "cases.jsonl"], "[expert]"),
        (["demo", "--scheduler", "127.0.0.1:1"], "[cluster]"),
    ]:
        done = subprocess.run([command, *args], cwd=home, capture_output=True, text=True)
        assert done.returncode in (2, 4)
        assert extra in done.stderr
        assert "Traceback" not in done.stderr
