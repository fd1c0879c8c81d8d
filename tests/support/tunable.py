"""Bots with numbers to tune."""

from twentynine.bots import POINTS, house_bot, winning_place
from twentynine.bots.greedy.bot import WITH_NOTHING, best_suit, choose_card, held, worth

greedy = house_bot("greedy")

BIDDER = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        most = str(message["options"].get("most", 16))
    if "id" in message:
        legal = message.get("legal", ["ready"])
        action = most if most in legal else legal[0]
        print(json.dumps({"id": message["id"], "action": action}), flush=True)
"""
"""A program that bids its option `most` whenever it may. Its default is its best value."""


def like_greedy(turn):
    """`greedy`, with five of its numbers as options."""
    view, legal, options = turn.view, turn.legal, turn.options
    if turn.phase == "play":
        action = choose_card(view, legal, turn.rules, True)
        if action == "reveal" or (legal[-1] == "reveal" and not partner_leads(view)):
            points = sum(POINTS[card] for card in view.trick.cards)
            if view.trump is None:
                asks = points >= options["fat_trick"]
                return "reveal" if asks else choose_card(view, legal[:-1], turn.rules, True)
        return action
    if turn.phase == "bid":
        points = best_suit(view.hand)[1] + options["boldness"]
        points -= options["respect"] * (view.bidder == (view.seat + 2) % 4)
        return legal[1] if int(legal[1]) <= points else "pass"
    if turn.phase == "double":
        jacks = [card[1] for card in view.hand if card[0] == "J"]
        nines = sum("9" + suit in view.hand for suit in jacks)
        expected = 7.0 + 3.0 * len(jacks) + 1.5 * nines + (8 - len(view.hand)) * 0.3
        return "double" if expected > 28 - view.bid + options["double"] else "pass"
    if turn.phase == "redouble" and view.trump:
        expected = WITH_NOTHING + worth(held(view), view.trump) - (len(held(view)) - 4) * 0.9
        return "redouble" if round(expected, 1) >= view.bid + options["redouble"] else "pass"
    return greedy(turn)


def partner_leads(view):
    cards = view.trick.cards
    return view.trick.seats[winning_place(cards, None)] == (view.seat + 2) % 4


def reseeded(turn):
    """Plays a tenth of its cards at random. `salt` changes which, and so not its strength."""
    draw = (turn.seed * (2 * round(1000 * turn.options["salt"]) + 1_000_003)) % 999_983
    if turn.phase == "play" and draw % 10 == 0:
        return turn.legal[draw // 10 % len(turn.legal)]
    return greedy(turn)
