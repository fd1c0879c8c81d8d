"""A bot's statistics: its contracts, calls, think times and faults, added up over matches."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import TypeVar

from msgspec import Struct

from twentynine.results.records.model import Fault, MatchColumns

_Key = TypeVar("_Key")
_CALLS = frozenset({"single_hand", "double", "redouble", "marriage"})


class BotStats(Struct):
    """Counts of what one bot did.

    A contract is an auction won. One that is cancelled, forfeited or overtaken by a single hand is
    neither made nor failed.
    """

    deals: int = 0
    contracts: dict[int, int] = {}
    """The number of contracts at each bid. `made` and `failed` are by bid too."""
    made: dict[int, int] = {}
    failed: dict[int, int] = {}
    doubles: int = 0
    doubles_won: int = 0
    redoubles: int = 0
    marriages: int = 0
    single_hands: int = 0
    single_hands_made: int = 0
    think_total_us: int = 0
    think_max_us: int = 0
    think_counts: dict[int, int] = {}
    """How many decisions took each time. Microseconds are rounded down to 6 bits, within 3.2%."""
    faults: dict[str, int] = {}
    """The number of faults of each kind."""

    def add(self, other: "BotStats") -> None:
        """Add the counts of other matches to these."""
        for name in self.__struct_fields__:
            own, more = getattr(self, name), getattr(other, name)
            if isinstance(own, dict):
                _add_counts(own, more)
            else:
                setattr(self, name, max(own, more) if name == "think_max_us" else own + more)

    @property
    def decisions(self) -> int:
        return sum(self.think_counts.values())

    @property
    def mean_bid(self) -> float | None:
        won = sum(self.contracts.values())
        return sum(bid * count for bid, count in self.contracts.items()) / won if won else None

    @property
    def think_mean_us(self) -> float | None:
        return self.think_total_us / self.decisions if self.think_counts else None

    def think_quantile_us(self, share: float) -> int | None:
        """The time within which this share of its decisions was made, or None if it made none."""
        wanted = share * self.decisions
        for micros in sorted(self.think_counts):
            wanted -= self.think_counts[micros]
            if wanted <= 0:
                return micros
        return None


def tally(seats: Sequence[BotStats], columns: MatchColumns, faults: Iterable[Fault]) -> None:
    """Add a match to the statistics of the bot in each seat. Partners may share one object."""
    actors = bytearray(columns.seats)
    for stats in {id(stats): stats for stats in seats}.values():
        stats.deals += len(columns.dealers)
        own_turns = actors.translate(bytes(seat is stats for seat in seats).ljust(256))
        _tally_times(stats, Counter(compress(columns.think_us, own_turns)))
    for result, (start, end) in zip(columns.results, columns.spans(), strict=True):
        outcome = result.outcome if result else None
        tally_calls(seats, actors[start:end], columns.actions[start:end], outcome)
    for fault in faults:
        _add_counts(seats[fault.seat].faults, {str(fault.kind): 1})


def _tally_times(stats: BotStats, times: Counter[int | None]) -> None:
    counts = stats.think_counts
    for micros, count in times.items():
        if micros is not None:
            stats.think_total_us += micros * count
            stats.think_max_us = max(stats.think_max_us, micros)
            spare = max(0, micros.bit_length() - 6)
            step = micros >> spare << spare
            counts[step] = counts.get(step, 0) + count


def tally_calls(
    seats: Sequence[BotStats], actors: Sequence[int], actions: list[str], outcome: str | None
) -> None:
    """Count one deal's contract and calls. `actors` has the seat behind each action.

    A forfeited deal has no `outcome`. Its auction counts if three seats had passed.
    """
    last_bid, passes = None, 0
    for place, action in enumerate(actions):
        if action == "pass":
            passes += 1
        elif action.isdigit():
            last_bid = place
        else:
            break
    if last_bid is None or passes < 3:
        return
    bidder, bid = seats[actors[last_bid]], int(actions[last_bid])
    bidder.contracts[bid] = bidder.contracts.get(bid, 0) + 1
    said_by = {call: actors[actions.index(call)] for call in _CALLS.intersection(actions)}
    if "single_hand" in said_by:
        caller = seats[said_by["single_hand"]]
        caller.single_hands += 1
        caller.single_hands_made += outcome == "made"
    elif outcome in ("made", "failed"):
        counts = bidder.made if outcome == "made" else bidder.failed
        counts[bid] = counts.get(bid, 0) + 1
    if "double" in said_by:
        doubler = seats[said_by["double"]]
        doubler.doubles += 1
        doubler.doubles_won += outcome == "failed" and "single_hand" not in said_by
    if "redouble" in said_by:
        seats[said_by["redouble"]].redoubles += 1
    if "marriage" in said_by:
        seats[said_by["marriage"]].marriages += 1


def _add_counts(counts: dict[_Key, int], more: Mapping[_Key, int]) -> None:
    for key, count in more.items():
        counts[key] = counts.get(key, 0) + count
