"""The revision's files: history, submodules and Git LFS."""

import hashlib
import shutil
import subprocess

import pytest

from support.repos import (
    RUINED,
    SOUND,
    commit,
    commit_later,
    contents,
    gate,
    git,
    ladder,
    needs_git,
    noted_by_baseline,
    noting,
    write,
)
from twentynine.tournaments import InputError, NoVerdict

pytestmark = needs_git


@pytest.fixture
def with_library(repo, monkeypatch):
    """The repository with a submodule, which has a relative address."""
    for name, value in ("COUNT", "1"), ("KEY_0", "protocol.file.allow"), ("VALUE_0", "always"):
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    commit(repo.parent / "library", {"a": "old", ".gitignore": "*.dat\n"})
    git(repo, "submodule", "add", "../library", "library")
    return commit(repo, {"strategy.py": noting("open('library/a').read()")})


def test_a_shallow_clone_says_how_to_fetch_and_then_finds_the_remote_branch(repo, tmp_path):
    git(repo, "switch", "-c", "work")
    commit(repo, {"strategy.py": RUINED})
    git(tmp_path, "clone", "--depth=1", repo.as_uri(), "clone")
    with pytest.raises(InputError, match=r"shallow clone.*fetch-depth: 0") as refusal:
        gate(tmp_path / "clone")
    subprocess.run(str(refusal.value).split("`")[1], shell=True, check=True, cwd=tmp_path / "clone")
    assert gate(tmp_path / "clone").verdict == "fail"


def test_a_build_can_ask_git_for_the_history_and_tags(repo, tmp_path):
    git(repo, "tag", "-a", "v1", "-m", "one")
    describe = ladder(build="git describe > about && git log --oneline >> about")
    commit(repo, {"strategy.py": noting("open('about').read()"), **describe})
    git(repo, "worktree", "add", "-b", "work", linked := tmp_path / "linked")
    commit(linked, {"strategy.py": SOUND})
    assert noted_by_baseline(linked) == git(repo, "describe") + git(repo, "log", "--oneline")


def test_so_it_can_under_the_reftable_format(repo, monkeypatch):
    try:
        shutil.rmtree(repo / ".git")
        git(repo, "init", "-b", "main", "--ref-format=reftable")
    except subprocess.CalledProcessError:
        pytest.skip("needs git 2.45")
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    describe = ladder(build="git describe --tags > about")
    git(commit(repo, {"strategy.py": noting("open('about').read()"), **describe}), "tag", "v1")
    write(repo, {"strategy.py": SOUND})
    assert noted_by_baseline(repo) == "v1\n"


def test_autocrlf_does_not_spoil_the_baselines_scripts(repo):
    write(repo, {"start.sh": '#!/bin/sh\nexec "$PYTHON" -SB bot.py\n'})
    (repo / "start.sh").chmod(0o755)
    git(commit(repo, ladder(command="./start.sh")), "config", "core.autocrlf", "true")
    write(repo, {"strategy.py": RUINED})
    assert gate(repo, allow_broken_baseline=True).verdict == "fail"


@pytest.mark.parametrize("change", ["advanced", "moved", "removed"])
def test_a_submodule_is_as_it_was(with_library, change):
    repo = with_library
    shutil.rmtree(repo.parent / "library")  # so that nothing can be fetched
    commit(repo / "library", {"a": "new"})
    git(repo, "switch", "-c", "work")
    commit(repo, {"strategy.py": SOUND})
    if change != "advanced":
        git(repo, *(("mv", "library", "lib") if change == "moved" else ("rm", "-f", "library")))
    before = contents(repo)
    assert noted_by_baseline(repo) == "old"
    assert contents(repo) == before


def test_a_submodules_ignored_weights_are_lent_only_while_they_are_old(with_library):
    reads = noting("open('library/net.dat').read()")
    repo = commit_later(with_library, {"library/net.dat": "old", "strategy.py": reads})
    write(repo, {"strategy.py": SOUND})
    assert noted_by_baseline(repo) == "old"
    write(repo, {"library/net.dat": "new"})
    with pytest.raises(NoVerdict, match=r"doesn't hold \S*.*library/net\.dat"):
        gate(repo)


@pytest.mark.slow
def test_a_removed_submodule_that_a_fresh_clone_lacks_is_named_or_fetched(with_library, tmp_path):
    git(with_library, "switch", "-c", "work")
    git(with_library, "rm", "library")
    commit(with_library, {"strategy.py": SOUND})
    git(tmp_path, "clone", with_library, clone := tmp_path / "elsewhere/clone")
    away = (tmp_path / "library").rename(tmp_path / "away")
    with pytest.raises(NoVerdict, match=r"the submodule library was at .* can't be fetched"):
        gate(clone, allow_broken_baseline=True)
    away.rename(tmp_path / "library")
    assert noted_by_baseline(clone) == "old"


@pytest.mark.parametrize("where", ["clone", "original", "filled"])
@pytest.mark.slow
def test_a_build_can_update_a_submodule_that_has_a_relative_address(with_library, tmp_path, where):
    repo = commit(with_library, ladder(build="git submodule update --init"))
    if where == "clone":
        git(tmp_path, "clone", "--origin=upstream", repo, repo := tmp_path / "elsewhere/clone")
    elif where == "original":
        git(repo, "submodule", "deinit", "library")
    write(repo, {"strategy.py": SOUND})
    assert noted_by_baseline(repo) == "old"


def pointer(text):
    digest = hashlib.sha256(text.encode()).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(text)}\n"


READS_NET = {"strategy.py": noting("open('net.dat').read()")}


def test_an_lfs_pointer_on_either_side_is_named_and_never_passed_over(repo):
    commit(repo, {"net.dat": pointer("old"), **READS_NET})
    write(repo, {"net.dat": "new"})
    with pytest.raises(NoVerdict, match=r"net\.dat is a Git LFS pointer in main.*git lfs fetch"):
        gate(repo, allow_broken_baseline=True)
    commit(repo, {})
    write(repo, {"net.dat": pointer("newer")})
    with pytest.raises(NoVerdict, match=r"pointer in the working tree.*git lfs pull"):
        gate(repo)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_real_lfs_files_are_fetched_for_the_revision_once_they_can_be(repo, tmp_path):
    git(repo, "lfs", "install", "--local")
    git(repo, "lfs", "track", "*.dat")
    commit(repo, {"net.dat": "old", **READS_NET})
    git(repo, "switch", "-c", "work")
    commit(repo, {"net.dat": "new"})
    git(tmp_path, "clone", repo.as_uri(), clone := tmp_path / "clone")
    git(clone, "lfs", "install", "--local")
    git(clone, "lfs", "pull")
    away = (repo / ".git/lfs/objects").rename(tmp_path / "away")
    with pytest.raises(NoVerdict, match="pointer in main"):
        gate(clone)
    shutil.rmtree(repo / ".git/lfs/objects", ignore_errors=True)
    away.rename(repo / ".git/lfs/objects")
    assert noted_by_baseline(clone) == "old"
    assert gate(clone, baseline_ref="work").stopped_by == "unchanged"
