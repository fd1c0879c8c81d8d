"""What a format is: the part of a run that says who meets whom, and when to stop.

A format knows names and results, and nothing of workers, processes or the store. On a resumed run
it starts afresh and is shown the stored results again, so it needs to save nothing. One that has
more to tell than its results, such as who advanced, writes that in a `Notebook`.
"""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple, Protocol

from twentynine.results.store.models import PairSummary, Variant
from twentynine.results.store.stages import Draw, StoredContest


class Round(NamedTuple):
    """The pairs to play next: so many more for each of these pairings.

    Under the config's `scoring: duplicate` each is a trial, to be valued by a `TrialScorer`.
    """

    pairings: Sequence[tuple[str, str]]
    pairs: int
    played_whole: bool = False
    """No result can end the round early, so pairs are stored as they finish, and shown at its end.

    Otherwise a pair is stored once it has been shown, so the run ends exactly where the format did.
    """
    variants: Sequence[Variant] = ()
    """Further entrants that its pairings may name. A name must keep its options through the run."""
    title: str = ""
    """The round's title, in a run of stages."""
    pairs_ahead: int = 0
    """The pairs that later rounds are known to have."""


class PairResult(NamedTuple):
    """A finished pair. `points` is by entrant: 1 for each match won, and ½ for each drawn.

    A trial's shadow wins no points.
    """

    points: dict[str, float]
    summary: PairSummary


class Format(Protocol):
    """`play` asks for rounds and shows it their results, until it is done."""

    def next_round(self, entrants: Sequence[str]) -> Round:
        """What to play next. `entrants` are those that could start, in order of name."""

    def see(self, result: PairResult) -> None:
        """Take in a result. They come in a fixed order: each pairing's first pair, and so on."""

    def is_done(self) -> bool:
        """Whether the format needs no more results."""


Rounds = Generator[Round, list[PairResult], None]
"""Yields rounds that are played whole, and is sent each one's results."""


class GeneratedFormat:
    """A format that is written as a generator. `start` makes that from the entrants."""

    def __init__(self, start: Callable[[Sequence[str]], Rounds]) -> None:
        self._start = start
        self._rounds: Rounds | None = None
        self._round: Round | None = None
        self._results: list[PairResult] = []

    def next_round(self, entrants: Sequence[str]) -> Round:
        if self._rounds is None:
            self._rounds = self._start(entrants)
            self._round = next(self._rounds, None)
        return self._round or Round([], 0)

    def see(self, result: PairResult) -> None:
        assert self._rounds and self._round
        self._results.append(result)
        if len(self._results) == len(self._round.pairings) * self._round.pairs:
            results, self._results = self._results, []
            try:
                self._round = self._rounds.send(results)
            except StopIteration:
                self._round = None

    def is_done(self) -> bool:
        return self._rounds is not None and self._round is None


class Notebook(Protocol):
    """Where a format keeps its draws, for the next run, and its stages, for the standings."""

    def draws(self, stage: str) -> list[Draw]: ...

    def keep_draw(self, draw: Draw) -> None: ...

    def keep_contest(self, contest: StoredContest) -> None: ...
