"""The record format, version 1. Keys may be added, but never renamed, retyped or removed.

`MatchColumns` holds the same deals while they are played and stored.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Annotated, Any

from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from twentynine.game.match import End
from twentynine.game.rules import Rules
from twentynine.game.view import Result
from twentynine.protocol.faults import Evidence, FaultKind

FORMAT = 1

SeatNumber = Annotated[int, Meta(ge=0, le=3)]
InContest = str | UnsetType | None
"""A key that only a contest's matches have."""


class Fault(Struct, frozen=True):
    """A bot's fault in a match.

    `turn` is the place in the deal's `actions` that the reply would have had.
    """

    seat: SeatNumber
    deal: int
    kind: FaultKind
    detail: str
    turn: int | None = None
    evidence: Evidence = Evidence()


class DealRecord(Struct, omit_defaults=True):
    """One deal of a match: its cards, every action, and its result.

    `result` is null for a deal that a forfeit cut short. `think_us` has the microseconds behind
    each action, or null where no bot answered: a forced turn or a substitute. `info` pairs a place
    in `actions` with what the bot sent there.
    """

    dealer: SeatNumber
    hands: list[list[str]]
    actions: list[tuple[SeatNumber, str]]
    result: Result | None
    think_us: list[int | None] = []
    info: list[tuple[int, Raw]] = []


class MatchRecord(Struct):
    """One match, in full.

    `teams` names the entrants, `seats` names the bot in each seat, and `versions` has the version
    for each of those names. `stage` and `round` say where in a contest it counts.
    """

    format: int
    match: int
    pair: int
    rules: Rules
    teams: tuple[str, str]
    seats: tuple[str, str, str, str]
    versions: dict[str, str]
    deals: list[DealRecord]
    score: tuple[int, int]
    winner: int | None
    end: End
    faults: list[Fault]
    stage: InContest = UNSET
    round: InContest = UNSET


class ShadowRecord(MatchRecord, kw_only=True):
    """A trial's shadow table, for replays. It is no match, and is never exported.

    `real` is the number of the real match, and `real_changes` what its deals added to the score.
    """

    real: int
    real_changes: tuple[tuple[int, int], ...]


class LoneDeal(Struct):
    """A deal by itself, as `deals` writes it and `verify` reads it.

    `rules` is written as in a config. `target` is the view's, after the last action.
    """

    rules: str | dict[str, Any]
    dealer: SeatNumber
    hands: list[list[str]]
    actions: list[tuple[SeatNumber, str]]
    result: Result | None
    legal: list[list[str]] | None = None
    target: int | UnsetType | None = UNSET


class MatchColumns(Struct):
    """A match's deals, kept as one list for each kind of value.

    A turn then costs no new object, and the store packs and counts a whole list at once. The first
    five lists have an item for each deal, and the last three for each turn of the match.
    """

    dealers: list[int] = []
    hands: list[Sequence[Sequence[str]]] = []
    starts: list[int] = []
    """The place of each deal's first turn."""
    results: list[Result | None] = []
    info: list[list[tuple[int, bytes]]] = []
    seats: list[int] = []
    actions: list[str] = []
    think_us: list[int | None] = []

    def begin_deal(self, dealer: int, hands: Sequence[Sequence[str]]) -> None:
        self.dealers.append(dealer)
        self.hands.append(hands)
        self.starts.append(len(self.seats))
        self.results.append(None)
        self.info.append([])

    @property
    def turn(self) -> int:
        """The place in its deal that the next action will have."""
        return len(self.seats) - self.starts[-1]

    def spans(self) -> Iterator[tuple[int, int]]:
        """Where each deal's turns start and end."""
        return pairwise([*self.starts, len(self.seats)])

    def played_like(self, other: "MatchColumns") -> bool:
        """Whether the same seats took the same actions in both matches."""
        return (self.starts, self.seats, self.actions) == (other.starts, other.seats, other.actions)

    def deals_unlike(self, other: "MatchColumns") -> tuple[int, ...]:
        """The numbers of the deals, among those that both have, in which any action differs."""
        both = enumerate(zip(self.spans(), other.spans(), strict=False), 1)
        return tuple(
            number
            for number, (own, theirs) in both
            if self.actions[slice(*own)] != other.actions[slice(*theirs)]
        )

    def changes(self) -> tuple[tuple[int, int], ...]:
        """What each finished deal's result adds to the score."""
        return tuple(result.change for result in self.results if result)

    def records(self) -> list[DealRecord]:
        """The deals in the public record format."""
        turns = list(zip(self.seats, self.actions, strict=True))
        return [
            DealRecord(
                self.dealers[deal],
                [*map(list, self.hands[deal])],
                turns[start:end],
                self.results[deal],
                self.think_us[start:end],
                [(turn, Raw(info)) for turn, info in self.info[deal]],
            )
            for deal, (start, end) in enumerate(self.spans())
        ]


def seats_of(name: str | None, seats: Sequence[str], teams: Sequence[str]) -> list[int]:
    """The seats that a bot or a team of this name had in a match. For None, all four."""
    return [seat for seat in range(4) if name in (None, seats[seat], teams[seat % 2])]
