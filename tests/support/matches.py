"""Match records made in process, under any rules."""

from support.big_store import FunctionSeat
from twentynine.results.records.model import MatchColumns, MatchRecord
from twentynine.tournaments.referee import Referee


def lively(turn):
    """Random, but with low bids and few single hands, so that deals reach their last trick."""
    if turn.phase == "bid":
        return turn.legal[turn.seed % 3 == 0]
    if turn.phase == "single_hand":
        return turn.legal[turn.seed % 29 == 0]
    if "reveal" in turn.legal and turn.seed % 2:
        return "reveal"
    return turn.legal[turn.seed // 2 % len(turn.legal)]


def refereed(rules, key, act=lively, on_fault="forfeit"):
    referee = Referee(rules, key, [FunctionSeat(act, rules) for _ in range(4)], on_fault)
    referee.play()
    match = referee.match
    return MatchRecord(
        1, 1, 1, rules, ("ann", "bob"), ("ann", "bob", "ann", "bob"), {"ann": "1", "bob": "2"},
        referee.columns.records(), match.score, match.winner, match.end,
        [fault.public() for fault in referee.faults],
    )  # fmt: skip


def columns_of(deals):
    """As the referee wrote these records down."""
    columns = MatchColumns()
    for deal in deals:
        columns.begin_deal(deal.dealer, deal.hands)
        columns.results[-1] = deal.result
        columns.info[-1] = [(turn, bytes(info)) for turn, info in deal.info]
        columns.seats += [seat for seat, _ in deal.actions]
        columns.actions += [action for _, action in deal.actions]
        columns.think_us += deal.think_us
    return columns
