"""What the baseline gets of the files that git doesn't hold."""

import os
import shutil

import pytest

from support.command import twentynine
from support.repos import (
    BOT,
    RUINED,
    SOUND,
    commit,
    commit_later,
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


def reading(path):
    """A bot that is given the path of a file, which holds its strategy."""
    strategy = "import sys\nexec(open(sys.argv[1]).read())\n"
    return {"strategy.py": strategy, **ladder(command=["$PYTHON", "-SB", "bot.py", str(path)])}


def assert_unknown(repo, name, **keywords):
    with pytest.raises(NoVerdict, match=f"git doesn't hold .*{name}.*--baseline-file"):
        gate(repo, allow_broken_baseline=True, **keywords)


def test_old_ignored_files_are_lent_but_not_new_code_or_what_the_revision_tracks(repo):
    lists = noting("*(open(f'models/{name}').read() for name in sorted(os.listdir('models')))")
    commit_later(repo, {"models/a": "tracked", "models/b.bin": "lent", "strategy.py": lists})
    git(repo, "switch", "-c", "work")
    git(repo, "rm", "models/a")
    commit(repo, {".gitignore": "*.bin\nmodels/a", "models/a": "ignored now"})
    write(repo, {"models/c": "untracked"})
    assert noted_by_baseline(repo) == "tracked lent"


def test_a_folder_with_only_ignored_and_new_files_is_there_too(repo):
    commit_later(repo, {"a/b/net.bin": "old", "strategy.py": noting("open('a/b/net.bin').read()")})
    write(repo, {"a/b/new": ""})
    assert noted_by_baseline(repo) == "old"


@pytest.mark.slow
def test_retrained_weights_give_no_verdict_until_the_old_ones_are_given(repo):
    commit_later(repo, {"net.bin": SOUND, **reading("net.bin")})
    write(repo, {"bot.py": BOT + "\n"})
    assert gate(repo).verdict == "pass"
    write(repo, {"net.bin": RUINED, "../old": SOUND})
    words = ["gate", "mine", "--config", "ladder.yaml", "--baseline-ref", "main", "--elo0", -300]
    assert "--baseline-file net.bin=OLD" in twentynine(*words, cwd=repo, status=4).stderr
    twentynine(*words, "--baseline-file", "net.bin=../old", cwd=repo, status=1)


def test_weights_are_new_if_they_changed_after_the_histories_parted(repo):
    commit(repo, reading("net.bin"))
    git(repo, "branch", "work")
    commit_later(repo, {"net.bin": RUINED, "README.md": "main has moved on"})
    git(repo, "switch", "work")
    assert_unknown(repo, "net.bin")


@pytest.mark.parametrize("what", ["file", "folder", "link", "folder with a tracked file"])
def test_an_old_checkpoint_that_is_moved_into_place_is_new(repo, what):
    write(repo, {"models/net.bin": SOUND, "../old/net.bin": RUINED})
    if "tracked" in what:
        write(repo, {"models/card": "", "../old/card": ""})
    commit_later(repo, reading("models/net.bin"))
    if what == "file":
        os.replace(repo.parent / "old/net.bin", repo / "models/net.bin")
    elif what == "link":
        (repo / "models/net.bin").unlink()
        (repo / "models/net.bin").symlink_to(repo.parent / "old/net.bin")
    else:
        shutil.rmtree(repo / "models")
        os.rename(repo.parent / "old", repo / "models")
    assert_unknown(repo, "net.bin")


def test_a_given_file_leaves_no_trace_in_the_next_gate(repo):
    write(repo, {"memory/net": SOUND, "memory/ruinous-if-alone": "", "../old": SOUND})
    commit_later(repo, reading("memory/net"))
    gate(repo, baseline_file={repo / "memory/net": repo.parent / "old"})
    write(repo, {"memory/ruinous-if-alone": None})
    assert_unknown(repo, "memory/net")


@pytest.mark.parametrize("spelled", ["../models/net", "{outside}/models/net"])
def test_weights_outside_the_repository_are_held_to_the_same_rule(repo, spelled):
    write(repo.parent, {"models/net": SOUND, "old": SOUND})
    commit_later(repo, reading(spelled.format(outside=repo.parent)))
    assert gate(repo).stopped_by == "unchanged"
    write(repo.parent, {"models/net": RUINED})
    assert_unknown(repo, "models/net")
    given = {repo.parent / "models/net": repo.parent / "old"}
    assert gate(repo, baseline_file=given).verdict == "fail"


@pytest.mark.parametrize("spelled", ["../current/net", "{outside}/current/net"])
def test_so_is_the_way_to_them(repo, spelled):
    write(repo.parent, {"good/net": SOUND, "bad/net": RUINED})
    (current := repo.parent / "current").symlink_to("good")
    commit_later(repo, reading(spelled.format(outside=repo.parent)))
    assert gate(repo).stopped_by == "unchanged"
    current.unlink()
    current.symlink_to("bad")
    assert_unknown(repo, "/net")
    current.unlink()
    (repo.parent / "bad").rename(current)
    assert_unknown(repo, "current/net")


def test_a_file_that_the_code_reads_where_it_is_cannot_be_given(repo):
    net = repo.parent / "models/net"
    commit(repo, {"strategy.py": f"exec(open('{net}').read())", **ladder(watch=str(net))})
    write(repo.parent, {"models/net": RUINED, "old": SOUND})
    with pytest.raises(NoVerdict, match=r"--baseline-file can't replace .*/models/net"):
        gate(repo, baseline_file={net: repo.parent / "old"})


@pytest.mark.parametrize("shared", ["memory", "memory/*.dat"])
def test_both_sides_have_todays_shared_files_and_neither_has_an_unused_one(repo, shared):
    commit(repo, {"strategy.py": noting("open('memory/a.dat').read(), os.path.exists('b.bin')")})
    write(repo, {"memory/a.dat": "today's", "b.bin": "", "bot.py": BOT + "\n"})
    write(repo, ladder(shared=[shared]))
    assert_unknown(repo, "b.bin")
    write(repo, ladder(shared=[shared], watch="!b.bin"))
    assert noted_by_baseline(repo) == "today's False"


def test_a_program_that_was_compiled_by_hand_gives_no_verdict(repo):
    commit(repo, ladder(command="./bot"))
    write(repo, {"strategy.py": RUINED})
    shutil.copy(shutil.which("true"), repo / "bot")
    assert_unknown(repo, "bot")


def test_nor_does_one_that_was_not_compiled_again(repo):
    shutil.copy(shutil.which("true"), repo / "bot")
    commit_later(repo, {"bot.c": "// sound", **ladder(command="./bot")})
    write(repo, {"bot.c": "// ruined"})
    with pytest.raises(NoVerdict, match=r"bot\.c has changed since main and bot has not"):
        gate(repo, allow_broken_baseline=True)


def test_a_build_makes_the_baselines_own_and_must_make_all_that_is_new(repo):
    commit(repo, {"recipe": SOUND, "strategy.py": "exec(open('net.bin').read())"})
    commit(repo, ladder(build="test -f net.bin || cp recipe net.bin"))
    write(repo, {"recipe": RUINED, "net.bin": RUINED})
    assert gate(repo).verdict == "fail"
    write(repo, {"book.bin": ""})
    assert_unknown(repo, "book.bin")


@pytest.mark.parametrize(
    ("given", "words"), [("net.bin", "it takes PATH=OLD"), ("net.bin=lost", "there is no lost")]
)
def test_a_bad_baseline_file_is_refused(repo, given, words):
    with pytest.raises(InputError, match=words):
        gate(repo, baseline_file=given)
