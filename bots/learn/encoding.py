"""A view, and a list of legal actions, as arrays.

Weights depend on every place here. Any change is a new `ENCODING`, and the old one must stay.
"""

from itertools import accumulate, permutations
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from twentynine.bots.kit.bot import Turn
from twentynine.bots.learn.actions import ACTION_INDEX, ACTIONS
from twentynine.game.cards import OF_SUIT, ORDER, POINTS, SUITS
from twentynine.game.rules import Rules
from twentynine.game.tricks import winning_place
from twentynine.game.view import Phase, View

_SIZES = {
    "phase": 7, "hand": 32, "trump": 5, "trump_card": 32, "seventh": 1,
    "dealer": 4, "bidder": 4, "double": 4, "redouble": 4, "single_hand": 4, "marriage": 4,
    "asker": 4, "reveal_trick": 1, "first_bid": 4, "last_bid": 4, "passed": 4,
    "bid": 1, "target": 1, "stake": 1, "points": 2, "score": 2,
    "played": 4 * 32, "played_when": 32, "void": 4 * 4,
    "trick": 4 * 32, "leader": 4, "led_suit": 4, "winning": 4, "trick_points": 1,
    "in_hand": 4, "suit_points": 4, "unseen": 4, "highest": 32, "lowest": 32, "takes": 32,
}  # fmt: skip
_AT = dict(zip(_SIZES, accumulate(_SIZES.values(), initial=0), strict=False))

FEATURES = {name: slice(_AT[name], _AT[name] + size) for name, size in _SIZES.items()}
"""Where each group of numbers stands in an observation."""

SIZE = sum(_SIZES.values())

_PHASES = {phase: place for place, phase in enumerate(get_args(Phase))}
_TRUMPS = {trump: place for place, trump in enumerate((*SUITS, "joker"))}
_ALL_POINTS = 29
_BY_SUIT = ("trump", "void", "led_suit", "in_hand", "suit_points", "unseen")
_BY_CARD = ("hand", "trump_card", "played", "played_when", "trick", "highest", "lowest", "takes")
_FIRST_SUIT = ACTION_INDEX[SUITS[0]]

_Numbers = dict[int, float]
"""The places of an observation that aren't zero."""


def encode(turn: Turn) -> NDArray[np.float32]:
    """The turn as numbers from −1 to 1, with seats counted from the one that is to act."""
    return observation(turn.view, turn.phase, turn.rules)


def action_mask(turn: Turn) -> NDArray[np.int8]:
    """For each of `ACTIONS`, 1 if it is legal in this turn, or else 0."""
    return mask_of(turn.legal)


def mask_of(legal: tuple[str, ...]) -> NDArray[np.int8]:
    mask = np.zeros(len(ACTIONS), np.int8)
    for action in legal:
        mask[ACTION_INDEX[action]] = 1
    return mask


def observation(view: View, phase: Phase | None, rules: Rules) -> NDArray[np.float32]:
    """A view as numbers. `phase` is None for a seat whose turn it isn't."""
    found: _Numbers = {_AT["hand"] + ORDER[card]: 1 for card in view.hand}
    if phase:
        found[_AT["phase"] + _PHASES[phase]] = 1
    for side in 0, 1:
        team = (view.seat + side) % 2
        found[_AT["points"] + side] = view.points[team] / _ALL_POINTS
        found[_AT["score"] + side] = view.score[team] / rules.match_points
    _add_auction(found, view)
    _add_contract(found, view)
    _add_tricks(found, view)
    _add_hand(found, view)
    numbers = np.zeros(SIZE, np.float32)
    numbers[list(found)] = list(found.values())
    return numbers


