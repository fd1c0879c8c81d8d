"""The compiled copy of a whole deal, held to the rules engine."""

from random import Random

import numpy as np
import pytest

from support.selfplay import any_rules, dealt
from twentynine.game.cards import ORDER
from twentynine.game.deal import Deal

numba = pytest.importorskip("numba")

from twentynine.bots.expert.worlds import ACTIONS  # noqa: E402
from twentynine.game.solver import simulation as sim  # noqa: E402

pytestmark = pytest.mark.slow


@numba.njit
def take(state, slots, action):
    if action < 0:
        sim.deal_cards(state, slots)
    else:
        sim.step(state, action)
    over = sim.is_over(state)
    return over, sim.gain(state) if over else sim.choices(state)


def bid_actions(deal):
    bids = [action for action in deal.legal if action != "pass"][: sim.MOST_JUMP + 1]
    passes = {"pass": sim.PASS} if "pass" in deal.legal else {}
    return passes | {bid: sim.CALL + jump for jump, bid in enumerate(bids)}


def has_lower_equal(card, deal):
    """Whether a lower legal card has the same points, with only past tricks' cards between."""
    view, rank, suit = deal.view(deal.turn), card[0], card[1]
    own = {*view.hand, view.trump_card if view.bidder == view.seat else None}
    may_marry = deal.rules.marriage != "none" and {"K" + suit, "Q" + suit} <= own
    if rank == "Q" and may_marry and (not view.reveal or view.trump == suit):
        return False
    past = {each for trick in view.tricks for each in trick.cards}
    lower = {"A": "T", "K": "Q87", "Q": "87", "8": "7"}.get(rank, "")
    return next((each + suit for each in lower if each + suit not in past), None) in deal.legal


def offered(deal):
    if deal.phase == "bid":
        return set(bid_actions(deal).values())
    if deal.phase == "play":
        return {ACTIONS[a] for a in deal.legal if a == "reveal" or not has_lower_equal(a, deal)}
    if deal.phase == "trump":
        return {ACTIONS[a] for a in {a[1] if a in ORDER else a: a for a in deal.legal}.values()}
    return {ACTIONS[action] for action in deal.legal}


def test_turns_choices_and_scores_agree_with_the_engine_under_any_switches():
    gains = set()
    for seed in range(3000):
        rng = Random(seed)
        rules, hands = any_rules(rng), dealt(rng)
        deal, state = Deal(rules, seed % 4, hands), sim.new_state(rules, seed % 4)
        slots = np.argsort([ORDER[card] for hand in hands for card in hand])
        over, found = take(state, slots, -1)
        while not deal.result:
            seat, phase = deal.turn, deal.phase
            if phase == "marriage":
                deal.apply("marriage")
            elif phase == "single_hand":
                deal.apply(action := deal.legal[rng.random() < 0.03])
                if action != "pass":
                    over, found = take(state, slots, sim.ALONE + seat)
            else:
                expected = sum(1 << action for action in offered(deal))
                assert (over, state["play"]["turn"], found) == (False, seat, expected), seed
                actions = (
                    bid_actions(deal) if phase == "bid" else {a: ACTIONS[a] for a in deal.legal}
                )
                passes = "pass" in actions and phase == "bid" and rng.random() < 0.4
                deal.apply(action := "pass" if passes else rng.choice([*actions]))
                over, found = take(state, slots, actions[action])
        assert (over, found) == (True, sum(deal.result.change)), seed
        gains.add(found)
    assert gains >= {-6, -4, -3, -2, -1, 0, 1, 2, 4}
