"""A bot and its children, and what they use together."""

import os
from contextlib import suppress

import psutil


class Family:
    """A process, its descendants, and orphans that are still in its process group."""

    def __init__(self, pid: int, may_leave_group: bool = True) -> None:
        self._pid = pid
        self._may_leave_group = may_leave_group
        self._all_pids: list[int] = []
        self._members: list[psutil.Process] = []

    def members(self) -> list[psutil.Process]:
        pids = psutil.pids()
        if pids != self._all_pids:  # the search is slow, and needless while nothing starts or ends
            found = self._group(pids)
            if self._may_leave_group:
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

    def groups(self) -> set[int]:
        """The members' process groups."""
        found = {self._pid}
        for member in self.members() if self._may_leave_group else ():
            with suppress(OSError):
                found.add(os.getpgid(member.pid))
        return found - {os.getpgrp()}

    def _group(self, pids: list[int]) -> set[psutil.Process]:
        found = set()
        for pid in pids:
            with suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self._pid:
                    found.add(psutil.Process(pid))
        return found
