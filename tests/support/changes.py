"""Small changes to `greedy`, as functions, for what measures the difference between two bots."""

from twentynine.bots import house_bot
from twentynine.bots.greedy.bot import best_suit

greedy = house_bot("greedy")


def never_marries(turn):
    return "pass" if turn.phase == "marriage" else greedy(turn)


def never_doubles(turn):
    return "pass" if turn.phase == "double" else greedy(turn)


def careless(share, when=lambda view: True, otherwise=greedy):
    """Plays this share of its cards at random, in the deals whose view passes `when`."""

    def careless(turn):
        if turn.phase == "play" and turn.seed % 1000 < 1000 * share and when(turn.view):
            return turn.legal[turn.seed // 1000 % len(turn.legal)]
        return otherwise(turn)

    return careless


def bolder(extra):
    """Values each hand higher in the auction, by `extra(view)` points."""

    def bolder(turn):
        view = turn.view
        if turn.phase != "bid":
            return greedy(turn)
        points = best_suit(view.hand)[1] + extra(view) - 3 * (view.bidder == (view.seat + 2) % 4)
        return turn.legal[1] if int(turn.legal[1]) <= points else "pass"

    return bolder


def lead_of(view):
    return view.score[view.seat % 2] - view.score[1 - view.seat % 2]


def is_declaring(view):
    return view.declarer % 2 == view.seat % 2


def doubles_on_a_whim(turn):
    return "double" if turn.phase == "double" and turn.seed % 4 == 0 else greedy(turn)


FLAWS = {
    "auction": bolder(lambda view: 2),
    "calls": doubles_on_a_whim,
    "attack": careless(0.15, is_declaring),
    "defence": careless(0.15, lambda view: not is_declaring(view)),
}
"""For each part of `compare`, a bot that is `greedy` in all the others."""
