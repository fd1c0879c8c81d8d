"""Storing finished pairs: those that count, and only while their bots are unchanged."""

from itertools import cycle, islice

from twentynine.protocol.errors import RunError
from twentynine.protocol.notes import warn
from twentynine.results.store.models import PlayedPair
from twentynine.results.store.writer import StoreWriter
from twentynine.tournaments.pairing.schedule import ResultOrder, Schedule
from twentynine.tournaments.run.events import Progress, Workload
from twentynine.tournaments.run.plan import Plan
from twentynine.tournaments.run.playing.fault_watch import FaultWatch
from twentynine.tournaments.versions.changes import advice_on_writing, listed

_LOOKED_AT_IN_TURN = 16


class Recorder:
    """Stores a run's pairs, and tells the schedule of bots that have changed or keep faulting."""

    def __init__(self, plan: Plan, store: StoreWriter) -> None:
        self._bots = plan.bots
        self._in_turn = cycle(plan.bots)
        self._store = store
        self._faults = FaultWatch(plan.folder)
        self._changed: dict[str, str] = {}
        """The bots that were dropped, each with any advice."""
        self._schedule = Schedule([])
        self._order: ResultOrder | None = None
        self._unseen: dict[int, PlayedPair] = {}
        self._planned = self._found = self._played = 0
        self._starting_seconds = self._all_seconds = 0.0

    def begin_round(
        self, workload: Workload, schedule: Schedule, order: ResultOrder | None
    ) -> None:
        """With `order`, a pair is stored only once the format has been shown it."""
        self._schedule, self._order = schedule, order
        so_far = workload.matches_before + workload.matches
        self._planned = (so_far + workload.matches_ahead) // 2
        self._found = (so_far - workload.matches_left) // 2 - self._played

    def record(self, finished: list[PlayedPair]) -> None:
        """Store these pairs, and any earlier ones that were waiting for them."""
        # Files are looked at after play, so a pair that is stored was played by one version.
        self._drop_changed_bots(finished)
        pairings = self._schedule.pairings
        pairs = self._those_shown([pair for pair in finished if pair.summary.pairing in pairings])
        if not pairs:
            return
        self._store.add_pairs(pairs)
        self._played += len(pairs)
        failing = set(self._faults.failing)
        for pair in pairs:
            if pairing := pairings.get(pair.summary.pairing):
                self._faults.see(pair.summary, pairing.first, pairing.second)
        if failing != self._faults.failing:
            self._schedule.put_last(self._faults.failing)

    def add_time(self, startup_seconds: float, play_seconds: float) -> None:
        self._starting_seconds += startup_seconds
        self._all_seconds += startup_seconds + play_seconds

    def has_enough(self) -> bool:
        """Whether the format is done before its round is."""
        return self._order is not None and self._order.format.is_done()

    def pairs_left(self) -> int:
        """In this round and those that are known to follow."""
        return self._planned - self._found - self._played

    def progress(self) -> Progress:
        stored = self._found + self._played
        share = self._starting_seconds / self._all_seconds if self._all_seconds else None
        return Progress(2 * stored, 2 * self._planned, 2 * self._played, share)

    def refuse_changed_bots(self) -> None:
        if self._changed and not self.has_enough():
            advice = "".join(self._changed.values())
            raise RunError(
                f"{' and '.join(self._changed)} changed during the run, so some matches were not "
                f"played. Run the same command again to play the new version{advice}"
            )

    def _those_shown(self, pairs: list[PlayedPair]) -> list[PlayedPair]:
        if self._order is None:
            return pairs
        self._unseen.update({pair.summary.pair: pair for pair in pairs})
        shown = self._order.add(pair.summary for pair in pairs)
        return [self._unseen.pop(each.pair) for each in shown if each.pair in self._unseen]

    def _drop_changed_bots(self, finished: list[PlayedPair]) -> None:
        """Look at the bots of these pairs, and at a few others: in a small field, all."""
        names = set(islice(self._in_turn, _LOOKED_AT_IN_TURN))
        for pair in finished:
            if pairing := self._schedule.pairings.get(pair.summary.pairing):
                names |= pairing.bots
        names |= {member.name for name in names for member in self._bots[name].launch.members}
        for name in sorted(names):
            bot = self._bots[name]
            if name not in self._changed and bot.files and (files := bot.files.changed()):
                warn(
                    f"{name}'s files have changed, so it plays no more in this run: {listed(files)}"
                )
                may_write = not bot.launch.sandbox
                advice = may_write and advice_on_writing(name, files, bot.files.files)
                self._changed[name] = f".\n{advice}" if advice else ""
                self._schedule.drop(name)
                for hybrid in self._bots.values():
                    if bot.launch in hybrid.launch.members:
                        self._schedule.drop(hybrid.bot.name)
