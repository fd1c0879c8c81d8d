"""Sandboxed bots that a worker keeps from one of their pairings to a later one."""

import json
import textwrap

import psutil
import pytest

from support.bots import FOLDER, eventually, is_alive, own
from support.command import write_ladder
from support.library import plays
from support.sandbox import needs_bubblewrap
from twentynine.game.rules import Rules
from twentynine.protocol.launch import Launch, Limits, Sandbox
from twentynine.tournaments import run_ladder
from twentynine.tournaments.workers import machine
from twentynine.tournaments.workers.pair import Table
from twentynine.tournaments.workers.tasks import PlayPair, Side

pytestmark = needs_bubblewrap

ROOM = 150 * 2**20
SANDBOX = Sandbox(mounts=(str(FOLDER),))
TELLS_ALL = """
import json, os, sys
from good import answer, messages
seats, deals = set(), []
for message in messages():
    if "id" in message:
        answer(message)
    if message["type"] == "deal_end":
        seats.add(message["view"]["seat"])
        deals.append(hash(str(message["view"]["tricks"])))
if deals:
    print(json.dumps([len(seats), deals, message["type"]]), file=sys.stderr)
"""


@pytest.fixture
def table(tmp_path):
    table = Table(tmp_path)
    yield table
    table.clear()


def sat_out(table, folder, code="", sandbox=SANDBOX, room=ROOM, memory=None):
    """The processes of `ann`, once it has played a pair and two others have. And a way to go on."""
    head = "import _thread, os, time\nfrom good import *\n"
    (folder / "ann").mkdir()
    (folder / "ann/bot.py").write_text(f"{head}{textwrap.dedent(code)}\nplay()\n")
    limits, env = Limits(30_000, memory_bytes=memory), {"PYTHONPATH": str(FOLDER)}

    def side(name):
        script = str(folder / "ann/bot.py" if name == "ann" else FOLDER / "good.py")
        command = ("$PYTHON", "-S", script, name)
        launch = Launch(name, command, str(folder / "ann"), None, env, {}, limits, sandbox)
        return Side(name, (launch, launch))

    def play(*names):
        key, sides, rules = "".join(names).encode(), tuple(map(side, names)), Rules(max_deals=1)
        task = PlayPair(1, 1, 0, key, sides, rules, "forfeit", idle_bytes=room)
        return [each for match in table.perform(task).pair.summary.matches for each in match.faults]

    assert play("ann", "bob") == []
    processes = programs_of(folder)
    assert len(processes) >= 4
    if sandbox:
        eventually(lambda: {each.status() for each in processes} == {psutil.STATUS_STOPPED})
    assert play("bob", "cat") == []
    return processes, play


def programs_of(folder):
    everyone = psutil.Process().children(recursive=True)
    return {p for p in everyone if is_alive(p) and str(folder / "ann/bot.py") in p.cmdline()}


def test_a_small_bot_waits_paused_plays_on_and_ends_with_the_table(table, tmp_path):
    processes, play = sat_out(table, tmp_path)
    assert {each.status() for each in processes} == {psutil.STATUS_STOPPED}
    assert play("ann", "cat") == []
    assert programs_of(tmp_path) == processes
    assert play("bob", "dev") == []
    table.clear()
    eventually(lambda: not any(map(is_alive, processes)))


@pytest.mark.parametrize(
    "code",
    [
        "held = b'x' * 40 * 2**20",
        "with open('/tmp/held', 'wb') as file: file.write(b'x' * 40 * 2**20)",
        "with open('/dev/shm/held', 'wb') as file: file.write(b'x' * 40 * 2**20)",
        "for name in range(10_000): os.mkdir(f'/tmp/{name}')",
        "held = os.pipe()",
        "_thread.start_new_thread(time.sleep, (99,))",
        "os.fork() or time.sleep(99)",
    ],
)
def test_a_bot_that_holds_more_is_ended(table, tmp_path, code):
    processes, _ = sat_out(table, tmp_path, code)
    eventually(lambda: not any(map(is_alive, processes)))


@pytest.mark.parametrize("settings", [{"sandbox": None}, {"room": 0}])
def test_none_is_kept_outside_the_sandbox_or_without_room(table, tmp_path, settings):
    processes, _ = sat_out(table, tmp_path, **settings)
    eventually(lambda: not any(map(is_alive, processes)))


def test_the_memory_limit_holds_for_a_bot_that_comes_back(table, tmp_path):
    code = """
    for message in messages():
        if message["type"] == "match_end":
            held = b"x" * 100 * 2**20
            time.sleep(99)
        if "id" in message:
            answer(message)
    """
    _, play = sat_out(table, tmp_path, code, memory=2**26)
    assert [fault.kind for fault in play("ann", "cat")] == ["memory", "memory"]


@pytest.mark.parametrize(
    ("entrants", "workers", "kept"), [(32, 2, True), (33, 1, False), (8, 8, True), (9, 8, False)]
)
def test_only_a_small_field_is_kept_and_in_a_tenth_of_the_memory(
    monkeypatch, entrants, workers, kept
):
    monkeypatch.setattr(machine, "usable_memory", lambda: 10 * 2**30)
    assert machine.idle_allowance(entrants, workers) * entrants * workers == kept * 2**30


@pytest.mark.slow
def test_a_league_keeps_bots_that_see_no_deal_twice_and_play_as_fresh_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "usable_memory", lambda: 100 * 2**30)
    names = "ann", "bob", "cat", "dev", "eve"
    bots = [own(tmp_path, name, TELLS_ALL) for name in names]
    limits = {"move_time": "30s", "exit_time": "30s"}
    settings = {"sandbox": {"mounts": [str(FOLDER)]}, "rules": {"max_deals": 2}, "limits": limits}
    ladder = write_ladder(tmp_path, bots, matches=2, **settings)
    kept = run_ladder(ladder, workers=1, out=tmp_path / "kept")
    lines = "".join(log.read_text() for log in kept.folder.glob("logs/*.log")).splitlines()
    assert len(lines) < 4 * 11  # ten pairings would otherwise seat 11 entrants or more
    seen = [json.loads(line.partition("] ")[2]) for line in lines]
    for seats, deals, last in seen:
        assert (seats, len(set(deals)), last) == (1, len(deals), "match_end")
    played = sum(len(record["deals"]) for record in plays(kept))
    assert sum(len(deals) for _, deals, _ in seen) == 4 * played
    assert plays(kept) == plays(run_ladder(ladder, restart="match", out=tmp_path / "fresh"))


@pytest.mark.slow
def test_the_end_of_a_run_gives_every_kept_bot_its_exit_time(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "usable_memory", lambda: 100 * 2**30)
    code = """
import sys, time
from good import answer, messages
for message in messages():
    if "id" in message:
        answer(message)
if message["type"] == "match_end":
    print("leaving", file=sys.stderr)
    time.sleep(99)
"""
    bots = [own(tmp_path, f"bot{number}", code) for number in range(8)]
    settings = {"sandbox": {"mounts": [str(FOLDER)]}, "rules": {"max_deals": 1}, "workers": 1}
    ladder = write_ladder(tmp_path, bots, matches=2, opponents=2, **settings)
    run = run_ladder(ladder, move_time="30s", exit_time="1s")
    for bot in bots:
        assert (run.folder / f"logs/{bot['name']}.log").read_text().count("leaving") >= 4
