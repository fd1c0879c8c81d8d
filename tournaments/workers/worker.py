"""The program that a worker runs: tasks in, results out, and no process left behind."""

import faulthandler
import gc
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from twentynine.protocol.errors import InputError, RunError
from twentynine.protocol.notes import listening
from twentynine.protocol.process import direct_reads
from twentynine.tournaments.workers.machine import end_session, pin_session
from twentynine.tournaments.workers.pair import Table
from twentynine.tournaments.workers.tasks import PAUSE, Pin, Task, TaskResult


class Lifeline:
    """The pipe by which a worker learns that the main process is paused, or gone.

    A thread reads the pipe, since the worker's main thread may be waiting on a bot.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._paused = False
        self._standing_still = threading.Event()
        signal.signal(signal.SIGUSR1, self._stand_still)
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        while order := os.read(self._descriptor, 1):
            self._pause(order == PAUSE)
        # The main thread would replace each bot that is killed, so it has to stand still first.
        self._standing_still.clear()
        self._pause(True)
        self._standing_still.wait(0.5)
        end_session(os.getpid())
        os._exit(1)

    def _pause(self, paused: bool) -> None:
        self._paused = paused
        if paused:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)

    def _stand_still(self, *_: object) -> None:
        while self._paused:
            self._standing_still.set()
            time.sleep(0.02)


def serve(
    tasks: str,
    lifeline: str,
    logs: str,
    around_task: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> None:
    """Answer each task with its warnings and then a result or an exception, until None comes.

    The first three arguments are the command line that `WorkerProcess` gives it.
    """
    _set_up_process()
    connection = Connection(int(tasks))
    for descriptor in tasks, lifeline:
        os.set_inheritable(int(descriptor), False)
    Lifeline(int(lifeline))
    table = Table(Path(logs) if logs else None)
    with suppress(EOFError, ConnectionError), listening(connection.send):
        while order := connection.recv():
            if isinstance(order, Pin):
                pin_session(order.cores)
            else:
                with around_task():
                    answer = _answer(table, order)
                connection.send(answer)
        table.clear()
    end_session(os.getpid())
    os._exit(0)  # a function bot may have left threads running


def _answer(table: Table, task: Task) -> TaskResult | Exception:
    try:
        return table.perform(task)
    except (InputError, RunError) as error:
        return error
    except Exception:
        return RunError(f"a worker met a bug of ours:\n{traceback.format_exc()}")


def _set_up_process() -> None:
    # Bots would inherit whatever the caller ignores or blocks.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    faulthandler.enable()
    # A pair's records are many small objects in no cycle, so collecting often finds nothing.
    gc.freeze()
    gc.set_threshold(50_000)
    direct_reads.enable()


if __name__ == "__main__":
    tasks, lifeline, logs = sys.argv[1:]
    serve(tasks, lifeline, logs)
