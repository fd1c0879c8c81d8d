"""What `report` and `export` may replace, and what they leave when they are killed."""

import os
import shutil
import subprocess
import sys

import pytest

from support.bots import own
from support.command import short_of_room, twentynine, write_ladder
from support.released import LATEST, ROOT, is_in_history
from twentynine.protocol.errors import InputError
from twentynine.results.files import replace_file
from twentynine.tournaments import run_ladder, write_report
from twentynine.tournaments.publish.files import page_file

MINE = "<!doctype html>\n<title>Our club · Twenty-Nine</title>\n"
TALKER = """
import good, sys
print("hello", file=sys.stderr)
for request in good.requests():
    good.answer(request)
"""
HALF_WRITTEN = """
import os, pathlib, sys
from twentynine.results.files import replacing
if sys.argv[1] == "named":
    del os.O_TMPFILE
with replacing(pathlib.Path("play.jsonl")) as file:
    file.write(b"half" * 100_000)
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    bots = [own(folder, "ann", TALKER), {"name": "A B", "builtin": "random"}]
    return run_ladder(write_ladder(folder, bots, rules={"max_deals": 1})).folder


@pytest.fixture
def run(played, tmp_path):
    return shutil.copytree(played, tmp_path / "run")


@pytest.mark.parametrize(
    "name",
    [
        "run/report.html",
        "site/index.html",
        "each/entrant-folders.txt",
        "each/ann/index.html",
        "each/ann/log.txt",
        "each/ann/matches.jsonl",
    ],
)
def test_a_file_that_was_not_named_is_replaced_only_if_it_is_ours(run, tmp_path, name):
    def write():
        write_report(run, out=f"{tmp_path}/site/", per_entrant=tmp_path / "each")
        write_report(run)

    write()
    write()
    assert "hello" in (tmp_path / "each/ann/log.txt").read_text()
    (tmp_path / name).write_text(MINE)
    with pytest.raises(InputError, match=f"{name} exists, and twentynine didn't write it"):
        write()
    assert (tmp_path / name).read_text() == MINE


def test_a_page_that_is_named_is_replaced_but_not_a_script_beside_it(run, tmp_path):
    page, script = tmp_path / "index.html", tmp_path / "index.html.latest.js"
    page.write_text(MINE)
    script.write_text("mine();\n")
    with pytest.raises(InputError, match=r"latest\.js exists"):
        write_report(run, out=page, watch=True)
    assert (page.read_text(), script.read_text()) == (MINE, "mine();\n")
    write_report(run, out=page)
    assert "<h1>" in page.read_text()


def test_a_page_that_is_put_there_after_a_watch_has_begun_is_kept(run, tmp_path):
    page = tmp_path / "index.html"
    with pytest.raises(InputError, match="didn't write it"):
        write_report(run, out=tmp_path, watch=True, progress=lambda _: page.write_text(MINE))
    assert page.read_text() == MINE


@pytest.mark.skipif(not is_in_history(LATEST), reason="needs git's history")
def test_the_last_releases_page_is_ours_with_any_line_ends(tmp_path):
    show = ["git", "-C", ROOT, "show", f"{LATEST}:results/report/templates/report.html"]
    (tmp_path / "index.html").write_bytes(subprocess.check_output(show).replace(b"\n", b"\r\n"))
    assert page_file(str(tmp_path), tmp_path) == tmp_path / "index.html"


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs Linux")
@pytest.mark.parametrize(("kind", "drafts"), [("unnamed", 0), ("named", 1)])
def test_a_killed_write_leaves_no_draft_or_the_next_removes_it(tmp_path, kind, drafts):
    (tmp_path / "play.jsonl").write_text("before")
    command, pipe = [sys.executable, "-c", HALF_WRITTEN, kind], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdin=pipe, stdout=pipe) as writer:
        assert writer.stdout.readline()
        replace_file(tmp_path / "other", [b"meanwhile"])
        writer.kill()
    assert len(os.listdir(tmp_path)) == 2 + drafts
    (tmp_path / ".twentynine.mine.tmp").touch()
    replace_file(tmp_path / "other", [b"after"])
    assert sorted(os.listdir(tmp_path)) == [".twentynine.mine.tmp", "other", "play.jsonl"]
    assert (tmp_path / "play.jsonl").read_text() == "before"
    assert (tmp_path / "other").stat().st_mode == (tmp_path / "play.jsonl").stat().st_mode


def test_a_write_that_runs_out_of_room_keeps_the_earlier_file(run, tmp_path):
    out = tmp_path / "site/play.jsonl"
    replace_file(out, [b"before"])
    done = twentynine("export", run, "--out", out, status=4, **short_of_room(100))
    assert "can't write" in done.stderr
    assert list(out.parent.iterdir()) == [out] and out.read_text() == "before"