def suit_swaps() -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """The 24 ways to rename the suits, which the rules treat alike, each as `(columns, actions)`.

    `observations[:, columns]` and `actions[action_indices]` are the same decisions, renamed.
    """
    found = []
    for order in permutations(range(4)):
        suits = np.array(order)
        cards = (8 * suits[:, None] + np.arange(8)).ravel()
        columns, actions = np.arange(SIZE), np.arange(len(ACTIONS))
        for names, moved in (_BY_SUIT, suits), (_BY_CARD, cards):
            for name in names:
                for block in range(_SIZES[name] // len(moved)):
                    start = _AT[name] + block * len(moved)
                    columns[start + moved] = start + np.arange(len(moved))
        actions[:32], actions[_FIRST_SUIT : _FIRST_SUIT + 4] = cards, _FIRST_SUIT + suits
        found.append((columns, actions))
    return found


def _add_auction(found: _Numbers, view: View) -> None:
    for call in view.auction:
        seat = (call.seat - view.seat) % 4
        if call.bid is None:
            found[_AT["passed"] + seat] = 1
        else:
            found.setdefault(_AT["first_bid"] + seat, _bid(call.bid))
            found[_AT["last_bid"] + seat] = _bid(call.bid)


def _add_contract(found: _Numbers, view: View) -> None:
    for name in "dealer", "bidder", "double", "redouble", "single_hand", "marriage":
        if (seat := getattr(view, name)) is not None:
            found[_AT[name] + (seat - view.seat) % 4] = 1
    if view.bid and view.target:
        found[_AT["bid"]], found[_AT["target"]] = _bid(view.bid), _bid(view.target)
    if view.trump:
        found[_AT["trump"] + _TRUMPS[view.trump]] = 1
    if view.trump_card:
        found[_AT["trump_card"] + ORDER[view.trump_card]] = 1
    if view.reveal:
        found[_AT["asker"] + (view.reveal.seat - view.seat) % 4] = 1
        found[_AT["reveal_trick"]] = (view.reveal.trick + 1) / 8
    found[_AT["seventh"]], found[_AT["stake"]] = view.seventh, view.stake / 4


def _add_tricks(found: _Numbers, view: View) -> None:
    played, when = _AT["played"], _AT["played_when"]
    for number, done in enumerate(view.tricks, 1):
        for seat, card in zip(done.seats, done.cards, strict=True):
            found[played + (seat - view.seat) % 4 * 32 + ORDER[card]] = 1
            found[when + ORDER[card]] = number / 8
        _add_voids(found, view, done.seats, done.cards)
    if not (trick := view.trick):
        return
    found[_AT["leader"] + (trick.leader - view.seat) % 4] = 1
    if cards := trick.cards:
        for seat, card in zip(trick.seats, cards, strict=False):
            found[_AT["trick"] + (seat - view.seat) % 4 * 32 + ORDER[card]] = 1
        _add_voids(found, view, trick.seats, cards)
        winning = trick.seats[winning_place(cards, view.trump if view.reveal else None)]
        found[_AT["winning"] + (winning - view.seat) % 4] = 1
        found[_AT["led_suit"] + _TRUMPS[cards[0][1]]] = 1
        found[_AT["trick_points"]] = sum(POINTS[card] for card in cards) / 9


def _add_hand(found: _Numbers, view: View) -> None:
    """What follows from the rest, but takes a small model long to work out."""
    on_table = view.trick.cards if view.trick else []
    gone = set(on_table).union(*(done.cards for done in view.tricks))
    for place, suit in enumerate(OF_SUIT.values()):
        left = [card for card in suit if card not in gone]
        held = [card for card in left if card in view.hand]
        found[_AT["unseen"] + place] = (len(left) - len(held)) / 8
        if held:
            found[_AT["in_hand"] + place] = len(held) / 8
            found[_AT["suit_points"] + place] = sum(POINTS[card] for card in held) / 7
            found[_AT["lowest"] + ORDER[held[-1]]] = 1
            if held[0] == left[0]:
                found[_AT["highest"] + ORDER[held[0]]] = 1
    if on_table:
        trump = view.trump if view.reveal else None
        for card in view.hand:
            if winning_place([*on_table, card], trump) == len(on_table):
                found[_AT["takes"] + ORDER[card]] = 1


def _add_voids(found: _Numbers, view: View, seats: tuple[int, ...], cards: list[str]) -> None:
    led = cards[0][1]
    for seat, card in zip(seats, cards, strict=False):
        if card[1] != led:
            found[_AT["void"] + (seat - view.seat) % 4 * 4 + _TRUMPS[led]] = 1


def _bid(bid: int) -> float:
    """A bid or target, scaled so that the usual ones lie well apart: 15 is 0, and 33 is 1."""
    return (bid - 15) / 18
