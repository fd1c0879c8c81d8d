"""The four hands as they are dealt, and as their seats will hold them."""

from collections.abc import Sequence

from twentynine.game.bits import BIT
from twentynine.game.cards import ORDER

_PLACE, _BIT = ORDER.__getitem__, BIT.__getitem__


class Hands:
    """Put in card order once, for any number of deals: both halves of a pair share one."""

    __slots__ = ("all_eight", "bits", "dealt", "first_four")

    def __init__(self, dealt: Sequence[Sequence[str]]) -> None:
        self.dealt = dealt
        self.first_four = [sorted(cards[:4], key=_PLACE) for cards in dealt]
        self.all_eight = [sorted(cards, key=_PLACE) for cards in dealt]
        self.bits = [sum(map(_BIT, cards)) for cards in dealt]
