"""What `export` writes: a run's records or its bots' decisions, as JSON Lines or Parquet."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple

from msgspec import json

from twentynine.game.rules import Rules
from twentynine.game.view import Phase
from twentynine.protocol.errors import MissingExtra
from twentynine.protocol.notes import inform
from twentynine.results.records.decisions import Decision, decisions
from twentynine.results.records.model import MatchRecord
from twentynine.results.report.privacy import Censor
from twentynine.results.store.listing import check_name, find_matches
from twentynine.results.store.reader import Store
from twentynine.tournaments.workers.jobs import Track, mapped

_DEALS_AT_ONCE = 32
"""Short matches are exported in groups, each with about this many deals."""


class Export(NamedTuple):
    """All of a run's matches, or those of the bot or team `name`, as they are published."""

    store: Store
    censor: Censor
    name: str | None = None
    history: bool = False
    phase: Phase | None = None
    values: bool = False

    def matches(self) -> list[int]:
        """The matches' numbers. A bot that was left out may have none."""
        store, name = self.store, self.name
        if name is None:
            return [each.match for each in store.summaries(self.history)]
        if left_out := [each for each in store.info().excluded if each.name == name]:
            inform(f"{name} was left out: {left_out[0].reason}")
        else:
            check_name(store, name, self.history)
        return [each.match for each in find_matches(store, [name], history=self.history)]

    def records(self, matches: Iterable[int]) -> Iterator[MatchRecord]:
        return (self.censor.record(self.store.record(match), self.name) for match in matches)

    def decisions(self, matches: Iterable[int]) -> Iterator[Decision]:
        name = self.censor.named(self.name)
        for record in self.records(matches):
            found = decisions(record, name, self.phase)
            yield from map(partial(_with_values, record.rules), found) if self.values else found

    def write_lines(self, file: IO[bytes], views: bool, workers: int | None, track: Track) -> None:
        job = partial(_lines, self.decisions if views else self.records)
        self._write(job, file.write, workers, track)

    def write_parquet(self, file: IO[bytes], workers: int | None, track: Track) -> None:
        try:
            from twentynine.tournaments.publish.parquet import ParquetFile, rows_of
        except ImportError as error:
            raise MissingExtra.of("Parquet", f"PyArrow ({error})", "learn") from None
        rules = self.store.info().rules
        with ParquetFile(file, rules, self.values) as parquet:
            self._write(partial(rows_of, self.decisions, rules), parquet.add, workers, track)

    def _write(
        self,
        job: Callable[[list[int]], Any],
        write: Callable[[Any], object],
        workers: int | None,
        track: Track,
    ) -> None:
        matches = self.matches()
        sample = [self.store.summary(match).deals for match in matches[:100]]
        step = max(1, _DEALS_AT_ONCE * len(sample) // (sum(sample) or 1))
        starts = range(0, len(matches), step)
        with mapped(job, (matches[at : at + step] for at in starts), workers) as pieces:
            for at, piece in zip(starts, pieces, strict=True):
                write(piece)
                track(min(at + step, len(matches)), len(matches))


def _with_values(rules: Rules, made: Decision) -> Decision:
    from twentynine.bots import ACTIONS, Turn, advise  # slow to import

    values = advise(Turn(made.phase, made.legal, made.view, rules))
    made.values = [values.get(each) for each in ACTIONS]
    return made


def _lines(values_of: Callable[[list[int]], Iterable[object]], matches: list[int]) -> bytes:
    return b"\n".join([*map(json.encode, values_of(matches)), b""])
