"""The referee of one match."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Raw

from twentynine.game.deal import Deal
from twentynine.game.match import Match
from twentynine.game.rules import Rules
from twentynine.game.shuffle import SEED_MASK, request_seeds, shuffled_hands
from twentynine.protocol.faults import FAULTS_TO_FORFEIT, BotFault, OnFault
from twentynine.protocol.messages import DealEnd, MatchEnd
from twentynine.protocol.seat import Seat
from twentynine.protocol.wire import pre_encoded
from twentynine.results.records import DealRecord, Fault


@lru_cache(maxsize=128)
def _drawn(key: bytes, deal: int) -> tuple[list[list[str]], Sequence[int]]:
    """Kept for the second match of the pair."""
    return shuffled_hands(key, deal), request_seeds(key, deal)


class Referee:
    """Plays the match that `key` deals. Afterwards `match`, `deals` and `faults` tell of it."""

    def __init__(self, rules: Rules, key: bytes, seats: Sequence[Seat], on_fault: OnFault) -> None:
        self.match = Match(rules)
        self.deals: list[DealRecord] = []
        self.faults: list[Fault] = []
        self._key = key
        self._seats = seats
        self._on_fault = on_fault
        only_sent = all(getattr(seat, "only_sends_views", False) for seat in seats)
        self._seal = pre_encoded if only_sent else None
        self._full_time = [seat.limits.time(0) for seat in seats]

    def play(self) -> None:
        match, seats = self.match, self._seats
        while not match.end:
            number = match.deals_played + 1
            hands, seeds = _drawn(self._key, number)
            deal = match.next_deal(hands, self._seal)
            record = DealRecord(deal.dealer, hands, deal.actions, None)
            self.deals.append(record)
            if number > 1 or all(self._start(seat, 0) for seat in range(4)):
                self._play_deal(deal, record, seeds)
            if result := deal.result:
                record.result = result
                for seat, view in zip(seats, deal.live_views, strict=True):
                    seat.tell(DealEnd(view, result))
                match.add(result)
        for seat in seats:
            seat.tell(MatchEnd(match.score, match.winner))

    def _play_deal(self, deal: Deal, record: DealRecord, seeds: Sequence[int]) -> None:
        seats, views, think = self._seats, deal.live_views, record.think_us
        times = self._full_time[:]
        spent = [0, 0, 0, 0]
        next_seed = [0, 1, 2, 3]
        while legal := deal.legal:
            if len(legal) == 1:
                think.append(None)
                deal.apply(legal[0])
                continue
            seat = deal.turn
            seed = seeds[next_seed[seat]] & SEED_MASK
            next_seed[seat] += 4
            time = times[seat]
            try:
                action, took, info = seats[seat].ask(deal.phase, legal, seed, time, views[seat])
            except BotFault as fault:
                if not self._substitutes(seat, len(think), fault):
                    return
                think.append(None)
                deal.apply(legal[0])
                continue
            if info:
                record.info.append((len(think), Raw(info)))
            if time.deal_ms is not None:
                spent[seat] += took
                times[seat] = seats[seat].limits.time(spent[seat])
            think.append(took)
            deal.apply(action)

    def _start(self, seat: int, turn: int) -> bool:
        """A bot that won't start forfeits under every policy: there is nobody to play for."""
        try:
            self._seats[seat].start()
        except BotFault as fault:
            self._book(seat, turn, fault)
            self.match.forfeit(seat)
            return False
        return True

    def _substitutes(self, seat: int, turn: int, fault: BotFault) -> bool:
        """Book the fault, and say whether the match goes on."""
        self._book(seat, turn, fault)
        own_faults = sum(booked.seat == seat for booked in self.faults)
        if self._on_fault == "substitute" and own_faults < FAULTS_TO_FORFEIT:
            return self._start(seat, turn)
        self.match.forfeit(seat)
        return False

    def _book(self, seat: int, turn: int, fault: BotFault) -> None:
        deal = len(self.deals)
        self.faults.append(Fault(seat, deal, fault.kind, fault.detail, turn, fault.evidence))
