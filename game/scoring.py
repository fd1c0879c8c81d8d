"""What a finished deal is worth, and how a marriage moves its target."""

from collections.abc import Sequence

from twentynine.game.rules import Rules
from twentynine.game.view import Cancellation, Result, View

SINGLE_HAND_STAKE = 3


def cancelled(view: View, reason: Cancellation) -> Result:
    """The result of a deal that is cancelled, given any seat's view."""
    return Result("cancelled", reason, (view.points[0], view.points[1]), (0, 0))


def score_play(rules: Rules, view: View) -> Result:
    """The result of a deal that was played to its last trick, given any seat's view."""
    if view.single_hand is not None:
        made = view.tricks[-1].winner == view.single_hand
        gain = SINGLE_HAND_STAKE if made else -SINGLE_HAND_STAKE
        return _result(view, view.single_hand % 2, made, gain)
    if rules.cancel_unrevealed and view.reveal is None:
        return cancelled(view, "unrevealed")

    assert view.bidder is not None and view.bid is not None and view.target is not None
    team = view.bidder % 2
    points = view.points[team]
    made = points >= view.target
    gain = view.stake if made else -view.stake
    if rules.all_tricks_bonus:
        tricks = sum(trick.winner % 2 == team for trick in view.tricks)
        gain += (tricks == 8) - (tricks == 0)
    if rules.half_bid_penalty and not made and 2 * points < view.bid:
        gain -= 1
    return _result(view, team, made, gain)


def _result(view: View, team: int, made: bool, gain: int) -> Result:
    points = (view.points[0], view.points[1])
    return Result("made" if made else "failed", None, points, (0, gain) if team else (gain, 0))


def marriage_holder(hands: Sequence[Sequence[str]], trump: str) -> int | None:
    """The seat that holds the king and queen of trump, or None if no one hand has both."""
    king, queen = "K" + trump, "Q" + trump
    for seat, hand in enumerate(hands):
        if king in hand:
            return seat if queen in hand else None
    return None


def married_target(rules: Rules, bid: int, by_bidders_team: bool) -> int:
    """The points that the bidder's team needs once a marriage is declared."""
    if by_bidders_team:
        return max(bid - 4, rules.min_bid)
    return min(bid + 4, rules.max_target)
