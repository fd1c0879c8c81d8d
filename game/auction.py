"""The auction, `ascending` or `hold`: whose turn it is, and what may be bid."""

from functools import cache

from msgspec import Struct

from twentynine.game.rules import Rules
from twentynine.game.view import Call


class Auction(Struct, gc=False):
    """One deal's auction, a call at a time.

    `turn` is None once it has ended, `bidder` is None until someone bids, and `out` has the seats
    that have passed.
    """

    rules: Rules
    dealer: int
    turn: int | None
    # Under `hold`: the last seat to enter, and the seat that it bids against, which may match.
    newcomer: int
    earlier: int | None = None
    calls: list[Call] = []
    out: tuple[int, ...] = ()
    bidder: int | None = None
    bid: int = 0

    def legal(self) -> tuple[str, ...]:
        """The calls open to seat `turn`: a pass, then the bids from the lowest up."""
        rules = self.rules
        if self.bidder is not None:
            may_match = self.turn == self.earlier
            return _pass_or_bid(self.bid if may_match else self.bid + 1, rules.max_bid)
        if self.turn == self.dealer and rules.all_pass == "dealer_bids":
            return (str(rules.min_bid),)
        return _pass_or_bid(rules.min_bid, rules.max_bid)

    def call(self, seat: int, action: str) -> None:
        """Take this seat's pass or bid, which must be legal, and move `turn` on."""
        if action == "pass":
            self.calls.append(Call(seat, None))
            self.out += (seat,)
        else:
            self.bidder, self.bid = seat, int(action)
            self.calls.append(Call(seat, self.bid))
        if len(self.out) == (4 if self.bidder is None else 3):
            self.turn = None
        elif self.rules.auction == "ascending":
            self.turn = self._next_in_round(seat)
        else:
            self.turn = self._next_in_duel(seat)

    def _next_in_round(self, seat: int) -> int:
        """The next seat in an `ascending` auction, which goes round the table."""
        seat = (seat + 1) % 4
        while seat in self.out:
            seat = (seat + 1) % 4
        return seat

    def _next_in_duel(self, seat: int) -> int:
        """The next seat in a `hold` auction, where two seats bid until one of them passes."""
        if self.earlier is not None and seat not in self.out:
            return self.earlier if seat == self.newcomer else self.newcomer
        self.earlier = self.bidder
        self.newcomer = (self.newcomer + 1) % 4
        return self.newcomer


@cache
def _pass_or_bid(lowest: int, highest: int) -> tuple[str, ...]:
    return ("pass", *map(str, range(lowest, highest + 1)))
