"""The referee of one match."""

from collections.abc import Sequence
from functools import lru_cache

from twentynine.game.deal import Deal
from twentynine.game.hands import Hands
from twentynine.game.match import Match, ShadowMatch
from twentynine.game.rules import Rules
from twentynine.game.shuffle import request_seeds, shuffled_hands
from twentynine.protocol.faults import FAULTS_TO_FORFEIT, BotFault, OnFault
from twentynine.protocol.messages import DealEnd, MatchEnd
from twentynine.protocol.seat import Seat
from twentynine.results.records.model import MatchColumns
from twentynine.results.store.models import StoredFault, When

_BATCH = 8
_Dealt = tuple[Hands, list[Sequence[int]]]


@lru_cache(maxsize=16)
def _deal_batch(key: bytes, first: int) -> list[_Dealt]:
    """The cards and request seeds of several deals, from deal `first` on.

    They are drawn together, since hashing takes twice as long when it comes between other work, and
    are cached for the second match of the pair.
    """
    deals = range(first, first + _BATCH)
    return [(Hands(shuffled_hands(key, deal)), request_seeds(key, deal)) for deal in deals]


def _cards_and_seeds(key: bytes, deal: int) -> _Dealt:
    place = (deal - 1) % _BATCH
    return _deal_batch(key, deal - place)[place]


class Referee:
    """Plays one match among four seats, on the cards that `key` deals.

    After `play`, `match` has the score, `columns` every turn, and `faults` what went wrong.
    With `shadow`, it plays the deals of a finished match again, each from that match's score.
    """

    def __init__(
        self,
        rules: Rules,
        key: bytes,
        seats: Sequence[Seat],
        on_fault: OnFault,
        shadow: ShadowMatch | None = None,
    ) -> None:
        self.match = shadow or Match(rules)
        self.columns = MatchColumns()
        self.faults: list[StoredFault] = []
        self._key = key
        self._seats = seats
        self._on_fault = on_fault
        self._asks = [seat.ask for seat in seats]
        self._full_time = [seat.limits.time(0) for seat in seats]
        self._has_deal_clock = any(time.deal_ms is not None for time in self._full_time)

    def play(self) -> None:
        """Play the match to its end. A bot's fault is dealt with as `on_fault` says."""
        match, seats, columns = self.match, self._seats, self.columns
        while not match.end:
            number = match.deals_played + 1
            hands, seeds = _cards_and_seeds(self._key, number)
            deal = match.next_deal(hands)
            columns.begin_deal(deal.dealer, deal.dealt)
            if number > 1 or all(map(self._start, range(4))):
                self._play_deal(deal, seeds)
            if result := deal.result:
                columns.results[-1] = result
                for view in deal.live_views:
                    seats[view.seat].tell(DealEnd(view, result))
                match.add(result)
        for seat in seats:
            seat.tell(MatchEnd(match.score, match.winner))

    def _play_deal(self, deal: Deal, seeds: list[Sequence[int]]) -> None:
        """Play a deal to its result, or until a seat forfeits."""
        columns, asks, views = self.columns, self._asks, deal.live_views
        has_deal_clock = self._has_deal_clock
        actors, actions, think_us = columns.seats, columns.actions, columns.think_us
        times, spent = self._full_time[:], [0, 0, 0, 0]
        next_seeds = [*map(iter, seeds)]
        took: int | None
        while legal := deal.legal:
            seat = deal.turn
            if len(legal) == 1:
                action, took = legal[0], None
            else:
                try:
                    action, took, info = asks[seat](
                        deal.phase, legal, next(next_seeds[seat]), times[seat], views[seat]
                    )
                except BotFault as fault:
                    if not self._survives_fault(seat, fault):
                        return
                    action, took = legal[0], None
                else:
                    if info is not None:
                        columns.info[-1].append((columns.turn, info))
                    if has_deal_clock:
                        spent[seat] += took
                        times[seat] = self._seats[seat].limits.time(spent[seat])
            actors.append(seat)
            actions.append(action)
            think_us.append(took)
            deal.advance(action)

    def _start(self, seat: int) -> bool:
        """Start a seat, and say whether it is ready. If not, it forfeits under every policy."""
        try:
            self._seats[seat].start()
        except BotFault as fault:
            self._note_fault(seat, fault, "launch" if fault.never_ran else "hello")
            self.match.forfeit(seat)
            return False
        return True

    def _survives_fault(self, seat: int, fault: BotFault) -> bool:
        """Note a fault at a request, and say whether the match goes on with a substitute action."""
        self._note_fault(seat, fault, "request")
        own_faults = sum(noted.seat == seat for noted in self.faults)
        if self._on_fault == "substitute" and own_faults < FAULTS_TO_FORFEIT:
            return self._start(seat)
        self.match.forfeit(seat)
        return False

    def _note_fault(self, seat: int, fault: BotFault, when: When) -> None:
        deal, turn = len(self.columns.dealers), self.columns.turn
        self.faults.append(
            StoredFault(seat, deal, fault.kind, fault.detail, turn, fault.evidence, when)
        )
