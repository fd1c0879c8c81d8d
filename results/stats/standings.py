"""A run's standings, as data. The fields here are the keys of `--format json`."""

from collections.abc import Sequence
from typing import get_args

from msgspec import Struct

from twentynine.protocol.faults import FaultKind
from twentynine.results.stats.bot_stats import BotStats
from twentynine.results.stats.gate_tally import stored_gate
from twentynine.results.stats.rows import Standing, standing_rows
from twentynine.results.stats.sprt import rounded
from twentynine.results.stats.stages import StageStandings, pairs_left, stage_standings, widened
from twentynine.results.store.models import Entrant, Pairing
from twentynine.results.store.reader import Store
from twentynine.results.store.stages import StoredContest


class Lead(Struct, frozen=True):
    """The first entrant's Elo less the second's, with its 95% interval; null where unbounded."""

    name: str
    over: str
    elo: float
    low: float | None
    high: float | None


def lead_of(rows: Sequence[Standing]) -> Lead | None:
    """The lead, if there are just two entrants and they have met. They come best first."""
    if len(rows) != 2:
        return None
    first, second = rows
    if (elo := _gap(first.elo, second.elo)) is None:
        return None
    # Each rating's error mirrors the other's, or one is the anchor, so the margins add up.
    return Lead(
        first.name, second.name, elo, _gap(first.low, second.high), _gap(first.high, second.low)
    )


def _gap(upper: float | None, lower: float | None) -> float | None:
    return None if upper is None or lower is None else rounded(upper - lower, 2)


class BotSummary(Struct, frozen=True):
    """One bot's row in the standings: a summary of its BotStats, from mixed teams too."""

    name: str
    version: str
    deals: int
    contracts_won: int
    contracts_made: int
    contracts_failed: int
    mean_bid: float | None
    doubles: int
    doubles_won: int
    redoubles: int
    think_mean_ms: float | None
    think_p99_ms: float | None
    think_max_ms: float | None
    faults: int
    faults_by_kind: dict[str, int]


class Excluded(Struct, frozen=True):
    """Someone who was left out: disqualified, broken, or unable to build or start."""

    name: str
    reason: str


class Standings(Struct, frozen=True):
    """A run's standings: a row for each entrant, best first, and a row for each bot."""

    name: str
    matches_played: int
    matches_planned: int
    anchor: str | None
    """The entrant whose rating is fixed, once it has played."""
    history: bool
    standings: list[Standing]
    bots: list[BotSummary]
    stages: list[StageStandings] = []
    winner: str | None = None
    """Who won the last of the `stages`, once it has ended."""
    lead: Lead | None = None
    excluded: list[Excluded] = []
    excluded_anchor: str | None = None
    """The entrant whose rating was to be fixed, if it is among the `excluded`."""


def standings(
    store: Store, history: bool = False, stats: dict[tuple[str, str], BotStats] | None = None
) -> Standings:
    """Rate a store's entrants. With `history`, retired versions and removed bots are rated too.

    A caller that has read the store's `bot_stats` may pass them as `stats`, to save the time.
    """
    info = store.info()
    entrants = {e.key: e for e in sorted(store.entrants(history), key=lambda e: e.name)}
    pairings = store.pairings(history)
    if info.tuning and pairings and not history:  # the bot at its start may not be confirmed
        entrants = {k: e for k, e in entrants.items() if any(e in p.sides for p in pairings)}
    anchor = None
    if info.anchor:
        named = [e for e in entrants.values() if e.name == info.anchor[0]]
        if named:
            anchor = (sorted(named, key=lambda e: e.current)[-1].key, info.anchor[1])
    rows = standing_rows(entrants, pairings, store.faults(history), anchor)
    contest = store.contest()
    stages = stage_standings(store, contest, anchor)
    rows = widened(rows, {row.name: s.selection_bias for s in stages for row in s.standings})
    played = sum(p.matches_each * sum(p.counts) for p in pairings)
    has_anchor = anchor and any(row.group for row in rows if (row.name, row.version) == anchor[0])
    return Standings(
        name=info.name,
        matches_played=played,
        matches_planned=played + matches_left(store, pairings, contest),
        anchor=anchor[0][0] if anchor and has_anchor else None,
        history=history,
        lead=lead_of(rows),
        standings=rows,
        bots=_bots(
            [entrants[row.name, row.version] for row in rows], stats or store.bot_stats(history)
        ),
        stages=stages,
        winner=contest.winner,
        excluded=[Excluded(each.name, each.reason) for each in info.excluded],
        excluded_anchor=next((each.name for each in info.excluded if each.was_anchor), None),
    )


def matches_left(store: Store, pairings: list[Pairing], contest: StoredContest) -> int:
    """What is still to play. A retired version's plan will never be finished, nor an old draw's."""
    if contest.stages:
        return 2 * pairs_left(store, contest)
    if (gate := stored_gate(store)) and gate.stop:
        return 0
    wanted = [p for p in pairings if p.first.current and p.second.current]
    if store.info().config.get("opponents") and (draws := store.draws("")):
        drawn = set(draws[0].pairings)
        wanted = [p for p in wanted if (p.first.name, p.second.name) in drawn]
    return sum(p.matches_each * max(0, p.planned - sum(p.counts)) for p in wanted)


def _bots(entrants: list[Entrant], totals: dict[tuple[str, str], BotStats]) -> list[BotSummary]:
    alone_first = sorted(entrants, key=lambda entrant: entrant.name != entrant.bots[0].name)
    keys = dict.fromkeys((bot.name, bot.version) for each in alone_first for bot in each.bots)
    return [_bot(*key, totals.get(key, BotStats())) for key in keys]


def _bot(name: str, version: str, stats: BotStats) -> BotSummary:
    return BotSummary(
        name=name,
        version=version,
        deals=stats.deals,
        contracts_won=sum(stats.contracts.values()),
        contracts_made=sum(stats.made.values()),
        contracts_failed=sum(stats.failed.values()),
        mean_bid=rounded(stats.mean_bid, 2),
        doubles=stats.doubles,
        doubles_won=stats.doubles_won,
        redoubles=stats.redoubles,
        think_mean_ms=_millis(stats.think_mean_us),
        think_p99_ms=_millis(stats.think_quantile_us(0.99)),
        think_max_ms=_millis(stats.think_max_us if stats.decisions else None),
        faults=sum(stats.faults.values()),
        faults_by_kind=dict.fromkeys(get_args(FaultKind), 0) | stats.faults,
    )


def _millis(micros: float | None) -> float | None:
    return None if micros is None else round(micros / 1000, 3)
