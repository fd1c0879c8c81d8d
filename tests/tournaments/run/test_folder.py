"""A run's folder that holds the user's files too, and `--fresh` followed by a failure."""

import signal
import sqlite3
from contextlib import closing

import pytest

from support.bots import eventually, own
from support.command import start, twentynine, write_ladder
from twentynine.protocol.errors import InputError, RunError
from twentynine.protocol.process.log import MAX_LOG, list_owners, rotate_full_logs
from twentynine.results import open_run
from twentynine.tournaments import run_ladder

WRITER = """
import good, os, sys
print("hello", file=sys.stderr)
open("note.txt", "w").close()
open(os.environ["TWENTYNINE_DATA"] + "/learnt", "a").write("x")
for request in good.requests():
    good.answer(request)
"""
SHORT = {"matches": 2, "rules": {"max_deals": 1}, "workers": 1}


@pytest.fixture
def play(tmp_path):
    bot = own(tmp_path, "ann", WRITER, dir=str(tmp_path / "ann"))

    def play(changes={}, **keywords):  # noqa: B006
        ladder = {"bots": [bot | changes, "random"], **SHORT}
        return run_ladder(ladder, out=tmp_path / "out", move_time="20s", **keywords)

    return play


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("[2026-01-01] mine\n")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.slow
def test_fresh_moves_only_what_runs_wrote(play, tmp_path):
    out = tmp_path / "out"
    put(out, "logs/app.log", "logs/names.txt", "written/essays/one.md", "bot-data/table.csv")
    mine = contents(out)
    play()
    play({"name": "bob"}, fresh=True)
    assert mine.items() <= contents(out).items()
    (aside,) = out.glob("earlier/*")
    moved = {"results.db", "logs/ann.log", "written/ann/note.txt", "bot-data/ann/learnt"}
    assert moved <= contents(aside).keys() and not contents(aside).keys() & mine.keys()


@pytest.mark.parametrize(
    "name", [".lock", "logs/ann.log", "written/ann/note.txt", "bot-data/ann/a"]
)
def test_a_file_where_the_run_would_write_is_refused(play, tmp_path, name):
    put(tmp_path / "out", name)
    for fresh in False, True:
        with pytest.raises(InputError, match="twentynine didn't write it"):
            play(fresh=fresh)
    assert (tmp_path / "out" / name).read_text() == "[2026-01-01] mine\n"


def test_fresh_leaves_another_programs_database(play, tmp_path):
    (tmp_path / "out").mkdir()
    with closing(sqlite3.connect(tmp_path / "out/results.db")) as db:
        db.execute("CREATE TABLE marks (name)")
    before = contents(tmp_path / "out")
    with pytest.raises(InputError, match="not a twentynine store"):
        play(fresh=True)
    assert contents(tmp_path / "out") == before


def test_only_our_logs_are_rotated_and_only_our_list_is_replaced(tmp_path):
    put(tmp_path, "app.log", "names.txt")
    (tmp_path / "ann.log").write_text("[match 1 seat 0] hello\n")
    for name in "app.log", "ann.log":
        with (tmp_path / name).open("a") as log:
            log.truncate(MAX_LOG)
    rotate_full_logs(tmp_path)
    list_owners(tmp_path, ["A B"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ann.log.1", "app.log", "names.txt"]
    assert "mine" in (tmp_path / "names.txt").read_text()


@pytest.mark.slow
def test_a_folder_whose_store_was_deleted_is_used_again(play, tmp_path):
    (play().folder / "results.db").unlink()
    assert len(play().matches()) == 2


@pytest.mark.slow
def test_the_results_come_back_if_a_fresh_run_fails_before_play(play, tmp_path):
    out = play().folder
    before = contents(out)
    with pytest.raises(RunError, match="no compiler"):
        play({"build": "echo no compiler; false"}, fresh=True)
    after = contents(out)
    assert after.pop("logs/ann.log") == before.pop("logs/ann.log") + b"[build] no compiler\n"
    assert after == before and not (out / "earlier").exists()


@pytest.mark.slow
def test_a_fresh_run_that_is_stopped_before_play_is_resumed_with_fresh(tmp_path):
    bot, log = own(tmp_path, "ann", WRITER), tmp_path / "runs/ladder/logs/ann.log"
    twentynine("run", write_ladder(tmp_path, [bot, "random"], **SHORT))
    slow = bot | {"build": "echo building; sleep 100"}
    with start("run", write_ladder(tmp_path, [slow, "random"], **SHORT), "--fresh") as run:
        eventually(lambda: any(log.parents[1].glob("earlier/*/logs/*")) and log.exists())
        run.send_signal(signal.SIGINT)
        assert run.communicate(timeout=60)[1].rstrip().endswith("--fresh")
    assert len(open_run(log.parents[1]).matches()) == 2
