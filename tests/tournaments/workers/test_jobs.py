"""`mapped`, from a script with no `__main__` guard, whose workers are forked or spawned."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from support import jobs
from support.bots import eventually, is_alive
from support.sandbox import needs_bubblewrap
from twentynine.tournaments.workers.jobs import mapped

SCRIPT = f"""{jobs.EAGER}
import itertools, json, logging, multiprocessing, os, psutil
from support.jobs import act
from twentynine.protocol.notes import listening
from twentynine.tournaments import InputError, RunError

logging.basicConfig(level=logging.CRITICAL)
logging.disable()
out = dict(results=[], notes=[], error=None, pid=os.getpid(), taken=0)

def note(event):
    assert threading.current_thread() is threading.main_thread()
    out["notes"].append(event.text)

def counted(items):
    for out["taken"], item in enumerate(items, 1):
        yield item

try:
    with listening(note), jobs.mapped(act, counted(eval(sys.argv[1])), 2) as results:
        out["results"] += itertools.islice(results, 500)
except (InputError, RunError, KeyboardInterrupt) as error:
    out["error"] = f"{{type(error).__name__}}: {{error}}"
out["left"] = len(psutil.Process().children())
out["method"] = multiprocessing.get_start_method(allow_none=True)
print(json.dumps(out))
"""


@pytest.fixture(params=["fork", "spawn"])
def begin(request, tmp_path):
    def begin(items, *wrapper):
        (tmp_path / "script.py").write_text(SCRIPT)
        return subprocess.Popen(
            [*wrapper, sys.executable, "script.py", request.param, items],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(Path(jobs.__file__).parents[1])},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    return begin


def outcome(script):
    out, err = script.communicate(timeout=60)
    assert (script.returncode, err) == (0, b"")
    found = json.loads(out)
    assert (found["left"], found["method"]) == (0, None)
    return found


def two_workers(folder):
    eventually(lambda: len(list(folder.glob("*.pid"))) == 2)
    return [psutil.Process(int(file.stem)) for file in folder.glob("*.pid")]


def test_results_come_in_order_from_every_worker(begin):
    found = outcome(begin("range(300)"))
    items, pids = zip(*found["results"], strict=True)
    assert items == tuple(range(300))
    assert len(set(pids) - {found["pid"]}) == 2


def test_endless_items_are_taken_only_a_little_ahead(begin):
    found = outcome(begin("itertools.count()"))
    assert len(found["results"]) == 500 and found["taken"] < 1500


def test_what_workers_warn_of_reaches_the_callers_listener_whole(begin):
    notes = outcome(begin('[0, "warn", "warn"]'))["notes"]
    assert notes.count(jobs.LONG_WARNING) == notes.count("from a library") == 2
    assert any("UserWarning: from Python" in note for note in notes)


@needs_bubblewrap
def test_a_machine_with_no_semaphores_loses_no_warning(begin):
    no_shm = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/dev/shm", "--remount-ro", "/dev/shm"]
    assert jobs.LONG_WARNING in outcome(begin('[0, "warn"]', *no_shm))["notes"]


def test_an_error_comes_after_the_results_before_it(begin):
    found = outcome(begin('[*range(100), "refuse", *range(100)]'))
    assert [item for item, _ in found["results"]] == list(range(100))
    assert found["error"] == "InputError: a bad item"


def test_a_bug_in_a_worker_is_told_with_its_traceback(begin):
    error = outcome(begin('[0, "hang", "bug"]'))["error"]
    assert error.startswith("RunError: a worker met a bug")
    assert "return 1 / 0" in error and error.endswith("ZeroDivisionError: division by zero")


def test_a_killed_worker_ends_the_job_with_the_cause(begin):
    error = outcome(begin('[0, "hang", "die"]'))["error"]
    assert error.startswith("RunError: a worker was killed by signal 9")


def test_ctrl_c_leaves_no_worker_and_no_traceback(begin, tmp_path):
    script = begin('[0, "hang", "hang"]')
    workers = two_workers(tmp_path)
    os.killpg(script.pid, signal.SIGINT)
    assert outcome(script)["error"] == "KeyboardInterrupt: "
    assert not any(map(is_alive, workers))


def test_workers_end_when_the_main_process_is_killed(begin, tmp_path):
    with begin('[0] + ["nap"] * 500') as script:
        workers = two_workers(tmp_path)
        script.kill()
        eventually(lambda: not any(map(is_alive, workers)))
        assert b"Traceback" not in script.stderr.read()


def test_one_worker_is_the_caller_itself(monkeypatch):
    monkeypatch.setattr("twentynine.tournaments.workers.jobs._ALONE_SECONDS", 0)
    with mapped(jobs.act, range(9), 1) as results:
        assert list(results) == [(item, os.getpid()) for item in range(9)]
