"""The baseline imports its own code, and has its own packages or else no verdict."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from support.repos import (
    BOT,
    RUINED,
    SOUND,
    commit,
    contents,
    gate,
    ladder,
    needs_git,
    noted_by_baseline,
    noting,
    write,
)
from twentynine.bots.starters.scaffold import STARTERS
from twentynine.tournaments import NoVerdict

pytestmark = needs_git

WHEEL = """\
import zipfile
with zipfile.ZipFile("mine-1-py3-none-any.whl", "w") as wheel:
    wheel.write("src/strategy.py", "strategy.py")
    wheel.writestr("mine-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: mine\\nVersion: 1")
    wheel.writestr("mine-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
    wheel.writestr("mine-1.dist-info/RECORD", "")
"""


def activate(folder, monkeypatch):
    """Make a virtual environment the shell's, and return its `site-packages`."""
    venv.create(folder, symlinks=True)
    monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", str(folder))
    return next(folder.glob("lib/*/site-packages"))


def add_pip(packages):
    shutil.copytree(Path(pytest.importorskip("pip").__file__).parent, packages / "pip")
    write(packages.parents[2], {"bin/pip": '#!/bin/sh\nexec python3 -m pip "$@"\n'})
    (packages.parents[2] / "bin/pip").chmod(0o755)


@pytest.mark.parametrize(
    ("place", "env"), [(".venv", {}), ("../venv", {}), ("../venv", {"PYTHONPATH": "lib"})]
)
def test_an_editable_install_does_not_give_the_baseline_todays_code(repo, place, env):
    entry = ladder(command=f"{place}/bin/python -B bot.py", env=env)
    commit(repo, {"strategy.py": None, "src/strategy.py": SOUND, **entry})
    venv.create(repo / place, symlinks=True)
    [packages] = repo.glob(f"{place}/lib/*/site-packages")
    write(packages, {"__editable__.twentynine_bot-1.pth": f"{repo}/src\n"})
    write(repo, {"src/strategy.py": RUINED})
    assert gate(repo).verdict == "fail"


@pytest.mark.slow
def test_what_the_baselines_build_installs_is_its_own(repo, monkeypatch):
    install = "python3 pack.py && pip install --no-index --force-reinstall *.whl"
    entry = ladder(command="python3 -B bot.py", build=install)
    commit(repo, {"strategy.py": None, "src/strategy.py": SOUND, "pack.py": WHEEL, **entry})
    shared = repo.parent / "venv"
    add_pip(activate(shared, monkeypatch))
    before = contents(shared)
    write(repo, {"src/strategy.py": RUINED})
    assert gate(repo).verdict == "fail"
    assert contents(shared) == before


def test_our_own_python_gets_a_layer_that_still_has_the_kit(repo):
    entry = ladder(command="$PYTHON -B bot.py", build=STARTERS["python"].build)
    commit(repo, {"strategy.py": "import twentynine.bots\n" + noting("sys.prefix"), **entry})
    write(repo, {"strategy.py": SOUND})
    assert noted_by_baseline(repo) != sys.prefix


@pytest.mark.parametrize("build", [None, STARTERS["python"].build], ids=["none", "the starter's"])
def test_a_bot_that_was_installed_by_hand_gives_no_verdict(repo, monkeypatch, build):
    entry = ladder(command="python3 -B bot.py", **{"build": build} if build else {})
    commit(repo, {"strategy.py": None, "src/strategy.py": SOUND, **entry})
    origin = json.dumps({"url": repo.as_uri(), "dir_info": {}})
    installed = {"strategy.py": RUINED, "mine-1.dist-info/direct_url.json": origin}
    write(activate(repo.parent / "venv", monkeypatch), installed)
    write(repo, {"src/strategy.py": RUINED})
    with pytest.raises(NoVerdict, match="my repo is installed in the bot's Python"):
        gate(repo, allow_broken_baseline=True)


def test_the_baseline_has_todays_packages_however_new_they_are(repo):
    entry = ladder(command=".venv/bin/python -B bot.py")
    commit(repo, {"strategy.py": noting("__import__('tactics').NAME"), **entry})
    venv.create(repo / ".venv", symlinks=True)
    write(next(repo.glob(".venv/lib/*/site-packages")), {"tactics.py": "NAME = 'today'"})
    write(repo, {"strategy.py": SOUND})
    assert noted_by_baseline(repo) == "today"


def locking(version, **others):
    packages = {"": {"version": "1"}, "node_modules/a": {"version": version}, **others}
    return json.dumps({"packages": packages})


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a/requirements.txt", "tactics==1", "tactics==2"),
        ("a/requirements.txt", None, "tactics==2"),
        ("requirements.txt", "tactics==1", "tactics==2"),
        ("a/requirements-docker.txt", "tactics==1", "tactics==2"),
        ("a/requirements/base.txt", "tactics==1", "tactics==2"),
        ("a/pyproject.toml", "", "project.dependencies = ['b']"),
        ("a/pyproject.toml", "", "project.optional-dependencies.gpu = ['b']"),
        ("a/uv.lock", "version = 1", "version = 2"),
        ("a/package.json", "{}", '{"dependencies": {"a": "2"}}'),
        ("a/package-lock.json", locking("1"), locking("2")),
    ],
    ids=range(10),
)
def test_a_changed_list_of_packages_gives_no_verdict(repo, name, old, new):
    files = {"a/bot.py": BOT, "a/strategy.py": SOUND, "a/lib/b.js": "", **ladder(dir="a")}
    commit(repo, files | ({} if old is None else {name: old}))
    write(repo, {name: new})
    with pytest.raises(NoVerdict, match=f"{name.removeprefix('a/')} has changed since main"):
        gate(repo, allow_broken_baseline=True)


