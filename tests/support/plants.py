"""`greedy` with one bad habit planted. Each plant gives its action, or None to play as `greedy`."""

import re
from itertools import product

from twentynine.bots import POINTS, STRENGTH, SUITS, winning_place
from twentynine.bots.greedy.bot import Greedy, best_suit, discard
from twentynine.results.review import situations
from twentynine.results.review.situations import Condition, Measure, describe, sentence


def cards(turn):
    return [card for card in turn.legal if card != "reveal"]


def position(turn):
    if turn.phase != "play":
        return None
    played = turn.view.trick.cards
    return "lead" if not played else "follow" if turn.legal[0][1] == played[0][1] else "void"


def partner_is_winning(turn):
    view = turn.view
    place = winning_place(view.trick.cards, view.trump if view.reveal else None)
    return view.trick.seats[place] == (view.seat + 2) % 4


def defends(turn):
    return (turn.view.seat - turn.view.bidder) % 2 == 1


def bids_off_by(more):
    def plant(turn):
        if turn.phase == "bid":
            worth = best_suit(turn.view.hand)[1] + more
            worth -= 3 * (turn.view.bidder == (turn.view.seat + 2) % 4)
            return turn.legal[1] if int(turn.legal[1]) <= worth else "pass"

    return plant


def jumps(turn):
    if turn.phase == "bid" and Greedy().act(turn) != "pass":
        return turn.legal[:5][-1]


def outbids_its_partner(turn):
    view = turn.view
    if turn.phase == "bid" and view.bidder == (view.seat + 2) % 4 and view.bid < 19:
        return turn.legal[1]


def names_a_short_suit(turn):
    if turn.phase == "trump":
        return min(SUITS, key=lambda suit: sum(card[1] == suit for card in turn.view.hand) or 9)


def always(action):
    return lambda turn: action if action in turn.legal else None


def never_marries(turn):
    return "pass" if turn.phase == "marriage" else None


def never_asks(turn):
    return discard(cards(turn), turn.view.trump) if "reveal" in turn.legal else None


def never_ruffs(turn):
    if position(turn) == "void" and turn.view.reveal and not partner_is_winning(turn):
        return discard(cards(turn), turn.view.trump)


def never_feeds(turn):
    if position(turn) in ("follow", "void") and partner_is_winning(turn):
        return discard(cards(turn), turn.view.trump)


def ruffs_its_partner(turn):
    if position(turn) == "void" and partner_is_winning(turn):
        return next((card for card in cards(turn) if card[1] == turn.view.trump), None)


def throws_points_away(turn):
    if position(turn) == "void" and not partner_is_winning(turn) and "reveal" not in turn.legal:
        side = [card for card in cards(turn) if card[1] != turn.view.trump]
        if Greedy().act(turn) in side:
            return max(side, key=POINTS.get)


def follows_high(turn):
    return turn.legal[0] if position(turn) == "follow" else None


def ducks_in_defence(turn):
    return turn.legal[-1] if position(turn) == "follow" and defends(turn) else None


def leads_nines(turn):
    if position(turn) == "lead" and defends(turn):
        return max(turn.legal, key=lambda card: STRENGTH[card] % 7)


def leads_low_as_bidder(turn):
    if position(turn) == "lead" and turn.view.seat == turn.view.bidder:
        return discard(turn.legal, turn.view.trump)


def leads_trumps_in_defence(turn):
    if position(turn) == "lead" and defends(turn):
        return next((card for card in turn.legal if card[1] == turn.view.trump), None)


def discards_at_random(turn):
    return turn.random.choice(turn.legal) if position(turn) == "void" else None


PLANTS = {
    "bids_low": bids_off_by(-3),
    "bids_high": bids_off_by(3),
    "always_doubles": always("double"),
    "always_redoubles": always("redouble"),
    "always_asks": always("reveal"),
    **{
        plant.__name__: plant
        for plant in (
            jumps, outbids_its_partner, names_a_short_suit, never_marries, never_asks, never_ruffs,
            never_feeds, ruffs_its_partner, throws_points_away, follows_high, ducks_in_defence,
            leads_nines, leads_low_as_bidder, leads_trumps_in_defence, discards_at_random,
        )
    },
}  # fmt: skip


def planted(name, bot):
    """The bot with this habit, as a function of a turn."""
    return lambda turn: PLANTS[name](turn) or bot(turn)


MEASURES = [each for each in vars(situations).values() if isinstance(each, Measure)]
CONDITIONS = {
    condition.words(): condition
    for measure in MEASURES
    for is_upper in (False, True)
    for limit in (range(-12, 60) if "{}" in measure.at_least else [int(not is_upper)])
    for condition in [Condition(measure, is_upper, limit)]
}


def mended(bot, texts):
    """The bot as an author would change it who had only these habits' sentences to go by."""
    rules = {}
    for text in texts:
        clauses = re.search(r", when (.*), it |$", text)[1]
        rules[text] = [CONDITIONS[each] for each in clauses.split(" and ")] if clauses else []

    def act(turn):
        action = bot(turn)
        choice = describe(turn.phase, turn.legal, turn.view, action)
        for text, conditions in rules.items():
            if all(each in choice.given or holds(each, choice.measures) for each in conditions):
                for chose, (kind, other) in product(choice.chose, choice.others.items()):
                    if sentence(choice.situation, conditions, chose, kind) == text:
                        return other
        return action

    return act


def holds(condition, measures):
    value = measures.get(condition.measure, float("nan"))
    return value <= condition.limit if condition.is_upper else value >= condition.limit
