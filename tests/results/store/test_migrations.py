import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from support.command import COMMAND
from twentynine.results.store import migrations
from twentynine.results.store.reader import Store
from twentynine.results.store.writer import StoreWriter

DATA = Path(__file__).parents[2] / "data"
FORMAT_1 = DATA / "store-format-1/results.db"
RELEASED = pytest.mark.parametrize(
    "released", ["store-format-1", "store-format-2", "store-format-2/gate"]
)


def layout(file):
    with closing(sqlite3.connect(file)) as db:
        marks = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        return marks, dict(db.execute("SELECT name, sql FROM sqlite_master"))


@RELEASED
def test_a_blank_file_and_a_released_one_end_in_the_same_layout(tmp_path, released):
    for name in ("blank", "released"):
        (tmp_path / name).mkdir()
    shutil.copy(DATA / released / "results.db", tmp_path / "released")
    for name in ("blank", "released"):
        with StoreWriter.create(tmp_path / name) as writer:
            writer.commit()
    marks, tables = layout(tmp_path / "blank/results.db")
    assert (marks, tables) == layout(tmp_path / "released/results.db")
    assert marks[1] == migrations.STORE_FORMAT


def test_only_the_steps_that_a_file_lacks_are_run_and_only_a_commit_keeps_them(
    tmp_path, monkeypatch
):
    later = migrations.STORE_FORMAT + 1
    steps = [*migrations._STEPS, lambda db: db.execute("CREATE TABLE later (x)")]
    monkeypatch.setattr(migrations, "_STEPS", steps)
    file = shutil.copy(FORMAT_1, tmp_path)
    StoreWriter.create(tmp_path).close()
    assert layout(file) == layout(FORMAT_1)
    with StoreWriter.create(tmp_path) as writer:
        writer.commit()
        assert writer.has_results()
    marks, tables = layout(file)
    assert marks[1] == later and "later" in tables


@RELEASED
def test_an_older_file_is_read_unchanged_and_reads_the_same_once_migrated(tmp_path, released):
    def contents():
        with Store.open(tmp_path) as store:
            return store.info(), store.pairings(True), list(store.records(True)), store.bot_stats()

    original = DATA / released / "results.db"
    file = Path(shutil.copy(original, tmp_path))
    before = contents()
    assert before[2] and file.read_bytes() == original.read_bytes()
    assert list(tmp_path.iterdir()) == [file]
    with StoreWriter.create(tmp_path) as writer:
        writer.commit()
    assert layout(file)[0][1] == migrations.STORE_FORMAT
    assert contents() == before


def test_a_reader_of_an_older_file_does_not_hold_up_the_run_that_migrates_it(tmp_path):
    shutil.copy(FORMAT_1, tmp_path)
    with Store.open(tmp_path) as store:
        records = store.records(history=True)
        next(records)
        with StoreWriter.create(tmp_path) as writer:
            writer.commit()
        assert len(list(records)) == 19


def test_an_older_file_is_read_while_its_release_writes_to_it(tmp_path):
    file = shutil.copy(FORMAT_1, tmp_path)
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        for name in "first", "second":
            db.execute("UPDATE run SET info = json_set(info, '$.name', ?)", [name])
            with Store.open(tmp_path) as store:
                assert store.info().name == name


@RELEASED
@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_an_older_file_opens_where_nothing_can_be_written(released):
    line = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", COMMAND, "standings", DATA / released]
    assert "greedy" in subprocess.run(line, capture_output=True, text=True, check=True).stdout


def test_the_first_releases_settings_are_completed(tmp_path):
    with closing(sqlite3.connect(shutil.copy(FORMAT_1, tmp_path))) as db, db:
        changes = "'$.config.challenger', 'greedy', '$.gate', json_object('candidate', 'greedy')"
        db.execute(f"UPDATE run SET info = json_set(info, {changes})")
    with Store.open(tmp_path) as store:
        info = store.info()
    assert info.config["challengers"] == ["greedy"] and "challenger" not in info.config
    assert info.gate == {"candidate": "greedy", "timed": True}
