"""Ctrl-C, SIGTERM, a closed terminal and Ctrl-Z. Only the command line installs handlers."""

import os
import signal
import sys

from twentynine.protocol.errors import Interrupted


def install_handlers() -> None:
    """From now on, a signal to stop raises `Interrupted`."""
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _interrupt)


def pause_workers_on_ctrl_z() -> None:
    from twentynine.tournaments.workers.pool import workers_paused

    def suspend(*_: object) -> None:
        with workers_paused():
            os.kill(os.getpid(), signal.SIGSTOP)

    signal.signal(signal.SIGTSTP, suspend)


def _interrupt(number: int, _: object) -> None:
    # A second Ctrl-C must not cut short the clean-up after the first.
    if not isinstance(sys.exception(), Interrupted):
        raise Interrupted(number)
