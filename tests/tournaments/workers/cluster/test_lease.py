"""The cores of workers that take turns on a machine, as when two runs share a cluster."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from support.bots import FOLDER, eventually
from twentynine.game.rules import Rules
from twentynine.protocol.launch import Launch, Limits
from twentynine.tournaments.workers import machine
from twentynine.tournaments.workers.cluster.slot import Slot
from twentynine.tournaments.workers.tasks import Played, PlayPair, Side

pytestmark = pytest.mark.skipif(
    not hasattr(os, "sched_setaffinity") or len(machine.allowed_cores()) < 2,
    reason="pinning needs Linux and two cores",
)

# While the test keeps the file `hold`, it waits, and leaves word of its process.
BOT = """
import good, os, sys, threading, time
threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
for request in good.requests():
    while os.path.exists("hold"):
        open(f"{os.getpid()}.waits", "w").close()
        time.sleep(0.01)
    good.answer(request)
"""


def cores_of(pid):
    return {
        core for each in psutil.Process(pid).threads() for core in os.sched_getaffinity(each.id)
    }


def test_two_workers_that_last_played_on_one_core_part_when_both_play(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # for claims that no other test has
    monkeypatch.setattr(machine.tempfile, "gettempdir", lambda: str(tmp_path))
    command, env = (sys.executable, "-S", "-c", BOT), {"PYTHONPATH": str(FOLDER)}
    launch = Launch("bot", command, str(tmp_path), env=env, limits=Limits(move_ms=120_000))
    sides = Side("a", (launch, launch)), Side("b", (launch, launch))
    pair = PlayPair(1, 1, 0, b"key", sides, Rules(max_deals=1), "abort")
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        slots = [Slot(str(tmp_path), 1, True) for _ in range(2)]
        for slot in slots:
            stack.callback(slot.end)
        with ExitStack() as another_run:
            machine.claim_cores(len(machine.allowed_cores()) - 1, 1, another_run)
            assert all(isinstance(slot.perform(pair, print).answer, Played) for slot in slots)
        assert cores_of(slots[0].process.pid) == cores_of(slots[1].process.pid)
        (tmp_path / "hold").touch()
        pair = PlayPair(2, 1, 1, b"other cards", sides, Rules(max_deals=1), "abort")
        try:
            replies = threads.map(lambda slot: slot.perform(pair, print), slots)
            eventually(lambda: len(list(tmp_path.glob("*.waits"))) == 2)
            workers = [psutil.Process(int(f.stem)).parent() for f in tmp_path.glob("*.waits")]
            first, second = ([cores_of(p.pid) for p in (w, *w.children())] for w in workers)
        finally:
            (tmp_path / "hold").unlink()
        assert all(isinstance(reply.answer, Played) for reply in replies)
    assert first == [first[0]] * 9 and second == [second[0]] * 9
    assert len(first[0]) == len(second[0]) == 1 and first[0] != second[0]
