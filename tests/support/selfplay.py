"""Deals and matches played in process, by functions of a `Turn`."""

from random import Random

from twentynine.bots import DECK, Rules, Turn
from twentynine.game.match import Match


def dealt(random):
    cards = random.sample(DECK, 32)
    return [cards[start : start + 8] for start in range(0, 32, 8)]


def play_match(teams, rules, seed):
    """The finished match and its deals."""
    random, match, deals = Random(seed), Match(rules), []
    while not match.end:
        deal = match.next_deal(dealt(random))
        while deal.legal:
            action = deal.legal[0]
            if len(deal.legal) > 1:
                view = deal.live_views[deal.turn]
                turn = Turn(deal.phase, deal.legal, view, rules, random.getrandbits(31))
                action = teams[deal.turn % 2](turn)
            deal.apply(action)
        match.add(deal.result)
        deals.append(deal)
    return match, deals


def any_rules(random):
    """A rule set with every switch of a deal drawn at random."""
    switches = {
        "auction": ["ascending", "hold"],
        "min_bid": [1, 14, 16, 16, 20],
        "max_bid": [20, 28, 29],
        "all_pass": ["dealer_bids", "redeal"],
        "trump_card": ["marker", "from_hand"],
        "doubling": ["none", "four_cards", "eight_cards"],
        "asker_must": ["trump", "overtrump"],
        "under_trump": ["allowed", "barred"],
        "marriage": ["none", "after_trick", "any_time"],
    }
    switches |= {
        name: [False, True] for name, kind in Rules.__annotations__.items() if kind is bool
    }
    chosen = {name: random.choice(values) for name, values in switches.items()}
    return Rules(**chosen, max_target=33, max_deals=12)


def random_action(deal, random):
    """Any legal action, passing often enough for every kind of deal to come up."""
    chance = {"bid": 0.6, "single_hand": 0.95}.get(deal.phase, 0)
    return deal.legal[0] if random.random() < chance else random.choice(deal.legal)
