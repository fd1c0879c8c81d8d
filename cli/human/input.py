"""What a person types, read as one of the legal actions, or else explained."""

import re

from twentynine.game.cards import DECK, SUITS
from twentynine.game.view import Phase, View
from twentynine.results.text.narration import SUIT_NAMES, face

_SUITS = {
    word: suit
    for suit, signs in zip(SUITS, ("♣♧", "♦♢", "♥♡", "♠♤"), strict=True)
    for word in (*signs, *(SUIT_NAMES[suit][:size] for size in range(1, 9)))
}
_RANKS = {
    word: rank
    for rank, words in {
        "J": "j jack", "9": "9 nine", "A": "a ace", "T": "t 10 ten", "K": "k king",
        "Q": "q queen", "8": "8 eight", "7": "7 seven",
    }.items()
    for word in words.split()
}  # fmt: skip
_CARDS = {
    spelling: rank + suit
    for rank_word, rank in _RANKS.items()
    for suit_word, suit in _SUITS.items()
    for spelling in (rank_word + suit_word, suit_word + rank_word)
}
_SYNONYMS = {
    "n": "pass", "no": "pass", "ask": "reveal", "trump": "reveal", "7th": "seventh",
    "seventhcard": "seventh", "notrump": "joker", "pair": "marriage", "marry": "marriage",
}  # fmt: skip


class NotAnAnswer(Exception):
    """What was typed is no legal action. The message tells the person why."""


def read_answer(typed: str, phase: Phase, legal: tuple[str, ...], view: View) -> str:
    words = re.split(r"[\s_.,!\ufe0f-]+", typed.lower())
    word = "".join(each for each in words if each not in ("of", "the", "bid", "play"))
    if phase == "bid" and word.isdecimal():
        if (bid := str(int(word[:9]))) in legal:
            return bid
        span = legal[1] if len(legal) == 2 else f"{legal[1]} to {legal[-1]}"
        raise NotAnAnswer(f"You can bid {span}, or pass.")
    if phase not in ("bid", "trump", "play") and word in ("y", "yes"):
        return legal[1]
    if _SYNONYMS.get(word) in legal:
        return _SYNONYMS[word]
    if phase == "trump" and _SUITS.get(word) in legal:
        return _SUITS[word]
    if phase in ("trump", "play") and (card := _card(word, legal, view)):
        return card
    spelled = [a for a in legal if word and a.islower() and a.replace("_", "").startswith(word)]
    if len(spelled) == 1:
        return spelled[0]
    if phase == "play" and word and (_SYNONYMS.get(word) == "reveal" or "reveal".startswith(word)):
        raise NotAnAnswer(_why_not_reveal(view))
    raise NotAnAnswer("That is none of the choices. Type help to see how to answer.")


def _card(word: str, legal: tuple[str, ...], view: View) -> str | None:
    """The legal card that a word names. A rank or a suit will do, where it fits only one."""
    cards = [action for action in legal if action in DECK]
    if card := _CARDS.get(word):
        if card in cards:
            return card
        raise NotAnAnswer(_why_not(card, view) if cards else "Name a suit, not a card.")
    fitting = [card for card in cards if card[0] == _RANKS.get(word) or card[1] == _SUITS.get(word)]
    if len(fitting) > 1:
        raise NotAnAnswer(f"Which one: {' or '.join(map(face, fitting))}?")
    return fitting[0] if fitting else None


def _why_not(card: str, view: View) -> str:
    if card == view.trump_card and not view.reveal:
        return f"{face(card)} is set aside until someone asks for trump."
    if card not in view.hand:
        return f"You don't hold {face(card)}."
    assert view.trick
    led = view.trick.cards[0][1]
    if any(held[1] == led for held in view.hand):
        return f"You must follow suit: {SUIT_NAMES[led]} were led."
    if card[1] != view.trump:
        return "You asked for trump, so you must play one."
    return f"{face(card)} is below the trump that is winning, and these rules bar that here."


def _why_not_reveal(view: View) -> str:
    if view.single_hand is not None:
        return "A single hand has no trump."
    if view.reveal:
        return "Trump is already revealed."
    return "You can ask for trump only when you can't follow suit."