def test_a_change_that_asks_for_no_other_package_is_played(repo):
    old = {"requirements.txt": "a==1", "pyproject.toml": "", "package-lock.json": locking("1")}
    commit(repo, {"lib/b.js": "", **old})
    harmless = {
        "requirements.txt": "# pinned\na==1\n",
        "requirements-dev.txt": "pytest",
        "docs/requirements.txt": "sphinx",
        "pyproject.toml": "[project]\nname = 'b'\noptional-dependencies.test = ['pytest']",
        "uv.lock": "version = 1",
        "package.json": '{"name": "b", "devDependencies": {"eslint": "9"}}',
        "package-lock.json": locking("1", eslint={"dev": True}),
    }
    write(repo, harmless)
    assert gate(repo, max_pairs=1).pairs == 1


@pytest.mark.slow
def test_a_starters_build_answers_for_the_list_that_it_reads_and_no_other(repo):
    commit(repo, ladder(build=STARTERS["python"].build.replace("||", "|| true")))
    write(repo, {"requirements.txt": "its-first-package"})
    assert gate(repo, max_pairs=1).pairs == 1
    commit(repo, {"requirements.txt": None, "pyproject.toml": "project.dependencies = ['a==1']"})
    write(repo, {"pyproject.toml": "project.dependencies = ['a==2']"})
    with pytest.raises(NoVerdict, match=r"pyproject\.toml has changed"):
        gate(repo)


@pytest.mark.slow
@pytest.mark.parametrize("python", ["python3", ".venv/bin/python", "{outside}/bin/python"])
def test_a_build_that_installs_the_requirements_gives_each_side_its_own(repo, monkeypatch, python):
    wheels, outside = repo.parent / "wheels", repo.parent / "venv"
    for version, strategy in enumerate([SOUND, RUINED], 1):
        write(wheels, {"src/strategy.py": strategy})
        script = WHEEL.replace("mine-1", f"mine-{version}").replace('1")', f'{version}")', 1)
        subprocess.run([sys.executable, "-c", script], cwd=wheels, check=True)
    packages = activate(repo / ".venv" if python.startswith(".") else outside, monkeypatch)
    add_pip(packages)
    shutil.unpack_archive(wheels / "mine-2-py3-none-any.whl", packages, "zip")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheels))
    command = f"{python.format(outside=outside)} -B bot.py"
    entry = ladder(command=command, build="pip install -r requirements.txt")
    commit(repo, {"strategy.py": None, "requirements.txt": "mine==1", **entry})
    write(repo, {"requirements.txt": "mine==2"})
    assert gate(repo).verdict == "fail"
    assert (packages / "strategy.py").read_text() == RUINED


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_so_does_npm(repo, monkeypatch):
    def release(version, strategy):
        about = json.dumps({"name": "a", "version": f"{version}.0.0"})
        write(repo.parent, {"package/package.json": about, "package/net": strategy})
        shutil.make_archive(repo / f"a-{version}", "gztar", repo.parent, "package")
        subprocess.run(["npm", "install", f"./a-{version}.tar.gz"], cwd=repo, check=True)

    for name, value in {"offline": "true", "audit": "false", "cache": repo.parent / "npm"}.items():
        monkeypatch.setenv(f"npm_config_{name}", str(value))
    reads = "exec(open('node_modules/a/net').read())"
    write(repo, {"package.json": "{}", "lib/b.js": "", "strategy.py": reads})
    release(1, SOUND)
    commit(repo, ladder(build=STARTERS["javascript"].build))
    release(2, RUINED)
    assert gate(repo).verdict == "fail"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
def test_uv_run_leaves_the_users_environment_alone(repo, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_PYTHON", sys.executable)
    project = "[project]\nname = 'mine'\nversion = '1'\n"
    commit(repo, {"pyproject.toml": project, **ladder(command="uv run bot.py")})
    subprocess.run(["uv", "sync", "-q"], cwd=repo, check=True)
    write(repo, {"strategy.py": RUINED})
    before = contents(repo)
    assert gate(repo).verdict == "fail"
    assert contents(repo) == before
