"""Walking a stored match through the rules again, a turn at a time."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise, repeat

from msgspec import Struct

from twentynine.game.deal import Deal
from twentynine.game.match import Match, ShadowMatch
from twentynine.game.view import Phase, View
from twentynine.results.records.model import DealRecord, Fault, MatchRecord, ShadowRecord


class StoredTurn(Struct, frozen=True, gc=False):
    """One action of a deal. `think_us` is None where no bot answered, and `info` is JSON."""

    place: int
    """Its place in the deal's `actions`, from 0."""
    seat: int
    phase: Phase
    legal: tuple[str, ...]
    action: str
    think_us: int | None
    info: bytes | None
    substituted: bool
    """Whether the seat faulted, and the referee played the first legal action for it."""

    @property
    def forced(self) -> bool:
        """Whether this was the only legal action, for which no request is sent."""
        return len(self.legal) == 1

    @property
    def chosen(self) -> bool:
        """Whether this was the bot's own decision."""
        return len(self.legal) > 1 and not self.substituted


class WalkedDeal:
    """A deal of a match. `state` starts before the first call, and `turns` moves it on."""

    def __init__(self, number: int, state: Deal, record: DealRecord, faults: list[Fault]) -> None:
        self.number = number
        self.state = state
        self.record = record
        self.faults = faults
        """This deal's faults. One that forfeits comes after the last turn, and leaves no result."""

    def turns(self) -> Iterator[StoredTurn]:
        """The turns still to come. As each is yielded, `state` stands just before its action."""
        state, record = self.state, self.record
        info = dict(record.info)
        faulted = {(fault.turn, fault.seat) for fault in self.faults}
        steps = enumerate(zip(record.actions, chain(record.think_us, repeat(None)), strict=False))
        for place, ((seat, action), took) in islice(steps, len(state.actions), None):
            said = bytes(info[place]) if place in info else None
            substituted = (place, seat) in faulted if faulted else False
            yield StoredTurn(place, seat, state.phase, state.legal, action, took, said, substituted)
            state.apply(action)

    def turns_made(self) -> Iterator[StoredTurn]:
        """The same turns, but as each is yielded, `state` stands just after its action."""
        return (turn for turn, _ in pairwise(chain(self.turns(), [None])) if turn)


def walk_deals(record: MatchRecord) -> Iterator[WalkedDeal]:
    """Each deal in order. A deal that isn't wanted can be left unwalked, at no cost."""
    match = Match(record.rules)
    if isinstance(record, ShadowRecord):
        match = ShadowMatch(record.rules, record.real_changes, len(record.deals), record.winner)
    for number, written in enumerate(record.deals, 1):
        faults = [fault for fault in record.faults if fault.deal == number]
        yield WalkedDeal(number, match.next_deal(written.hands), written, faults)
        if written.result:
            match.add(written.result)


def trick_number(view: View) -> int | None:
    """The number of the trick that is being played, from 1, or None before play."""
    return len(view.tricks) + 1 if view.trick else None
