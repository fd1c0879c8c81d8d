import os
from contextlib import ExitStack

import pytest

from twentynine.tournaments.workers import machine
from twentynine.tournaments.workers.machine import claim_cores


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="pinning needs Linux")
def test_the_least_busy_cores_go_first_and_another_run_gets_others(monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "allowed_cores", lambda: list(range(8)))
    monkeypatch.setattr(machine.tempfile, "gettempdir", lambda: str(tmp_path))
    monkeypatch.setattr(
        machine.psutil, "cpu_percent", lambda *_, **__: [90, 80, 0, 70, 5, 9, 60, 7]
    )
    with ExitStack() as one, ExitStack() as another:
        assert claim_cores(2, 1, one) == [(2,), (4,)]
        assert claim_cores(2, 1, another) == [(7,), (5,)]
        one.close()
        assert claim_cores(1, 1, another) == [(2,)]
        assert claim_cores(2, None, another) == [(), ()]
