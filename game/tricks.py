"""Who wins a trick, and what a seat that can't follow suit may play after the reveal."""

from collections.abc import Sequence

from twentynine.game.cards import STRENGTH
from twentynine.game.rules import Rules


def winning_place(cards: Sequence[str], trump: str | None) -> int:
    """The place in `cards` of the card that is winning. `trump` is None until the reveal."""
    best = cards[0]
    for card in cards:
        if card[1] == best[1]:
            if STRENGTH[card] > STRENGTH[best]:
                best = card
        elif card[1] == trump:
            best = card
    return cards.index(best)


def cards_when_void(
    rules: Rules, hand: Sequence[str], played: Sequence[str], trump: str | None, asked: bool
) -> tuple[str, ...]:
    """The legal cards of a seat with none of the suit led. `asked`: it has just revealed."""
    choice = hand
    if asked:
        choice = [card for card in hand if card[1] == trump] or hand
    must_overtrump = asked and rules.asker_must == "overtrump"
    if must_overtrump or rules.under_trump == "barred":
        place = winning_place(played, trump)
        top = played[place]
        partner_is_winning = place == len(played) - 2
        if top[1] == trump and (rules.under_trump == "barred" or not partner_is_winning):
            not_under = [c for c in choice if c[1] != trump or STRENGTH[c] > STRENGTH[top]]
            choice = not_under or choice
    return tuple(choice)
