"""Warning early that a gate's pairs or time are too few for its bounds."""

import dataclasses
import math
from time import monotonic

from twentynine.protocol.notes import inform, warn
from twentynine.protocol.text import counted
from twentynine.results.stats.gate_forecast import pairs_of_equals
from twentynine.results.stats.gate_tally import GateTally
from twentynine.results.text.gate_notes import is_too_small, pairs_taken, within_reach
from twentynine.tournaments.run.events import Workload


class BudgetWatch:
    """Follows a gate's pace, and warns once at most. `deadline` is by `time.monotonic`."""

    def __init__(self, tally: GateTally, deadline: float | None) -> None:
        self._tally = tally
        self._deadline = deadline
        self._seconds_for_play = math.inf
        self._has_warned = False
        self._judged: tuple[int, int] | None = None
        self._first_pairs: tuple[float, int] | None = None

    def begin(self) -> None:
        """Call it when the bots are ready, since their builds come out of the time too."""
        if self._deadline is not None:
            self._seconds_for_play = max(0, self._deadline - monotonic())

    def check(self, played_any: bool) -> None:
        """Call it as play goes on."""
        if not self._tally.stop:
            self._judge(self._budget(played_any))

    def limit(self, workload: Workload) -> Workload:
        """A dry run's workload, with an estimate that ends with the budget. It says what fits."""
        if not workload.estimate_seconds:
            return workload
        test, seconds = (
            self._tally.settings.test,
            min(workload.estimate_seconds, self._seconds_for_play),
        )
        unplayed = workload.matches_left * (1 - seconds / workload.estimate_seconds)
        budget = int((workload.matches - unplayed) / 2)
        allows = f"--max-time allows about {counted(budget, 'pair')}"
        if not unplayed:
            allows = f"--max-pairs allows {counted(budget, 'pair')}"
        alike = pairs_of_equals(test)
        taken = f"take {alike:,}; others of equal strength take several times that"
        inform(f"{allows}. Bots that play alike {'never finish' if math.isinf(alike) else taken}")
        self._judge(budget)
        return dataclasses.replace(workload, estimate_seconds=seconds)

    def _judge(self, budget: int) -> None:
        tally = self._tally
        if self._has_warned or self._judged == (tally.pairs, budget):
            return
        self._judged = tally.pairs, budget
        if is_too_small(tally, budget):
            self._has_warned = True
            warn(
                f"the budget is too small for these bounds: they take {pairs_taken(tally)}, and it "
                f"allows {budget:,}. {within_reach(tally, budget)}"
            )

    def _budget(self, played_any: bool) -> int:
        """The most pairs that there can be: `max_pairs`, or what the time allows at this rate."""
        tally, now = self._tally, monotonic()
        if self._deadline is None or not played_any:
            return tally.settings.max_pairs
        # The rate counts from the first pairs, which starting the bots makes slow.
        began, before = self._first_pairs = self._first_pairs or (now, tally.played)
        if tally.played == before or now - began < 0.1 * (self._deadline - began):
            return tally.settings.max_pairs
        still_to_come = (tally.played - before) / (now - began) * max(0, self._deadline - now)
        return min(tally.settings.max_pairs, tally.played + round(still_to_come))
