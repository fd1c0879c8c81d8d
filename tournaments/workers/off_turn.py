"""Noticing a bot that computes while it isn't its turn, and so slows its opponents."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from time import monotonic

from twentynine.protocol.notes import warn
from twentynine.protocol.process.bot import BotProcess
from twentynine.protocol.process.child import Child
from twentynine.protocol.seat import BotSeat
from twentynine.results.records.model import MatchColumns
from twentynine.tournaments.workers.machine import allowed_cores

_WINDOW_SECONDS = 0.2
_REST_SECONDS = 5
_FEW_MATCHES = 4
_LEAST_SECONDS = 0.25
_LEAST_SHARE = 0.2
"""Of the CPU time of both sides, over all windows. Java's compiler threads take about 0.05."""


class OffTurnWatch:
    """Compares each process's CPU time with what its turns could account for, between matches.

    It does so over a window of whole matches. Half of a bot's processes sit each match out, so a
    burner shows even if it also thinks for long. Where matches are quick, the watch rests between
    windows, to cost them next to nothing.
    """

    def __init__(self) -> None:
        self._opened = monotonic()
        self._rest_until: float | None = None
        self._cpu_seconds: dict[Child, float] = {}
        self._think_us: Counter[BotSeat] = Counter()
        self._matches = 0
        self._off_turn: defaultdict[str, float] = defaultdict(float)
        self._at_its_tables: defaultdict[str, float] = defaultdict(float)

    def see(
        self, playing: Sequence[BotSeat], columns: MatchColumns, seated: Iterable[BotSeat]
    ) -> None:
        """Record a match that `playing` has just played. `seated` has the idle seats too."""
        now = monotonic()
        if self._rest_until:
            if now >= self._rest_until:
                self._open_window(_measure(seated))
            return
        self._matches += 1
        for seat, took_us in zip(columns.seats, columns.think_us, strict=True):
            self._think_us[playing[seat]] += took_us or 0
        if now - self._opened < _WINDOW_SECONDS:
            return
        used = _measure(seated)
        self._warn_of_burners(used)
        is_quick = self._matches > _FEW_MATCHES
        self._open_window(used)
        if is_quick:
            self._rest_until = now + _REST_SECONDS

    def _open_window(self, used: dict[BotProcess, float]) -> None:
        self._opened, self._rest_until, self._matches = monotonic(), None, 0
        self._cpu_seconds = {bot.child: seconds for bot, seconds in used.items() if bot.child}
        self._think_us.clear()

    def _warn_of_burners(self, used: dict[BotProcess, float]) -> None:
        cores = len(allowed_cores())
        total, names = 0.0, set()
        for bot, so_far in used.items():
            assert bot.child
            seconds = so_far - self._cpu_seconds.get(bot.child, 0)
            own_us = self._think_us[bot] + (0 if bot.child in self._cpu_seconds else bot.startup_us)
            names.add(name := bot.child.launch.name)  # for a variant, its origin's
            self._off_turn[name] += max(0, seconds - cores * own_us / 1e6)
            total += seconds
        for name in names:
            self._at_its_tables[name] += total
            if self._off_turn[name] >= max(
                _LEAST_SECONDS, _LEAST_SHARE * self._at_its_tables[name]
            ):
                warn(
                    f"{name} computes while it isn't its turn, which slows its opponents and can "
                    "make them time out. Have it wait for the next request, or set "
                    "`sandbox: true`, which pauses it"
                )


def _measure(seats: Iterable[BotSeat]) -> dict[BotProcess, float]:
    """The CPU seconds so far of each running process that no sandbox pauses."""
    return {
        seat: seat.child.family.cpu_seconds()
        for seat in seats
        if isinstance(seat, BotProcess) and seat.child and not seat.child.launch.sandbox
    }
