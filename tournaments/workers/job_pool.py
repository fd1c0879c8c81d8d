"""The processes behind `mapped`. They are not the workers that play matches.

They are forked where that is safe: on Linux, from a process with one thread. What they log, with
our warnings and Python's, then comes back through multiprocessing-logging. That package works only
with fork, so a spawned worker sends its log records down the pipe that carries its results.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from time import monotonic
from types import ModuleType
from typing import Any, NamedTuple

from multiprocessing_logging import MultiProcessingHandler

from twentynine.protocol.errors import InputError, RunError
from twentynine.protocol.notes import listening, warn
from twentynine.tournaments.workers.machine import usable_cores

_Job = Callable[[Any], Any]

_BATCH_SECONDS = 0.05
"""A worker is given as many items at once as it did in this time before."""
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_WAKE_UP = logging.makeLogRecord({"levelno": logging.NOTSET})


class _Done(NamedTuple):
    """A batch's results, as far as the `error` that ended it, if any."""

    results: list[Any]
    error: Exception | None
    seconds: float


def in_workers(job: _Job, items: Iterator[Any], workers: int | None) -> Iterator[Any]:
    """The job's result for each item, in order."""
    workers = workers or usable_cores()
    if workers == 1 or multiprocessing.current_process().daemon:  # which may have no children
        yield from map(job, items)
        return
    pool = _Pool(job)
    finished: dict[int, _Done] = {}
    sent = given = 0
    size = 1
    try:
        while True:
            while len(pool.busy) < workers and sent < given + 3 * workers:
                if not (batch := list(islice(items, size))):
                    break
                pool.submit(sent, batch)
                sent += 1
            if given == sent:
                break
            arrived = pool.collect(0 if given in finished else None)
            for done in arrived.values():
                in_time = int(len(done.results) * _BATCH_SECONDS / (done.seconds + 1e-6))
                size = max(1, min(in_time, 2 * size))
            finished |= arrived
            if not arrived and given in finished:  # so no worker waits while the caller works
                results, error, _ = finished.pop(given)
                given += 1
                yield from results
                if error:
                    raise error
    finally:
        pool.close()


class _Log(logging.Handler):
    """Holds workers' records for the caller's thread, which is the one that has a listener."""

    def __init__(self) -> None:
        super().__init__()
        self._records: deque[logging.LogRecord] = deque()
        self.crash = ""
        """The traceback that a worker ended with."""

    def emit(self, record: logging.LogRecord) -> None:
        self._records.append(record)

    def pass_on(self) -> None:
        while self._records:
            record = self._records.popleft()
            if record.levelno >= logging.CRITICAL:
                self.crash = self.format(record)
            elif record.levelno >= logging.WARNING:
                warn(self.format(record).rstrip())


class _Pool:
    """Workers that each have a pipe of their own, so one that is killed is noticed at once."""

    def __init__(self, job: _Job) -> None:
        self._job = job
        self._workers: dict[Connection, BaseProcess] = {}
        self.busy: dict[Connection, int] = {}
        """The number of the batch that each has."""
        self._log = _Log()
        self._carrier: MultiProcessingHandler | None = None
        if sys.platform == "linux" and hasattr(os, "fork") and threading.active_count() == 1:
            with _starting_by("fork"):
                self._carrier = MultiProcessingHandler("twentynine", self._log)

    def submit(self, number: int, batch: list[Any]) -> None:
        pipe = next((each for each in self._workers if each not in self.busy), None)
        pipe = pipe or self._start_worker()
        self.busy[pipe] = number
        with suppress(OSError):  # `collect` tells of a worker that has died
            pipe.send(batch)

    def collect(self, seconds: float | None) -> dict[int, _Done]:
        """The batches that are done, by number, after a wait for the first message."""
        arrived = {}
        for pipe in set(wait(list(self.busy), seconds)).intersection(self.busy):
            assert isinstance(pipe, Connection)
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                raise self._death_of(self._workers[pipe]) from None
            if isinstance(message, _Done):
                arrived[self.busy.pop(pipe)] = message
            else:
                self._log.emit(message)
        self._log.pass_on()
        return arrived

    def close(self) -> None:
        """Kill the busy workers. An idle one sends what it has yet to log, and exits by itself."""
        for pipe, process in self._workers.items():
            if self.busy:
                process.kill()
            pipe.close()
        for process in self._workers.values():
            process.join()
        self._workers.clear()
        if carrier := self._carrier:
            self._carrier = None
            # A killed worker may have left the queue locked, so nothing may wait long for it.
            carrier.queue.cancel_join_thread()
            closing = threading.Thread(target=carrier.close, daemon=True)
            closing.start()
            with suppress(ValueError):
                carrier.queue.put(_WAKE_UP)  # or it would sleep for a fifth of a second
            closing.join(1)
        self._log.pass_on()

    def _death_of(self, process: BaseProcess) -> RunError:
        process.join()
        self.close()
        if self._log.crash:
            return RunError(self._log.crash)
        status = process.exitcode or 0
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return RunError(f"a worker {how}. If memory ran out, try fewer --workers")

    def _start_worker(self) -> Connection:
        method = "fork" if self._carrier else "spawn"
        try:
            pipe, far_end = multiprocessing.Pipe()
            inherited = [pipe, *self._workers] if self._carrier else []
            arguments = self._job, far_end, inherited, self._carrier
            with far_end, _starting_by(method), warnings.catch_warnings():
                # The only other thread is the carrier's, and a worker needs none of its locks.
                warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
                process = multiprocessing.Process(target=_work, args=arguments, daemon=True)
                process.start()
                self._workers[pipe] = process
        except OSError as error:
            raise RunError(f"can't start a worker: {error.strerror}. Try fewer --workers") from None
        return pipe


@contextmanager
def _starting_by(method: str) -> Iterator[None]:
    """Use this start method within the block, and leave the caller's own as it was.

    The caller's script is hidden, or a spawned worker would run it again. Signals wait, or a new
    worker would run the caller's handlers.
    """
    before, script = multiprocessing.get_start_method(allow_none=True), sys.modules["__main__"]
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        multiprocessing.set_start_method(method, force=True)
        sys.modules["__main__"] = ModuleType("__main__")
        yield
    finally:
        sys.modules["__main__"] = script
        multiprocessing.set_start_method(before, force=True)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _PipeHandler(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        assert isinstance(self.queue, Connection)
        self.queue.send(record)


def _work(
    job: _Job, pipe: Any, inherited: Sequence[Connection], carrier: logging.Handler | None
) -> None:
    """A worker's life, which ends when the main process closes the pipe, or is gone."""
    for other in inherited:
        other.close()
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL if number == signal.SIGTERM else signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    gc.freeze()
    gc.set_threshold(50_000)  # records are many small objects in no cycle
    logging.root.handlers = [carrier or _PipeHandler(pipe)]
    logging.captureWarnings(True)
    with suppress(EOFError, ConnectionError), listening(lambda note: logging.warning(note.text)):
        while True:
            pipe.send(_do(job, pipe.recv()))


def _do(job: _Job, batch: list[Any]) -> _Done:
    began, results = monotonic(), []
    try:
        for item in batch:
            results.append(job(item))
    except (InputError, RunError) as error:
        return _Done(results, error, monotonic() - began)
    except Exception:
        logging.critical("a worker met a bug of ours; please report it.", exc_info=True)
        sys.exit(1)
    return _Done(results, None, monotonic() - began)
