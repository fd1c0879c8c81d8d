"""What a run tells its caller as it goes. These are public, so no field may be removed."""

from dataclasses import dataclass, field
from time import monotonic
from typing import TYPE_CHECKING, Literal

from twentynine.protocol.notes import Note
from twentynine.tournaments.run.plan import Plan
from twentynine.tournaments.workers.dispatch import TICK_SECONDS

if TYPE_CHECKING:
    from twentynine.tournaments.run.runner import Runner

Step = Literal["copying", "building", "greeting"]
MANY_BOTS = 20
"""A step with this many is shown by its count, and not bot by bot."""


@dataclass(frozen=True)
class BotProgress:
    """How many bots have been through a step before play."""

    step: Step
    done: int
    total: int


@dataclass(frozen=True)
class Workload:
    """What is about to be played. It comes once the bots have been built and greeted.

    In a run of stages it comes again for each round that has something to play.
    """

    plan: Plan = field(repr=False)
    entrants: int
    pairings: int
    matches: int
    """In all pairings together, stored or not."""
    matches_left: int
    workers: int
    bytes_per_worker: int
    estimate_seconds: float | None = None
    """Given by a dry run that has something to play. It covers `matches_ahead` too."""
    round: str = ""
    """In a run of stages, the round that the fields above are for, such as "finals, final"."""
    matches_before: int = 0
    """In earlier rounds, all of them stored."""
    matches_ahead: int = 0
    """In later rounds, tie-breaks aside."""


@dataclass(frozen=True)
class Progress:
    """How many of the planned matches are stored. It comes about ten times a second."""

    stored: int
    planned: int
    played: int
    """Those of `stored` that this call played."""
    starting_share: float | None = field(default=None, compare=False)
    """Of the workers' time on those, the share that went on starting and ending bots."""


@dataclass(frozen=True)
class GateProgress:
    """Where a gate's test stands. It follows each `Progress`. The fields are as in the JSON."""

    pairs: int
    pairs_left_out: int
    max_pairs: int
    llr: float
    llr_lower: float
    llr_upper: float
    elo: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class TuningProgress:
    """What a tuning is playing, and its best values so far. It follows each `Progress`."""

    stage: Literal["probe", "search", "confirmation"]
    options: dict[str, int | float]


Event = Note | BotProgress | Workload | Progress | GateProgress | TuningProgress


class Meter:
    """Reports a step's start and end, and at most once a tick between them."""

    def __init__(self, runner: "Runner", step: Step, total: int) -> None:
        self._runner = runner
        self._step = step
        self._total = total
        self._done = 0
        self._reported: float | None = None

    def count(self, more: int = 0) -> None:
        """So many more bots are done. Raises Stopped if the caller has been interrupted."""
        self._done += more
        is_due = self._reported is None or monotonic() - self._reported >= TICK_SECONDS
        if self._total and (is_due or (more and self._done == self._total)):
            self._reported = monotonic()
            self._runner.report(BotProgress(self._step, self._done, self._total))
        self._runner.check_stop()
