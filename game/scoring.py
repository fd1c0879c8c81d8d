"""What a finished deal is worth."""

from twentynine.game.rules import Rules
from twentynine.game.view import Cancellation, Result, View

SINGLE_HAND_STAKE = 3


def cancelled(table: View, reason: Cancellation) -> Result:
    return Result("cancelled", reason, (table.points[0], table.points[1]), (0, 0))


def score_play(rules: Rules, table: View) -> Result:
    """The result once the last trick is in."""
    if table.single_hand is not None:
        made = table.tricks[-1].winner == table.single_hand
        gain = SINGLE_HAND_STAKE if made else -SINGLE_HAND_STAKE
        return _result(table, table.single_hand % 2, made, gain)
    if rules.cancel_unrevealed and table.reveal is None:
        return cancelled(table, "unrevealed")

    assert table.bidder is not None and table.bid is not None and table.target is not None
    team = table.bidder % 2
    points = table.points[team]
    made = points >= table.target
    gain = table.stake if made else -table.stake
    if rules.all_tricks_bonus:
        tricks = sum(trick.winner % 2 == team for trick in table.tricks)
        gain += (tricks == 8) - (tricks == 0)
    if rules.half_bid_penalty and not made and 2 * points < table.bid:
        gain -= 1
    return _result(table, team, made, gain)


def _result(table: View, team: int, made: bool, gain: int) -> Result:
    points = (table.points[0], table.points[1])
    return Result("made" if made else "failed", None, points, (0, gain) if team else (gain, 0))
