"""The compiled batch of deals, held to `Deal` and `encode`."""

import pickle
from collections import Counter
from copy import deepcopy
from random import Random
from typing import get_args

import numpy as np
import pytest

from support.selfplay import any_rules, random_action
from twentynine.bots import ACTIONS, DECK, Deal, IllegalAction, Turn, action_mask, batch_env, encode
from twentynine.bots.learn.encoding import FEATURES
from twentynine.game.rules import PRESETS
from twentynine.game.view import Cancellation, Phase
from twentynine.tournaments import InputError

pytest.importorskip("numba")
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("batch")]  # so that one worker compiles


def deal_at(batch, at, rules):
    """The engine's deal on the cards that the batch has just dealt."""
    state = batch._games[at]["state"]
    hands = []
    for seat, seventh in enumerate(state["sevenths"]):
        first, later = int(state["play"]["hands"][seat]), int(state["later"][seat])
        cards = [c for bits in (first, later) for c in range(32) if bits >> c & 1 and c != seventh]
        hands.append([DECK[card] for card in (*cards[:6], seventh, cards[6])])
    return Deal(rules, int(state["dealer"]), hands)


def compare(rules, seed, n, steps):
    """Play a batch beside the engine, and count what came up."""
    random, batch, met = Random(seed), batch_env(n, rules, seed), Counter()
    now = batch.reset()
    assert not now.done.any() and not now.reward.any()
    deals = [deal_at(batch, at, rules) for at in range(n)]
    for _ in range(steps):
        turns = [Turn(deal.phase, deal.legal, deal.view(deal.turn), rules) for deal in deals]
        expected = np.stack([*map(encode, turns)])
        wrong = (now.observation != expected).any(axis=0)
        assert not [name for name, columns in FEATURES.items() if wrong[columns].any()], rules
        assert (now.action_mask == [*map(action_mask, turns)]).all(), rules
        assert now.seat.tolist() == [deal.turn for deal in deals], rules
        actions = [random_action(deal, random) for deal in deals]
        met.update([*actions, *(f"phase {deal.phase}" for deal in deals)])
        now = batch.step([*map(ACTIONS.index, actions)])
        for at, (deal, action) in enumerate(zip(deals, actions, strict=True)):
            deal.apply(action)
            while len(deal.legal) == 1:
                deal.apply(deal.legal[0])
            ours, theirs = deal.result.change if deal.result else (0, 0)
            assert now.reward[at].tolist() == [ours - theirs, theirs - ours], rules
            assert now.done[at] == bool(deal.result), rules
            if deal.result:
                met[deal.result.reason or deal.result.outcome] += 1
                deals[at] = deal_at(batch, at, rules)
    return met


@pytest.mark.parametrize("preset", PRESETS)
def test_it_agrees_with_the_engine_and_the_encoding_under_a_preset(preset):
    met = compare(PRESETS[preset], 1, 64, 300)
    assert met["made"] and met["failed"]


def test_it_agrees_with_the_engine_and_the_encoding_under_any_switches():
    met = sum((compare(any_rules(Random(seed)), seed, 8, 100) for seed in range(150)), Counter())
    phases = [f"phase {phase}" for phase in get_args(Phase)]
    assert {*ACTIONS, *phases, *get_args(Cancellation)} - set(met) == set()


def first_legal(now):
    return now.action_mask.argmax(axis=1)


def played(batch, now, steps=60):
    """Every array of these steps, as bytes."""
    found = b""
    for _ in range(steps):
        now = batch.step(first_legal(now))
        found += b"".join(array.tobytes() for array in now)
    return found


def test_the_cards_and_the_dealers_are_even():
    now = batch_env(20_000, seed=1).reset()
    assert now.observation[:, FEATURES["hand"]].mean(axis=0) == pytest.approx(1 / 8, abs=0.01)
    assert np.bincount(now.seat) == pytest.approx(5000, abs=250)


def test_a_seed_fixes_all_that_follows_it():
    one, other, third = batch_env(4, seed=7), batch_env(4), batch_env(4, seed=8)
    expected = played(one, one.reset())
    assert played(other, other.reset(seed=7)) == expected != played(third, third.reset())
    assert played(one, one.reset()) == played(other, other.reset()) != expected


def test_copies_of_an_unseeded_batch_deal_other_cards():
    batch = batch_env(4)
    now = batch.reset()
    copies = [deepcopy(batch), pickle.loads(pickle.dumps(batch)), batch]
    assert len({played(each, now) for each in copies}) == 3


@pytest.mark.parametrize(
    ("actions", "words"),
    [
        ([32, 32, 0], r'in deal 2, seat \d can\'t take action 0 \("JC"\); legal: \[32, 48,'),
        ([32, -1, 32], "deal 1.* action -1;"),
        ([32, 32, 73], "deal 2.* action 73;"),
        (np.array([32, 32, 2**64 - 1], np.uint64), "deal 2"),
        ([32, 32], r"takes 3 whole numbers.* shape \(2,\)"),
        ([[32], [32], [32]], r"shape \(3, 1\)"),
        ([32, [32], 32], "unequal"),
        (32, r"shape \(\)"),
        ([32.0] * 3, "not float64"),
        ([True] * 3, "not bool"),
        (["pass"] * 3, "whole numbers"),
        (None, "whole numbers"),
    ],
)
def test_a_bad_action_raises_and_changes_nothing(actions, words):
    batch, untouched = batch_env(3, seed=1), batch_env(3, seed=1)
    now = batch.reset()
    with pytest.raises(IllegalAction, match=words):
        batch.step(actions)
    assert played(batch, now) == played(untouched, untouched.reset())


def test_the_arrays_given_and_returned_are_the_callers_own():
    batch = batch_env(3, seed=1)
    first = batch.reset()
    kept, actions = deepcopy(first), first_legal(first)
    second = batch.step(actions)
    played(batch, second)
    assert all(map(np.array_equal, first, kept)) and actions.tolist() == [32] * 3
    batch.reset().action_mask[:] = 1
    with pytest.raises(IllegalAction):
        batch.step([0] * 3)


@pytest.mark.parametrize("n", [0, -1, 2.0, True, "standard"])
def test_a_bad_size_is_named(n):
    with pytest.raises(InputError, match="n can't be"):
        batch_env(n)


def test_a_step_before_the_first_reset_says_so():
    with pytest.raises(InputError, match=r"reset\(\) needs to be called"):
        batch_env(1).step([32])
