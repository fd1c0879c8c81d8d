import random

import pytest

from twentynine.game.cards import DECK
from twentynine.game.deal import Deal
from twentynine.game.rules import resolve_rules

solver = pytest.importorskip(
    "twentynine.game.solver.solver", reason="needs numba", exc_type=ImportError
)

RULES = {
    "standard": "standard",
    "advanced": "advanced",
    "smartbots": "smartbots",
    "from_hand": {"trump_card": "from_hand", "last_trick_point": True, "asker_must": "overtrump"},
    "mixed": {"preset": "advanced", "marriage": "after_trick", "asker_must": "overtrump"},
    "low_bids": {"min_bid": 8, "marriage": "any_time", "cancel_unrevealed": True},
}
WORTH = {"made": 1, "cancelled": 0, "failed": -1}


def minimax(deal):
    if deal.result:
        return deal.result.outcome
    view = deal.live_views[0]
    declarer = view.bidder if view.single_hand is None else view.single_hand
    sign = 1 if deal.turn % 2 == declarer % 2 else -1
    found = []
    for action in deal.legal:
        after = deal.copy()
        after.apply(action)
        found.append(minimax(after))
        if WORTH[found[-1]] == sign:
            break
    return max(found, key=lambda outcome: sign * WORTH[outcome])


def random_ending(rules, rng, cards_left, alone=0.1):
    """A deal in play, mostly undecided, and often with trump hidden or a marriage to come."""
    while True:
        cards = rng.sample(DECK, 32)
        deal = Deal(rules, rng.randrange(4), [cards[at : at + 8] for at in range(0, 32, 8)])
        view = deal.live_views[0]
        shy = rng.random() < 0.6
        while not deal.result and (not view.trick or sum(map(len, deal.hands)) > cards_left):
            legal = deal.legal
            if legal[0] == "pass":
                chance = {"single_hand": alone, "marriage": 0.3}.get(deal.phase, 0.4)
                deal.apply(legal[rng.random() < chance and len(legal) > 1])
            elif view.single_hand is not None:
                deal.apply(legal[0 if deal.turn == view.single_hand else -1])
            else:
                kept = {"K" + str(deal.trump), "Q" + str(deal.trump), "reveal" if shy else ""}
                deal.apply(rng.choice([a for a in legal if a not in kept] or legal))
        if deal.result:
            continue
        team = view.bidder % 2
        still_open = view.points[team] < view.target <= 29 - view.points[1 - team]
        if still_open or view.single_hand is not None or rng.random() < 0.1:
            return deal


def check_endings(name, count, most_cards):
    rules, rng = resolve_rules(RULES[name]), random.Random(f"{name} {most_cards}")
    seen = set()
    for _ in range(count):
        deal = random_ending(rules, rng, rng.randint(most_cards - 6, most_cards))
        expected = minimax(deal)
        assert solver.outcome(deal) == expected, (deal.dealer, deal.dealt, deal.actions)
        seen.add(expected)
    return seen


@pytest.mark.parametrize("name", RULES)
def test_it_agrees_with_minimax_on_random_endings(name):
    assert check_endings(name, 100, 13) >= {"made", "failed"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["standard", "advanced", "smartbots"])
def test_it_agrees_with_minimax_on_thousands_of_endings(name):
    seen = check_endings(name, 2000, 12)
    assert ("cancelled" in seen) == (name != "standard")


@pytest.mark.parametrize("name", RULES)
def test_a_full_deal_is_worth_what_its_best_action_is_worth(name):
    rules, rng = resolve_rules(RULES[name]), random.Random(name)
    for _ in range(15):
        deal = random_ending(rules, rng, 32)
        view = deal.live_views[0]
        declarer = view.bidder if view.single_hand is None else view.single_hand
        while not deal.result:
            children = [deal.copy() for _ in deal.legal]
            for child, action in zip(children, deal.legal, strict=True):
                child.apply(action)
            best = max if deal.turn % 2 == declarer % 2 else min
            assert solver.outcome(deal) == best(map(solver.outcome, children), key=WORTH.get)
            deal = rng.choice(children)


@pytest.mark.slow
def test_it_agrees_with_minimax_on_single_hands():
    rules, rng, seen = resolve_rules("advanced"), random.Random(1), set()
    for _ in range(100):
        deal = random_ending(rules, rng, 20, alone=1)
        seen.add(expected := minimax(deal))
        assert solver.outcome(deal) == expected, (deal.dealer, deal.dealt, deal.actions)
    assert seen == {"made", "failed"}


def test_a_deal_that_is_not_yet_in_play_is_refused():
    deal = Deal(resolve_rules("standard"), 3, [DECK[at::4] for at in range(4)])
    with pytest.raises(ValueError, match="phase bid"):
        solver.outcome(deal)


@pytest.mark.parametrize("name", RULES)
def test_what_is_remembered_of_a_deal_never_changes_an_answer(name):
    rng, rules = random.Random(name), resolve_rules(RULES[name])
    for _ in range(30):
        deal, positions = random_ending(rules, rng, cards_left=24), []
        while not deal.result:
            for action in deal.legal:
                positions.append(deal.copy())
                positions[-1].apply(action)
            deal.apply(rng.choice(deal.legal))
        positions = [each for each in positions if not each.result]
        positions += rng.sample(positions, len(positions) // 2)
        remembered = list(map(solver.outcome, positions))
        for position, answer in zip(positions, remembered, strict=True):
            solver._memory.contract = None
            assert solver.outcome(position) == answer
