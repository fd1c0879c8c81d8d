"""Ctrl-C, SIGTERM and Ctrl-Z during a run."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from twentynine.protocol.errors import Interrupted


class StopRequest:
    """A signal only leaves word here, so it never lands inside a transaction or a clean-up."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self.on_pause: Callable[[bool], None] = lambda _: None

    def check(self) -> None:
        if self.signal:
            raise Interrupted(self.signal)

    @contextmanager
    def listening(self) -> Iterator[None]:
        handlers = {signal.SIGINT: self._stop, signal.SIGTERM: self._stop}
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            handlers[signal.SIGHUP] = self._stop
        handlers[signal.SIGTSTP] = self._suspend
        before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _stop(self, number: int, _: object) -> None:
        self.signal = self.signal or number

    def _suspend(self, number: int, _: object) -> None:
        """Workers are outside the terminal's session, so Ctrl-Z doesn't reach them by itself."""
        self.on_pause(True)
        os.kill(os.getpid(), signal.SIGSTOP)
        self.on_pause(False)
