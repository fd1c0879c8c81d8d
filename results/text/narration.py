"""A deal in words: the sentences that `replay`, `play` and the report's card table all use."""

from collections.abc import Callable

from twentynine.game.cards import DECK
from twentynine.game.view import Cancellation, Phase, Result, View
from twentynine.protocol.text import counted

SUIT_NAMES = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
SUIT_SIGNS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}

_FACES = SUIT_SIGNS | {card: card[0].replace("T", "10") + SUIT_SIGNS[card[1]] for card in DECK}
_JOKER = "the joker (no trump suit)"
_PASSES = {
    "bid": "passes",
    "double": "doesn't double",
    "redouble": "doesn't redouble",
    "single_hand": "doesn't call single hand",
    "marriage": "keeps a marriage secret",
}
_CALLS = {
    "double": "doubles: the stake is 2",
    "redouble": "redoubles: the stake is 4",
    "single_hand": "plays alone, without trump, for all eight tricks",
    "seventh": "makes the seventh card trump: it lies face down until trump is asked for",
    "joker": f"chooses {_JOKER}",
}
_CANCELLATIONS: dict[Cancellation, str] = {
    "all_passed": "all four passed",
    "lone_seventh": "the seventh card is the bidder's only one of its suit",
    "no_defender_trump": "neither defender holds a trump",
    "unrevealed": "nobody asked for trump",
}


def trump_name(trump: str) -> str:
    return SUIT_NAMES.get(trump, _JOKER)


def face(action: str) -> str:
    """An action as it is shown, such as 10♥ for `TH`."""
    return _FACES.get(action) or action.replace("_", " ")


def said(
    phase: Phase, action: str, after: View, show: Callable[[str], str] = face, aside: str = ""
) -> str:
    """What a seat did, without the subject, such as "bids 17". `after` is a view after the turn.

    `show` writes a card. `aside` is put after the action, and before what came of it.
    """
    if action == "reveal":
        assert after.trump
        card = f", and {show(after.trump_card)} goes back" if after.trump_card else ""
        return f"asks for trump{aside}: it is {trump_name(after.trump)}{card}"
    if action == "marriage":
        return f"declares a marriage{aside}: the target is {after.target}"
    if action == "pass":
        return _PASSES[phase] + aside
    if action in _CALLS:
        return _CALLS[action] + aside
    if phase == "bid":
        return f"bids {action}{aside}"
    if phase == "play":
        return f"plays {show(action)}{aside}"
    if action in DECK:
        return f"sets {show(action)} aside as trump{aside}"
    return f"chooses {show(action)}{aside}"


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
    details = [
        counted(result.points[team], "point"),
        f"needing {view.target}",
        {2: "doubled", 4: "redoubled"}.get(view.stake),
        {0: "with no tricks", 8: "with all eight tricks"}.get(won),
    ]
    return f"{outcome}: {', '.join(filter(None, details))}"
