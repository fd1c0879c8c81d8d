"""A bot's version: a hash of how it is started and of its files.

Changing what goes into it would retire the results of every stored ladder.
"""

import hashlib
import json
import os
import stat
import time
from pathlib import Path

from twentynine.tournaments.bot_files.selection import bot_files
from twentynine.tournaments.config.model import BotConfig, Config

_Stamp = tuple[int, int, int, int]
# File times move in ticks, so a second write in the tick that we read in leaves no trace in them.
_TICK_NS = 50_000_000


class Fingerprint:
    """`files` is what was hashed, relative to the bot's folder where they lie in or near it."""

    def __init__(self, bot: BotConfig, files: dict[str, Path]) -> None:
        self._files = {name: _File(path) for name, path in sorted(files.items())}
        self.files = tuple(self._files)
        launch = [bot.command, bot.options, bot.env, bot.limits, bot.protocol, bot.build]
        digests = {name: file.digest for name, file in self._files.items()}
        described = json.dumps([launch, digests], sort_keys=True)
        self.version = hashlib.sha256(described.encode()).hexdigest()[:16]

    def changed(self) -> bool:
        """Whether a hashed file now differs or has gone. While none is touched, a stat each."""
        return any(file.changed() for file in self._files.values())


def fingerprint(bot: BotConfig, config: Config, run_folder: Path) -> Fingerprint:
    """For a bot that is not a house bot, after its build."""
    return Fingerprint(bot, bot_files(bot, config, run_folder))


class _File:
    def __init__(self, path: Path) -> None:
        self._path = str(path)
        self._stamp: _Stamp | None = None
        self.digest = self._latest = self._read()

    def changed(self) -> bool:
        try:
            if _stamp(os.stat(self._path)) != self._stamp:
                self._latest = self._read()
        except OSError:
            return self.digest is not None
        return self._latest != self.digest

    def _read(self) -> str | None:
        """None for a file that can't be read."""
        try:
            # Without O_NONBLOCK, a pipe put in the file's place would hang the run.
            with open(os.open(self._path, os.O_RDONLY | os.O_NONBLOCK), "rb") as stream:
                status = os.fstat(stream.fileno())
                settled = abs(time.time_ns() - status.st_ctime_ns) > _TICK_NS
                self._stamp = _stamp(status) if settled else None
                if stat.S_ISREG(status.st_mode):
                    return hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError:
            self._stamp = None
        return None


def _stamp(status: os.stat_result) -> _Stamp:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
