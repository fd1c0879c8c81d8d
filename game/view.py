"""What one seat knows of a deal. Fields stand in the order of the wire."""

from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

Phase = Literal["bid", "trump", "double", "redouble", "single_hand", "play", "marriage"]
Cancellation = Literal["all_passed", "lone_seventh", "no_defender_trump", "unrevealed"]


class Call(Struct, frozen=True, gc=False):
    """One turn of the auction; a bid of None is a pass."""

    seat: int
    bid: int | None


class Reveal(Struct, frozen=True, gc=False):
    """Who asked for trump, and in which trick, counted from 0."""

    seat: int
    trick: int


class OpenTrick(Struct, gc=False):
    """The trick in progress: `seats[i]` played `cards[i]`."""

    leader: int
    seats: tuple[int, ...]
    cards: list[str]


class Trick(Struct, frozen=True, gc=False):
    """A finished trick: `seats[i]` played `cards[i]`."""

    leader: int
    seats: tuple[int, ...]
    cards: list[str]
    winner: int


class View(Struct, gc=False):
    """All that a seat needs to play. Team 0 is seats 0 and 2; team 1 is seats 1 and 3."""

    seat: int
    deal: int
    dealer: int
    score: tuple[int, int]
    hand: list[str]
    auction: list[Call]
    bidder: int | None
    bid: int | None
    target: int | None
    seventh: bool
    trump: str | None
    trump_card: str | None
    reveal: Reveal | None
    double: int | None
    redouble: int | None
    stake: int
    single_hand: int | None
    marriage: int | None
    tricks: list[Trick]
    trick: OpenTrick | None
    points: list[int]

    @property
    def declarer(self) -> int | None:
        """The seat whose team's score is at stake: a single hand's caller, or else the bidder."""
        return self.bidder if self.single_hand is None else self.single_hand


class Result(Struct, frozen=True, gc=False):
    """How a deal ended: each team's card points, and what its score gains."""

    outcome: Literal["made", "failed", "cancelled"]
    reason: Cancellation | None
    points: tuple[int, int]
    change: tuple[int, int]


def copy_view(view: View) -> View:
    """A copy that shares no list with the original, so it can be kept or changed."""
    copy, trick = replace(view), view.trick
    copy.hand, copy.auction, copy.points = view.hand[:], view.auction[:], view.points[:]
    copy.tricks = tricks = []
    for done in view.tricks:
        tricks.append(Trick(done.leader, done.seats, done.cards[:], done.winner))
    copy.trick = trick and OpenTrick(trick.leader, trick.seats, trick.cards[:])
    return copy


Part = Literal["auction", "calls", "attack", "defence"]
"""The four parts of a player's game, by which two bots are compared."""
PARTS: tuple[Part, ...] = get_args(Part)


def part_of(phase: Phase, view: View) -> Part:
    """The part that a turn belongs to. The reveal and the marriage are play."""
    if phase in ("bid", "trump"):
        return "auction"
    if phase in ("double", "redouble", "single_hand"):
        return "calls"
    assert view.declarer is not None
    return "attack" if view.declarer % 2 == view.seat % 2 else "defence"
