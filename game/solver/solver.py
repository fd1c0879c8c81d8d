"""How a deal ends when all four seats see every card and play perfectly. Needs Numba."""

import threading
from typing import Literal

import numpy as np

from twentynine.game.cards import ORDER, POINTS, SUITS
from twentynine.game.deal import Deal
from twentynine.game.rules import Rules
from twentynine.game.scoring import marriage_holder, married_target
from twentynine.game.solver.rules import NO_TRUMP, NOBODY, POSITION, Position
from twentynine.game.solver.search import new_workspace, solve
from twentynine.game.tricks import winning_place
from twentynine.game.view import Reveal

DealOutcome = Literal["made", "failed", "cancelled"]

_OUTCOMES: dict[int, DealOutcome] = {1: "made", 0: "cancelled", -1: "failed"}


class _Memory(threading.local):
    """Each thread's workspace, and the contract and hands from which its positions follow."""

    def __init__(self) -> None:
        self.workspace = new_workspace()
        self.contract: object = None
        self.hands: list[set[str]] = []


_memory = _Memory()


def outcome(deal: Deal) -> DealOutcome:
    """The result under best play by both sides, of a deal that is in play or over.

    The declarer's team likes made best and failed least. The hidden trump is open too, but it has
    no force until someone asks for it.
    """
    if deal.result:
        return deal.result.outcome
    position, view, memory = position_of(deal), deal.live_views[0], _memory
    aside = deal.live_views[view.bidder or 0].trump_card
    contract = view.bidder, view.bid, view.single_hand, deal.trump, aside, deal.rules
    is_new = contract != memory.contract or not all(map(set.issuperset, memory.hands, deal.hands))
    if is_new:
        memory.contract, memory.hands = contract, [set(hand) for hand in deal.hands]
        if aside and not view.reveal:
            memory.hands[view.bidder or 0].add(aside)
    return _OUTCOMES[solve(memory.workspace, position, is_new)]


def set_rules(p: Position, rules: Rules) -> None:
    """Copy the switches that bear on play into a position."""
    p["overtrump"] = rules.asker_must == "overtrump"
    p["barred"] = rules.under_trump == "barred"
    p["marriage"] = ("none", "after_trick", "any_time").index(rules.marriage)
    p["last_point"] = rules.last_trick_point
    p["cancels"] = rules.cancel_unrevealed


def position_of(deal: Deal) -> Position:
    """The deal as the compiled solver takes it. Raises ValueError unless it is in play."""
    view = deal.live_views[0]
    trick, bidder = view.trick, view.bidder
    if trick is None or bidder is None or view.bid is None:
        raise ValueError(f"the solver takes a deal in play, and this one is in phase {deal.phase}")
    aside = None if view.reveal else deal.live_views[bidder].trump_card
    p: Position = np.zeros(1, POSITION)[0]
    set_rules(p, deal.rules)
    p["hands"] = [sum(1 << ORDER[card] for card in hand) for hand in deal.hands]
    p["aside"] = 1 << ORDER[aside] if aside else 0
    p["single"] = view.single_hand is not None
    p["bidder"] = view.declarer
    p["target"] = view.target
    p["trump"] = SUITS.index(deal.trump) if deal.trump in SUITS else NO_TRUMP
    p["revealed"] = view.reveal is not None
    p["points"] = view.points
    p["won"] = [sum(done.winner % 2 == team for done in view.tricks) for team in (0, 1)]

    p["turn"] = turn = trick.seats[len(trick.cards)]
    p["asked"] = view.reveal == Reveal(turn, len(view.tricks))
    p["played"] = len(trick.cards)
    p["cards"] = -1
    for seat, card in zip(trick.seats, trick.cards, strict=False):
        p["cards"][seat] = ORDER[card]
        p["table"] |= 1 << ORDER[card]
        p["pot"] += POINTS[card]
    if trick.cards:
        place = winning_place(trick.cards, deal.trump if view.reveal else None)
        p["led"] = SUITS.index(trick.cards[0][1])
        p["best"], p["winner"] = ORDER[trick.cards[place]], trick.seats[place]

    p["holder"] = NOBODY
    if deal.rules.marriage != "none" and view.marriage is None and deal.trump:
        hands = [[*h, aside] if aside and s == bidder else h for s, h in enumerate(deal.hands)]
        if (holder := marriage_holder(hands, deal.trump)) is not None:
            target = married_target(deal.rules, view.bid, holder % 2 == bidder % 2)
            if deal.phase == "marriage":
                p["target"] = target
            else:
                p["holder"], p["married_target"] = holder, target
    return p
