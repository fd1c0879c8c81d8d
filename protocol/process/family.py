"""A bot and its children, and what they use together."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import psutil

MARK_VARIABLE = "TWENTYNINE_PROCESS"
"""It has a value of its own for each bot's process, which all that the bot starts inherit."""

_Origins = dict[int, tuple[int, str | None]]
"""Each process's parent and mark."""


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
            self._all_pids, self._members = pids, list(self._find(pids))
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
        for member in self.members():
            with suppress(OSError):
                groups.add(os.getpgid(member.pid))
        for group in groups - {os.getpgrp()}:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)

    def _find(self, pids: list[int]) -> Iterator[psutil.Process]:
        origins = _origins(tuple(pids)) if self._mark else {}
        for pid in pids:
            with suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self._pid or self._is_kin(pid, origins):
                    yield psutil.Process(pid)

    def _is_kin(self, pid: int, origins: _Origins) -> bool:
        """Whether the process, or an ancestor of it, is the bot or has its mark."""
        for _ in origins:
            if pid not in origins:
                break
            parent, mark = origins[pid]
            if pid == self._pid or mark == self._mark:
                return True
            pid = parent
        return False


@lru_cache(maxsize=1)  # a table's families are searched one after another
def _origins(pids: tuple[int, ...]) -> _Origins:
    found = {}
    for pid in pids:
        with suppress(OSError, psutil.Error):
            known = psutil.Process(pid).as_dict(["ppid", "environ"])
            found[pid] = known["ppid"], (known["environ"] or {}).get(MARK_VARIABLE)
    return found
