import os
from pathlib import Path

import pytest

from support.bots import own
from support.command import records, twentynine, write_ladder
from twentynine.tournaments.config.model import Config
from twentynine.tournaments.run import rounds
from twentynine.tournaments.workers import machine

linux = pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="pinning needs Linux")


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr(machine, "allowed_cores", lambda: list(range(8)))


def test_a_containers_quotas_count(eight_cores, tmp_path):
    assert machine.usable_cores(tmp_path) == 8
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert machine.usable_cores(tmp_path) == 8
    (tmp_path / "cpu.max").write_text("250000 100000\n")
    (tmp_path / "memory.max").write_text("1000000\n")
    assert (machine.usable_cores(tmp_path), machine.usable_memory(tmp_path)) == (2, 1_000_000)


def test_auto_workers_allow_for_memory_and_cores_each(monkeypatch):
    monkeypatch.setattr(machine, "usable_cores", lambda: 8)
    monkeypatch.setattr(machine, "usable_memory", lambda: 10 * 2**30)
    assert rounds.local_workers(Config("", ()), 2**20, 100) == 8
    assert rounds.local_workers(Config("", ()), 2 * 2**30, 100) == 4
    assert rounds.local_workers(Config("", (), cores=3), 2**20, 100) == 2
    assert rounds.local_workers(Config("", (), workers=6), 2 * 2**30, 100) == 6


@linux
def test_a_worker_and_its_bots_share_one_core(tmp_path):
    code = """
import good, os
for request in good.requests():
    good.answer(request, info=[sorted(os.sched_getaffinity(p)) for p in (0, os.getppid())])
"""
    ladder = write_ladder(tmp_path, [own(tmp_path, "mine", code), "random"], matches=4)
    twentynine("run", ladder)
    for record in records(ladder):
        _, (bot, worker) = record["deals"][0]["info"][0]
        assert bot == worker
        assert len(bot) == 1


@linux
@pytest.mark.slow
def test_a_pinned_bot_keeps_address_randomisation(tmp_path):
    code = """
import good
for request in good.requests():
    good.answer(request, info=open("/proc/self/personality").read())
"""
    ladder = write_ladder(tmp_path, [own(tmp_path, "mine", code), "random"], rules={"max_deals": 1})
    twentynine("run", ladder)
    _, personality = records(ladder)[0]["deals"][0]["info"][0]
    assert personality == Path("/proc/self/personality").read_text()
