"""A bot and its children, and what they use together."""

import os
from contextlib import suppress
from functools import lru_cache

import psutil

MARK_VARIABLE = "TWENTYNINE_PROCESS"
"""It has a value of its own for each bot's process, which all that the bot starts inherit."""


class Family:
    """A process and its process group. Given its `mark`, also those that have left the group."""

    def __init__(self, pid: int, mark: str | None = None) -> None:
        self._pid = pid
        self._mark = mark
        self._all_pids: list[int] = []
        self._members: list[psutil.Process] = []

    def members(self) -> list[psutil.Process]:
        pids = psutil.pids()
        if pids != self._all_pids:  # the search is slow, and needless while nothing starts or ends
            found = self._group(pids)
            if self._mark:
                with suppress(psutil.Error):
                    found.update(psutil.Process(self._pid).children(recursive=True))
            self._all_pids, self._members = pids, list(found)
        return self._members

    def resident_bytes(self) -> int:
        total = 0
        for member in self.members():
            with suppress(psutil.Error):
                total += member.memory_info().rss
        return total

    def cpu_seconds(self) -> float:
        """The members' CPU time so far, with that of the children that they have waited for."""
        total = 0.0
        for member in self.members():
            with suppress(psutil.Error):
                total += sum(member.cpu_times()[:4])
        return total

    def signal(self, number: int) -> None:
        """Send a signal to the members' process groups."""
        groups = {self._pid}
        for member in self.members() if self._mark else ():
            with suppress(OSError):
                groups.add(os.getpgid(member.pid))
        for group in groups - {os.getpgrp()}:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)

    def _group(self, pids: list[int]) -> set[psutil.Process]:
        found, marks = set(), _marks(tuple(pids)) if self._mark else {}
        for pid in pids:
            with suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self._pid or marks.get(pid, "") == self._mark:
                    found.add(psutil.Process(pid))
        return found


@lru_cache(maxsize=1)  # a table's families are searched one after another
def _marks(pids: tuple[int, ...]) -> dict[int, str]:
    found = {}
    for pid in pids:
        with suppress(OSError, psutil.Error):
            found[pid] = psutil.Process(pid).environ().get(MARK_VARIABLE, "")
    return found
