"""The network's rows and slopes, and the likelihoods that come from it."""

from random import Random

import numpy as np
import pytest

from support.selfplay import any_rules

numba = pytest.importorskip("numba")

from twentynine.bots.expert import network  # noqa: E402
from twentynine.bots.expert.bidders import BIDDERS  # noqa: E402
from twentynine.bots.expert.policy import likelihood, weigh  # noqa: E402
from twentynine.game.solver import simulation as sim  # noqa: E402
from twentynine.game.solver.rules import legal_plays  # noqa: E402

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("network")]


@numba.njit
def take(net, state, slots, action):
    """Deal the cards or take an action, and evaluate the next turn. False once the deal is over."""
    if action < 0:
        sim.deal_cards(state, slots)
    elif action < sim.ALONE:
        sim.step(state, action)
    if sim.is_over(state):
        return False
    weigh(net, state, sim.choices(state), 0.1)
    return True


@numba.njit
def add_slopes(net, state, pulls, slopes, room):
    network.add_slopes(net, state, pulls, slopes, room)


@numba.njit
def total_likelihood(net, state, rival):
    actions = legal_plays(state.play) if state.phase == sim.PLAYING else sim.choices(state)
    if rival and state.phase == sim.BIDDING:  # a rival's jump is read as a lowest bid
        actions &= (2 << sim.CALL) - 1
    total = 0.0
    for action in range(sim.ALONE):
        if actions >> action & 1:
            total += likelihood(net, state, action, rival)
    return total


def turns(net, deals):
    """Each turn of some random deals under any switches, as the network has just evaluated it."""
    for seed in range(deals):
        rng = Random(seed)
        state = sim.new_state(any_rules(rng), seed % 4, (rng.randint(-5, 5), rng.randint(-5, 5)))
        bidder = rng.choice([None, rng.choice(BIDDERS)])
        net["players"] = network.players(rng.randrange(2), bidder, rng.random() < 0.5)
        slots, action = np.array(rng.sample(range(32), 32)), -1
        while take(net, state, slots, action):
            action = rng.choice(net["actions"][: net["count"]].tolist())
            yield state, slots


def block_of(net, state):
    return net["players"]["blocks"][state["play"]["turn"] % 2, state["phase"]]


def test_each_phase_keeps_to_its_own_rows():
    net = network.new_network(network.load_weights())
    picks, blocks = net["picks"], set()
    for state, _ in turns(net, 300):
        if (block := block_of(net, state)) == network.BY_RULE:
            continue
        size = network.PLAY_BLOCK if state["phase"] == sim.PLAYING else network.BLOCK
        rows = picks["rows"][: picks["count"]]
        assert picks["count"] < len(picks["rows"]) and picks["next"] <= block + size
        assert block + network.MIXED <= rows.min() and rows.max() < block + size
        blocks.add(block)
    assert len(blocks) == 2 * (sim.PLAYING + 1) + 1


def test_the_slopes_are_those_of_the_worths():
    rng = np.random.default_rng(1)
    weights = network.load_weights()
    net, errors = network.new_network(weights), []
    for state, slots in turns(net, 4):
        if block_of(net, state) == network.BY_RULE:
            continue
        pulls, slopes = rng.normal(size=net["count"]), np.zeros_like(weights)
        add_slopes(net, state, pulls, slopes, np.zeros_like(weights[:5]))
        nudge, ends = rng.normal(0, 1e-4, weights.shape).astype(np.float32), []
        for moved in (weights + nudge, weights - nudge, weights):
            net["weights"] = moved
            take(net, state, slots, sim.ALONE)
            ends.append(pulls @ net["worths"][: net["count"]])
        if expected := 2 * network.WORTH_SCALE * (slopes * nudge).sum():
            errors.append(abs((ends[0] - ends[1]) / expected - 1))
    # A few nudges cross a corner, where a sum is cut off at 0.
    assert len(errors) > 50 and np.quantile(errors, 0.75) < 0.01


@pytest.mark.parametrize("rival", [0, 1])
def test_the_likelihoods_of_a_turn_add_up_to_one(rival):
    net = network.new_network(network.load_weights())
    totals = [total_likelihood(net, state, rival) for state, _ in turns(net, 100)]
    assert totals == pytest.approx([1] * len(totals))
