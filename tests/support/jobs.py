"""Jobs for `mapped`, in a module that a spawned worker can import."""

import logging
import os
import signal
import time
import warnings
from pathlib import Path

from twentynine.protocol.errors import InputError
from twentynine.protocol.notes import warn

LONG_WARNING = "\n".join(f"line {number} রহিম 100%s" for number in range(20_000))

EAGER = """
import sys, threading
from twentynine.cli.output import progress
from twentynine.tournaments.workers import jobs
jobs._ALONE_SECONDS = progress._QUIET_SECONDS = progress._REDRAW_SECONDS = 0
if sys.argv.pop(1) == "spawn":
    threading.Thread(target=threading.Event().wait, daemon=True).start()
"""
"""The start of a script whose jobs get workers at once, and whose bar is drawn at every step.

Its first argument is how the workers start.
"""
EAGER_COMMAND = f"{EAGER}from twentynine.cli.main import main\nmain()"


def act(item):
    match item:
        case "warn":
            warn(LONG_WARNING)
            warnings.warn("from Python", stacklevel=1)
            logging.getLogger("library").error("from a library")
        case "refuse":
            raise InputError("a bad item")
        case "bug":
            return 1 / 0
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hang":
            Path(f"{os.getpid()}.pid").touch()
            time.sleep(600)
        case "nap":
            Path(f"{os.getpid()}.pid").touch()
            time.sleep(0.05)
        case int():
            time.sleep(item % 3 / 1000)
    return item, os.getpid()
