"""When a fault came: noted by the referee, kept in the store, and shown in no record."""

import json
import sqlite3
from contextlib import closing

import pytest

from support.big_store import FunctionSeat
from support.bots import FOLDER
from support.command import records, twentynine
from support.report_runs import add_pairs
from twentynine.game.rules import Rules
from twentynine.protocol.faults import BotFault
from twentynine.protocol.launch import Launch
from twentynine.protocol.process.bot import BotProcess, retire
from twentynine.results.replay.messages import Traffic
from twentynine.results.store.reader import Store
from twentynine.tournaments.referee import Referee


def first(turn):
    return turn.legal[0]


def failing_run(folder, monkeypatch, method, fault):
    def fail(*_):
        raise fault

    monkeypatch.setattr(FunctionSeat, method, fail)
    add_pairs(folder, {"a": first, "b": first}, ["ab"])


def when_and_lines(folder):
    """When the first match's fault came, and the types of message that its seat was sent."""
    with Store.open(folder) as store:
        [fault] = store.summary(1).faults
        sent = Traffic(store, 1, fault.seat).messages()
    return fault.when, [type(each.message).__name__ for each in sent]


@pytest.mark.parametrize(
    ("command", "when"),
    [
        (("./missing",), "launch"),
        (("$PYTHON", "-S", "crashes_at_start.py"), "hello"),
        (("$PYTHON", "-S", "illegal.py"), "request"),
    ],
)
def test_the_referee_notes_when_a_process_failed(command, when):
    bot = BotProcess(Launch("bot", command, str(FOLDER)), 0, Rules())
    referee = Referee(Rules(), b"key", [bot, *[FunctionSeat(first, Rules())] * 3], "forfeit")
    referee.play()
    retire([bot])
    assert [fault.when for fault in referee.faults] == [when]


@pytest.mark.parametrize(
    ("method", "fault", "expected"),
    [
        ("start", BotFault("crash", "any words", never_ran=True), ("launch", [])),
        ("start", BotFault("crash", "can't run far"), ("hello", ["Hello"])),
        ("ask", BotFault("crash", "at start, of a trick"), ("request", ["Hello", "Act"])),
    ],
)
def test_a_replay_goes_by_when_it_came_and_not_the_wording(
    tmp_path, monkeypatch, method, fault, expected
):
    failing_run(tmp_path, monkeypatch, method, fault)
    assert when_and_lines(tmp_path) == expected


@pytest.mark.parametrize(
    ("method", "detail", "expected"),
    [
        ("start", 'can\'t run "./bot": Permission denied', ("launch", [])),
        ("start", 'at start, can\'t run "./server": Permission denied', ("hello", ["Hello"])),
        ("ask", "it can't run a program in the sandbox", ("request", ["Hello", "Act"])),
    ],
)
def test_a_store_without_when_has_it_read_from_its_wording(
    tmp_path, monkeypatch, method, detail, expected
):
    failing_run(tmp_path, monkeypatch, method, BotFault("crash", detail))
    with closing(sqlite3.connect(tmp_path / "results.db")) as db, db:
        db.execute("UPDATE matches SET faults = json_remove(faults, '$[0].when')")
        db.execute("DROP TABLE versions")
        db.execute("CREATE TABLE evidence (bot, version, seen)")
        db.execute("PRAGMA user_version = 2")
    assert when_and_lines(tmp_path) == expected


def test_records_and_listings_leave_out_when_it_came(tmp_path, monkeypatch):
    failing_run(tmp_path, monkeypatch, "start", BotFault("crash", "it ended"))
    listed = json.loads(twentynine("matches", tmp_path, "--format", "json").stdout)
    for match in records(tmp_path)[0], listed[0]:
        assert list(match["faults"][0]) == ["seat", "deal", "kind", "detail", "turn", "evidence"]
