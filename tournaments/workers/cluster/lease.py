"""The cores of a worker on a cluster, claimed for one task at a time.

Runs that share a cluster take turns on its threads, so a machine may have more workers than cores.
A claim for a worker's whole life could put two pairs on one core while another is idle.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from twentynine.tournaments.workers.machine import claimed_first, least_busy_first, pin_session


class CoreLease:
    """Finds this worker `count` cores for each task. A `count` of 0 leaves it unpinned."""

    def __init__(self, count: int) -> None:
        self._count = count if hasattr(os, "sched_setaffinity") else 0
        self._preferred = least_busy_first(count) if self._count else []
        self._cores: tuple[int, ...] = ()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Claim the cores. It moves, with its bots, only if its own are taken and others free."""
        with ExitStack() as claims:
            self._preferred = claimed_first(self._preferred, self._count, claims)
            cores = tuple(sorted(self._preferred[: self._count]))
            if cores != self._cores:
                pin_session(cores)
                self._cores = cores
            yield
