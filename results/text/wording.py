"""A deal's trump, reveal and result in words, and a bot's options."""

from collections.abc import Callable

from twentynine.game.view import Cancellation, Result, View

SUIT_NAMES = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
PLAYS_ALONE = "plays alone, without trump, for all eight tricks"

_CANCELLATIONS: dict[Cancellation, str] = {
    "all_passed": "all four passed",
    "lone_seventh": "the seventh card is the bidder's only one of its suit",
    "no_defender_trump": "neither defender holds a trump",
    "unrevealed": "nobody asked for trump",
}


def trump_name(trump: str) -> str:
    return SUIT_NAMES.get(trump, "the joker (no trump suit)")


def describe_reveal(after: View, show: Callable[[str], str]) -> str:
    """What asking for trump brought out. `show` writes a card."""
    assert after.trump
    card = f", and {show(after.trump_card)} goes back" if after.trump_card else ""
    return f"it is {trump_name(after.trump)}{card}"


def signed(number: int) -> str:
    """A change in score, such as +1, -2 or 0."""
    return f"{number:+}" if number else "0"


def describe_result(view: View, result: Result) -> str:
    """A deal's result, such as "Made: 19 points, needing 17". Any seat's last view will do."""
    if result.reason:
        return f"Cancelled: {_CANCELLATIONS[result.reason]}"
    outcome = result.outcome.capitalize()
    if view.single_hand is not None:
        how = "won every trick" if result.outcome == "made" else f"lost trick {len(view.tricks)}"
        return f"{outcome}: the single hand {how}"
    assert view.bidder is not None
    team = view.bidder % 2
    won = sum(trick.winner % 2 == team for trick in view.tricks)
    points = result.points[team]
    details = [
        f"{points} point{'s' * (points != 1)}",
        f"needing {view.target}",
        {2: "doubled", 4: "redoubled"}.get(view.stake),
        {0: "with no tricks", 8: "with all eight tricks"}.get(won),
    ]
    return f"{outcome}: {', '.join(filter(None, details))}"
