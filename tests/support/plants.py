"""Bad habits to plant in a bot, and a bot mended by the sentences that `review` gives.

A plant gives its action, or None to leave the turn to the bot.
"""

import json
import re
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from support.command import twentynine
from twentynine.bots import POINTS, STRENGTH, SUITS, winning_place
from twentynine.bots.greedy.bot import Greedy, best_suit, discard
from twentynine.results.review import situations
from twentynine.results.review.situations import Condition, Measure, describe, sentence
from twentynine.tournaments import run_match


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


def never_bids(turn):
    return "pass" if turn.phase == "bid" else None


def goes_alone_with_jacks(turn):
    if turn.phase == "single_hand" and sum(card[0] == "J" for card in turn.view.hand) > 1:
        return "single_hand"


def ducks_as_partner(turn):
    if position(turn) in ("lead", "follow") and turn.view.seat == (turn.view.bidder + 2) % 4:
        return discard(turn.legal, turn.view.trump)


def discards_at_random(turn):
    return turn.random.choice(turn.legal) if position(turn) == "void" else None


class Plant(NamedTuple):
    act: Callable
    sentence: str
    """A pattern for the habit that names it."""
    rules: str = "standard"


PLANTS = {
    "never bids": Plant(never_bids, "auction.*it passes"),
    "bids 3 too low": Plant(bids_off_by(-3), "auction.*it passes"),
    "bids 3 too high": Plant(bids_off_by(3), "auction.*should pass"),
    "jumps": Plant(jumps, "bids more than it must"),
    "outbids its partner": Plant(outbids_its_partner, "partner has the bid.*should pass"),
    "names a short suit": Plant(names_a_short_suit, "isn't its longest"),
    "takes the seventh": Plant(always("seventh"), "takes the seventh", "advanced"),
    "names the joker": Plant(always("joker"), "names the joker", "advanced"),
    "always doubles": Plant(always("double"), "it doubles"),
    "always redoubles": Plant(always("redouble"), "it redoubles"),
    "goes alone": Plant(goes_alone_with_jacks, "calls a single hand", "advanced"),
    "never marries": Plant(never_marries, "should declare"),
    "never asks": Plant(never_asks, "should ask for trump"),
    "never ruffs": Plant(never_ruffs, "out of the suit.*side card.*(wins so far|est trump).$"),
    "never feeds": Plant(never_feeds, "partner is winning.*should play its highest"),
    "ruffs its partner": Plant(ruffs_its_partner, "out of the suit.*plays a trump.*side"),
    "throws points away": Plant(throws_points_away, "out of the suit.*should play.*lowest"),
    "follows high": Plant(
        follows_high, "following suit.*should play its lowest card.$", "smartbots"
    ),
    "ducks in defence": Plant(ducks_in_defence, "defender following.*(highest card|so far).$"),
    "ducks as partner": Plant(ducks_as_partner, "partner (following|on lead).*(highest|so far)"),
    "leads nines": Plant(leads_nines, "defender on lead"),
    "leads low as bidder": Plant(leads_low_as_bidder, "bidder on lead.*plays a side card"),
    "discards at random": Plant(discards_at_random, "out of the suit led.*side card"),
}


def planted(name, bot):
    """The bot with this habit, as a function of a turn."""
    return lambda turn: PLANTS[name].act(turn) or bot(turn)


def habits_of(bot, rival, folder, matches=16, **keywords):
    """What `review` says of a function, under the name `mine`, after some matches."""

    def mine(turn):
        return bot(turn)

    run_match(mine, rival, matches=matches, out=folder, move_time=None, **keywords)
    done = twentynine("review", folder, "--bot", "mine", "--format", "json", "--top", "all")
    return json.loads(done.stdout)["bots"][0]


CONDITIONS = {
    condition.words(): condition
    for measure in vars(situations).values()
    if isinstance(measure, Measure)
    for is_upper in (False, True)
    for limit in (range(-12, 60) if "{}" in measure.at_least else [int(not is_upper)])
    for condition in [Condition(measure, is_upper, limit)]
}


def obeying(text):
    """A function that gives the kind of action which this habit's sentence asks for, or None."""
    clauses = re.search(r", when (.*), it |$", text)[1]
    conditions = [CONDITIONS[each] for each in clauses.split(" and ")] if clauses else []

    def better(choice):
        if all(each in choice.given or holds(each, choice.measures) for each in conditions):
            for chose, kind in product(choice.chose, choice.others):
                if sentence(choice.situation, conditions, chose, kind) == text:
                    return kind

    return better


def mended(bot, texts):
    """The bot as an author would change it who had only these sentences to go by."""
    rules = [obeying(text) for text in texts]

    def better(turn):
        action = bot(turn)
        choice = describe(turn.phase, turn.legal, turn.view, action)
        return next((choice.others[kind] for rule in rules if (kind := rule(choice))), action)

    return better


def holds(condition, measures):
    value = measures.get(condition.measure, float("nan"))
    return value <= condition.limit if condition.is_upper else value >= condition.limit
