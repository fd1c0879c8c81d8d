"""The engine is the judge of what a sample may be: it must lead to the same view."""

from collections import Counter
from itertools import combinations
from random import Random

import pytest

from support.selfplay import any_rules, dealt
from twentynine.bots import DECK, SUITS, Deal, IllegalAction, Rules, resolve_rules, sample_deal

EAGERNESS = {"bid": 0.3, "double": 0.3, "redouble": 0.3, "single_hand": 0.05, "marriage": 0.4}


def turns(rules, random):
    """A random deal, at each of its turns."""
    deal = Deal(rules, random.randrange(4), dealt(random), 3, (1, -2))
    shy = random.random() < 0.4  # keeps trump hidden for long
    while deal.legal:
        yield deal
        if deal.phase in EAGERNESS:
            deal.apply(
                deal.legal[-1 if len(deal.legal) == 1 else random.random() < EAGERNESS[deal.phase]]
            )
        elif deal.legal[-1] == "reveal" and random.random() < 0.5:
            deal.apply(deal.legal[0] if shy else "reveal")
        else:
            deal.apply(random.choice([a for a in deal.legal if a != "reveal"] or deal.legal))


@pytest.mark.parametrize(
    "seeds",
    [range(120), pytest.param(range(120, 700), marks=pytest.mark.slow)],
    ids=["few", "many"],
)
def test_a_sample_is_at_the_same_turn_with_the_same_view_under_any_switches(seeds):
    phases = set()
    for seed in seeds:
        random = Random(seed)
        rules = any_rules(random)
        for deal in turns(rules, random):
            view = deal.view(deal.turn)
            sample = sample_deal(view, rules, random, phase=deal.phase)
            assert (sample.turn, sample.phase, sample.legal) == (deal.turn, deal.phase, deal.legal)
            assert sample.view(deal.turn) == view == deal.view(deal.turn)
            assert sorted(card for hand in sample.dealt for card in hand) == sorted(DECK)
            phases.add(deal.phase)
    assert phases == {*EAGERNESS, "trump", "play"}


def test_the_view_of_a_seat_that_is_not_on_turn_can_be_sampled_without_a_phase():
    for seed in range(60):
        random = Random(seed)
        rules = any_rules(random)
        for deal in turns(rules, random):
            view = deal.view(random.randrange(4))
            sample = sample_deal(view, rules, random)
            assert sample.view(view.seat) == view
            if deal.phase == "play" and deal.turn == view.seat:
                assert sample.legal == deal.legal


def hidden_part(deal):
    """The hands as dealt, and the bidder's choice."""
    return tuple(map(frozenset, deal.dealt)), deal.actions[len(deal.view(0).auction)][1]


def splits(cards, sizes):
    if not sizes:
        yield []
        return
    for chosen in combinations(cards, sizes[0]):
        for rest in splits([card for card in cards if card not in chosen], sizes[1:]):
            yield [list(chosen), *rest]


def every_fit(real):
    """By brute force: each hidden part that gives the same view, with its relative chance."""
    view, rules = real.view(real.turn), real.rules
    bids = [action for _, action in real.actions[: len(view.auction)]]
    played = [[], [], [], []]
    plays = []
    for seat, action in real.actions[len(bids) + 1 :]:
        if action in DECK or action == "reveal":
            plays.append(action)
            played[seat] += [action] * (action in DECK)
    played[view.seat] = list(real.dealt[view.seat])
    unseen = [card for card in DECK if not any(card in cards for cards in played)]
    fits = {}
    for split in splits(unseen, [8 - len(cards) for cards in played]):
        hands = [old + new for old, new in zip(played, split, strict=True)]
        own = hands[view.bidder]
        if view.seventh:
            choices = [("seventh", card, 1) for card in own]
        elif rules.trump_card == "from_hand":
            choices = [(card, card, 0.5) for card in own] + [("joker", None, 1)]
        else:
            choices = [(suit, None, 1) for suit in (*SUITS, "joker")]
        for choice, card, chance in choices:
            order = [cards[:] for cards in hands]
            if card:
                order[view.bidder].remove(card)
                order[view.bidder].insert(6 if view.seventh else 0, card)
            deal = Deal(rules, view.dealer, order, view.deal, view.score)
            if reaches(deal, view, [*bids, choice, *plays]):
                key = tuple(map(frozenset, hands)), choice
                fits[key] = fits.get(key, 0) + chance
    return fits


def reaches(deal, view, actions):
    try:
        for action in [*actions, None]:
            while deal.legal and deal.phase not in ("bid", "trump", "play"):
                deal.apply(deal.phase if getattr(view, deal.phase) == deal.turn else "pass")
            if action:
                deal.apply(action)
    except IllegalAction:
        return False
    return deal.view(view.seat) == view


@pytest.mark.parametrize(
    "seeds", [range(10), pytest.param(range(10, 60), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_samples_are_spread_evenly_over_every_deal_that_fits(seeds):
    excess = freedom = 0
    for seed in seeds:
        random = Random(seed)
        rules = any_rules(random)
        late = (d for d in turns(rules, random) if d.phase == "play" and len(d.view(0).tricks) == 6)
        if not (deal := next(late, None)):
            continue
        fits, view = every_fit(deal), deal.view(deal.turn)
        draws = 500
        drawn = Counter(hidden_part(sample_deal(view, rules, random)) for _ in range(draws))
        assert drawn.keys() <= fits.keys()
        for fit, chance in fits.items():
            expected = draws * chance / sum(fits.values())
            assert drawn[fit] or expected < 12, f"seed {seed} never gives {fit}"
            excess += (drawn[fit] - expected) ** 2 / expected
        freedom += len(fits) - 1
    assert freedom > 100
    assert abs(excess - freedom) < 4 * (2 * freedom) ** 0.5  # chi-squared


def test_before_the_second_deal_any_unseen_card_may_come_to_the_seat():
    random = Random(1)
    view = Deal(Rules(), 3, dealt(random)).view(0)
    later = Counter(c for _ in range(700) for c in sample_deal(view, Rules(), random).dealt[0][4:])
    assert later.keys() == set(DECK) - set(view.hand)
    assert 60 < min(later.values()) <= max(later.values()) < 140


def test_the_same_seed_gives_the_same_sample():
    rules = resolve_rules("advanced")
    for deal in turns(rules, Random(5)):
        first, second = (sample_deal(deal.view(deal.turn), rules, Random(7)) for _ in range(2))
        assert (first.dealt, first.actions) == (second.dealt, second.actions)


def test_a_view_that_no_deal_gives_is_refused():
    view = Deal(Rules(), 3, dealt(Random(1))).view(0)
    view.points = [3, 0]
    with pytest.raises(ValueError, match="no deal in progress gives this view"):
        sample_deal(view, Rules(), Random(1))
