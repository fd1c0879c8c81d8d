"""Reading a run's store: the one source of every figure."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from msgspec import json
from msgspec.structs import asdict, replace

from twentynine.game.match import End
from twentynine.protocol.errors import InputError, RunError
from twentynine.results.records.model import (
    FORMAT,
    DealRecord,
    MatchColumns,
    MatchRecord,
    ShadowRecord,
)
from twentynine.results.stats.bot_stats import BotStats
from twentynine.results.store.codec import unpack
from twentynine.results.store.migrations import STORE_FORMAT, migrate, stored_format
from twentynine.results.store.models import (
    BotVersion,
    Entrant,
    MatchSummary,
    Pairing,
    PairSummary,
    RunInfo,
    StoredFault,
    StoredVersion,
    seated,
    side_of,
)
from twentynine.results.store.schema import (
    FILE_NAME,
    connect_reader,
    damaged,
    plain_errors,
    temporary_copy,
)
from twentynine.results.store.stages import Draw, StoredContest

_ids = json.Decoder(tuple[int, ...]).decode
_faults = json.Decoder(list[StoredFault]).decode
_shadow = json.Decoder(MatchSummary).decode
_changes = json.Decoder(tuple[tuple[int, int], ...]).decode
_COLUMNS = """match, pairing, pair_index, score0, score1, winner, ending, deals, faults, first_ids,
    half_points, differed"""
_MATCHES = f"SELECT {_COLUMNS} FROM matches CROSS JOIN pairs ON pair = (match + 1) / 2"
_TRIALS = f"""
    SELECT {_COLUMNS}, shadow, changes FROM trials JOIN pairs USING (pair)
    CROSS JOIN matches ON match IN (2 * pair - 1, 2 * pair)"""


class _MatchRow(NamedTuple):
    """A row of `_MATCHES`, or of `_TRIALS`, which has the last two columns too."""

    match: int
    pairing: int
    pair_index: int
    score0: int
    score1: int
    winner: int | None
    ending: End
    deals: int
    faults: str | None
    first_ids: str
    half_points: int
    differed: int
    shadow: str = ""
    changes: str = ""


class Store:
    """A run's store, for reading.

    Its methods leave out retired versions and removed bots, unless they are given `history`.
    They leave out trials' shadow tables too, which come with `pairs`, or when asked for by number.
    """

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._db = connection
        self._seatings: dict[int, Pairing] = {}
        self._decode_info = lru_cache(1)(json.Decoder(RunInfo).decode)  # it grows with the field

    @classmethod
    def open(cls, folder: Path, snapshot: bool = True) -> "Store":
        """The run as it stands now, even while it goes on.

        A `snapshot` makes all that is read agree, but holds up a new run until it is closed. A
        file in an older format is read from a migrated copy, which is always a snapshot.
        """
        path = folder / FILE_NAME
        nothing = InputError(f"no results in {folder}: nothing has been run there yet")
        if not path.is_file():
            raise nothing
        with plain_errors(path):
            connection = connect_reader(path, snapshot)
            try:
                found = stored_format(connection, path)
                if found == 0:
                    raise nothing
                if found < STORE_FORMAT:
                    with closing(connection):
                        connection = temporary_copy(connection)
                    # Without a snapshot, a run may have migrated the file just before the copy.
                    migrate(connection, stored_format(connection, path))
            except BaseException:
                connection.close()
                raise
        return cls(path, connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def info(self) -> RunInfo:
        with plain_errors(self.path):
            for (text,) in self._rows("SELECT info FROM run"):
                return self._decode_info(text)
        raise damaged(self.path, "its settings are missing")

    def has_trials(self) -> bool:
        """Whether the run has duplicate scoring, so that each of its pairs is a trial."""
        return any(
            self._rows("SELECT 1 FROM run WHERE json_extract(info, '$.scoring') = 'duplicate'")
        )

    def entrants(self, history: bool = False) -> list[Entrant]:
        """The entrants, in the order that they first entered."""
        return [e for e in self._entrants_by_id().values() if history or e.current]

    def pairings(self, history: bool = False) -> list[Pairing]:
        try:
            return self._pairings(history)
        except (LookupError, TypeError):
            raise damaged(self.path, "its tables don't agree with one another") from None

    def _pairings(self, history: bool) -> list[Pairing]:
        entrants = self._entrants_by_id()
        planned = dict(self._rows("SELECT pairing, sum(pairs) FROM plan GROUP BY pairing"))
        counts = {pairing: [0] * 5 for pairing in planned}
        draws = dict.fromkeys(planned, 0)
        for pairing, half_points, pairs, drawn in self._rows(
            "SELECT pairing, half_points, count(*), sum(draws) FROM pairs GROUP BY 1, 2"
        ):
            counts[pairing][half_points] = pairs
            draws[pairing] += drawn
        matches_each = 1 if self.has_trials() else 2
        found = []
        for key, first, second in self._rows("SELECT id, first, second FROM pairings ORDER BY id"):
            sides = entrants[first], entrants[second]
            if history or all(side.current for side in sides):
                results = tuple(counts[key]), draws[key]
                found.append(Pairing(key, *sides, planned[key], *results, matches_each))
        return found

    def bot_stats(self, history: bool = False) -> dict[tuple[str, str], BotStats]:
        """Each bot's statistics, by its name and version. What it did in mixed teams counts."""
        versions = {
            p.id: {bot.name: bot.version for bot in seated((p.first, p.second))}
            for p in self.pairings(history)
        }
        decode = json.Decoder(BotStats).decode
        totals: dict[tuple[str, str], BotStats] = {}
        with plain_errors(self.path):
            for pairing, bot, text in self._rows("SELECT pairing, bot, totals FROM figures"):
                if pairing in versions:
                    totals.setdefault((bot, versions[pairing][bot]), BotStats()).add(decode(text))
        return totals

    def faults(self, history: bool = False) -> dict[tuple[str, str], int]:
        """How many faults each entrant's bots made in its matches, by its name and version."""
        booked = {
            (pairing, bot): count
            for pairing, bot, count in self._rows(
                "SELECT pairing, bot, sum(value)"
                " FROM figures, json_each(CAST(totals AS TEXT), '$.faults') GROUP BY 1, 2"
            )
        }
        totals: dict[tuple[str, str], int] = {}
        for pairing in self.pairings(history):
            sides = pairing.first, pairing.second
            names = [{bot.name for bot in side.bots} for side in sides]
            counts = [sum(booked.get((pairing.id, name), 0) for name in own) for own in names]
            if any((pairing.id, name) in booked for name in names[0] & names[1]):
                # A bot that sat on both sides has one total, so only its matches can tell.
                counts = [0, 0]
                for half in (half for pair in self.pairs(pairing.id) for half in pair.matches):
                    for fault in half.faults:
                        counts[side_of(half.match, fault.seat)] += not half.is_shadow
            for side, count in zip(sides, counts, strict=True):
                totals[side.key] = totals.get(side.key, 0) + count
        return totals

    def summaries(self, history: bool = False) -> Iterator[MatchSummary]:
        """The matches without their deals, in order of match number."""
        wanted = {pairing.id for pairing in self.pairings(history)}
        with plain_errors(self.path):
            for row in self._match_rows(f"{_MATCHES} ORDER BY match"):
                if row.pairing in wanted:
                    yield _summary(row)

    def summary(self, match: int) -> MatchSummary:
        """The match with this number, or the shadow table."""
        number = min(max(match, 0), 2**62)
        with plain_errors(self.path):
            for row in self._match_rows(f"{_MATCHES} WHERE match = ?", number):
                return _summary(row)
            if self.has_trials():
                query = "SELECT shadow FROM trials WHERE pair = ?"
                for (text,) in self._rows(query, (number + 1) // 2):
                    return _shadow(text)
        raise InputError(
            f"no match {match} has been played in {self.path.parent}; "
            "`twentynine matches` lists those that have"
        )

    def pairs(self, pairing: int | None = None) -> Iterator[PairSummary]:
        """All pairs, or one pairing's, in order of number. An unfinished run may have gaps."""
        with plain_errors(self.path):
            if self.has_trials():
                query = f"{_TRIALS} WHERE pairing = coalesce(?, pairing) ORDER BY pair"
                yield from map(_trial, self._match_rows(query, pairing))
                return
            query = f"{_MATCHES} WHERE pairing = coalesce(?, pairing) ORDER BY match"
            rows = self._match_rows(query, pairing)
            for odd, even in zip(rows, rows, strict=True):
                yield _pair(odd, even)

    def pair(self, number: int) -> PairSummary:
        """The stored pair or trial with this number."""
        with plain_errors(self.path):
            for row in self._match_rows(f"{_TRIALS} WHERE pair = ?", number):
                return _trial(row)
            query = f"{_MATCHES} WHERE match IN (?, ?) ORDER BY match"
            return _pair(*self._match_rows(query, 2 * number - 1, 2 * number))

    def pairing(self, pairing: int) -> Pairing:
        """The pairing with this id, to look up its entrants. Its counts may be out of date."""
        if pairing not in self._seatings:
            self._seatings = {p.id: p for p in self.pairings(history=True)}
        return self._seatings[pairing]

    def indexes(self, pairing: int) -> Iterator[int]:
        """The indexes of a pairing's stored pairs."""
        query = """
            SELECT pair_index FROM plan CROSS JOIN pairs
                ON pair >= first_pair AND pair < first_pair + plan.pairs
            WHERE plan.pairing = ?"""
        return (index for (index,) in self._rows(query, pairing))

    def versions(self, bot: str) -> list[StoredVersion]:
        """What made up each of a bot's versions, starting with the one that ran last."""
        query = "SELECT record FROM versions WHERE bot = ? ORDER BY rowid DESC"
        with plain_errors(self.path):
            return [json.decode(text, type=StoredVersion) for (text,) in self._rows(query, bot)]

    def contest(self) -> StoredContest:
        """The run's stages, as far as they have got. A plain ladder has none."""
        with plain_errors(self.path):
            for (text,) in self._rows("SELECT stages FROM contest"):
                return json.decode(text, type=StoredContest)
        return StoredContest()

    def draws(self, stage: str) -> list[Draw]:
        """The draws of opponents that were made for a stage, starting with the one in force."""
        query = "SELECT draw FROM draws WHERE stage = ? ORDER BY rowid DESC"
        with plain_errors(self.path):
            return [json.decode(text, type=Draw) for (text,) in self._rows(query, stage)]

    def scores(self) -> Iterator[tuple[int, int, int, int]]:
        """Each pair's pairing, index, `half_points` and number of drawn matches."""
        return self._rows("SELECT pairing, pair_index, half_points, draws FROM pairs")

    def faulted(self) -> Iterator[MatchSummary]:
        """The matches that have a fault, retired versions' too."""
        with plain_errors(self.path):
            yield from map(_summary, self._match_rows(f"{_MATCHES} WHERE faults IS NOT NULL"))

    def records(self, history: bool = False) -> Iterator[MatchRecord]:
        """Every match's record, in order of match number."""
        return self.records_of(self.summaries(history))

    def records_of(self, summaries: Iterable[MatchSummary]) -> Iterator[MatchRecord]:
        """These matches' records, holding one pair in memory at a time."""
        info = self.info()
        pair, halves = 0, []
        for summary in summaries:
            if summary.pair != pair:
                pair, halves = summary.pair, self._deals(summary.pair)
            yield self._record(info, summary, halves)

    def record(self, match: int) -> MatchRecord:
        summary = self.summary(match)
        return self._record(self.info(), summary, self._deals(summary.pair))

    def _record(
        self, info: RunInfo, summary: MatchSummary, halves: list[list[DealRecord]]
    ) -> MatchRecord:
        teams = summary.teams(self.pairing(summary.pairing))
        bots = seated(teams)
        record = MatchRecord(
            format=FORMAT,
            match=summary.match,
            pair=summary.pair,
            rules=info.rules,
            teams=(teams[0].name, teams[1].name),
            seats=(bots[0].name, bots[1].name, bots[2].name, bots[3].name),
            versions=dict([team.key for team in teams] + [(bot.name, bot.version) for bot in bots]),
            deals=halves[1 - summary.match % 2],
            score=summary.score,
            winner=summary.winner,
            end=summary.end,
            faults=[fault.public() for fault in summary.faults],
        )
        if not summary.is_shadow:
            return record
        changes = tuple(deal.result.change for deal in halves[summary.match % 2] if deal.result)
        return ShadowRecord(**asdict(record), real=summary.mirror, real_changes=changes)

    def _deals(self, pair: int) -> list[list[DealRecord]]:
        return [match.records() for match in self.columns(pair)]

    def columns(self, pair: int) -> list[MatchColumns]:
        """The deals of a pair's two matches."""
        for codec, blob in self._rows("SELECT codec, blob FROM deals WHERE pair = ?", pair):
            try:
                return unpack(codec, blob)
            except ValueError as error:
                raise InputError(f"can't read pair {pair} in {self.path}: {error}") from None
        raise damaged(self.path, f"the deals of pair {pair} are missing")

    def _entrants_by_id(self) -> dict[int, Entrant]:
        decode = json.Decoder(tuple[BotVersion, BotVersion]).decode
        with plain_errors(self.path):
            return {
                key: Entrant(name, version, decode(bots), bool(current), since)
                for key, name, version, bots, current, since in self._rows(
                    "SELECT id, name, version, bots, current, since FROM entrants ORDER BY id"
                )
            }

    def _match_rows(self, query: str, *values: object) -> Iterator[_MatchRow]:
        return (_MatchRow(*row) for row in self._rows(query, *values))

    def _rows(self, query: str, *values: object) -> Iterator[Any]:
        with plain_errors(self.path):
            # Not `yield from`, which would close the cursor, maybe after the connection.
            for row in self._db.execute(query, values):  # noqa: UP028
                yield row


def is_blank(folder: Path) -> bool:
    """Whether a folder's store was made, but no run began in it."""
    path = folder / FILE_NAME
    with (
        suppress(InputError, RunError),
        plain_errors(path),
        closing(connect_reader(path, snapshot=False)) as connection,
    ):
        return stored_format(connection, path) == 0
    return False


def _summary(row: _MatchRow) -> MatchSummary:
    return MatchSummary(
        match=row.match,
        pairing=row.pairing,
        index=row.pair_index,
        score=(row.score0, row.score1),
        winner=row.winner,
        end=row.ending,
        deals=row.deals,
        faults=_faults(row.faults) if row.faults else [],
        first_ids=_ids(row.first_ids),
    )


def _pair(odd: _MatchRow, even: _MatchRow) -> PairSummary:
    return _pair_of(odd, (_summary(odd), _summary(even)))


def _trial(row: _MatchRow) -> PairSummary:
    real, shadow = replace(_summary(row), changes=_changes(row.changes)), _shadow(row.shadow)
    return _pair_of(row, (real, shadow) if real.match % 2 else (shadow, real))


def _pair_of(row: _MatchRow, matches: tuple[MatchSummary, MatchSummary]) -> PairSummary:
    number = matches[0].pair
    return PairSummary(
        number, row.pairing, row.pair_index, row.half_points, bool(row.differed), matches
    )
