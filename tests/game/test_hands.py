import pytest

from twentynine.bots import DECK, Deal, Rules


def dealt(cards):
    return [list(cards[start : start + 8]) for start in range(0, len(cards), 8)]


@pytest.mark.parametrize(
    "hands, cause",
    [
        (dealt(DECK[:24]), "there are 3 hands, not 4"),
        (dealt(DECK[:-1]), "seat 3 is dealt 7 cards, not 8"),
        (dealt([*DECK[:-1], "10S"]), "'10S' is not a card; they are written like JH, TS"),
        (dealt([*DECK[:-1], "JC"]), f"JC is dealt more than once, and {DECK[-1]} not at all"),
    ],
)
def test_a_deal_refuses_hands_that_are_not_the_deck_and_says_why(hands, cause):
    with pytest.raises(ValueError) as refusal:
        Deal(Rules(), 0, hands)
    assert str(refusal.value) == cause
