"""The environments' steps a second of CPU on one core, beside the bare engine's and others'.

pip install rlcard pygame-ce termcolor jax pgx sb3-contrib    # each is left out if it is missing
python tests/benchmarks/learning.py [--steps 10000]

A step is one decision in one deal, drawn at random from the legal ones, and the drawing is timed
too. The environments also give an observation for each. MaskablePPO's steps include its learning.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median

import numpy as np

from twentynine.bots import DECK, Deal, batch_env, env, gym_env, resolve_rules
from twentynine.results.text.formats import render_table

ROUNDS = 5
BATCH = 1024

# Each source of steps is a generator, which yields how many it has just taken.


def engine_steps(random):
    rules = resolve_rules("standard")
    while True:
        cards = random.sample(DECK, 32)
        deal = Deal(rules, 3, [cards[at : at + 8] for at in range(0, 32, 8)])
        while not deal.result:
            if len(deal.legal) > 1:
                yield 1
            deal.apply(random.choice(deal.legal))


def environment_steps(environment, random):
    environment.reset(seed=29)
    while True:
        for _ in environment.agent_iter():
            seen, _, ended, cut, _ = environment.last()
            if ended or cut:
                environment.step(None)
            else:
                environment.step(random.choice(np.flatnonzero(seen["action_mask"])))
                yield 1
        environment.reset()


def holdem_steps(random):
    from pettingzoo.classic import texas_holdem_v4

    yield from environment_steps(texas_holdem_v4.env(), random)


def gym_steps(random):
    seat = gym_env()
    seat.reset(seed=29)
    while True:
        if seat.step(random.choice(np.flatnonzero(seat.action_masks())))[2]:
            seat.reset()
        yield 1


def batch_steps():
    deals, random = batch_env(BATCH, seed=29), np.random.default_rng(29)
    now = deals.reset()
    while True:
        lots = random.integers(1, 2**16, now.action_mask.shape, np.uint16)
        now = deals.step((lots * now.action_mask).argmax(axis=1))
        yield BATCH


def pgx_steps(anew):
    """Dealing anew is most of its cost, as JAX does that for every game at every step."""
    import jax
    from pgx.bridge_bidding import BridgeBidding
    from pgx.experimental import act_randomly, auto_reset

    # Its table of double-dummy results is a download. A made-up one, with one deal, costs it less.
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.npy")
        hands = [sum(4**card * ((card + suit) % 4) for card in range(13)) for suit in range(4)]
        np.save(table, np.array([[hands], [[0x66666] * 4]], np.int32))
        game = BridgeBidding(str(table))

    @jax.jit
    def step(state, key):
        key, choosing, dealing = jax.random.split(key, 3)
        actions = act_randomly(choosing, state.legal_action_mask)
        stepped = jax.vmap(auto_reset(game.step, game.init) if anew else game.step)
        return stepped(state, actions, jax.random.split(dealing, BATCH)), key

    key = jax.random.PRNGKey(29)
    state = jax.jit(jax.vmap(game.init))(jax.random.split(key, BATCH))
    while True:
        state, key = jax.block_until_ready(step(state, key))
        yield BATCH


def ppo_steps():
    import torch
    from sb3_contrib import MaskablePPO

    torch.set_num_threads(1)
    model = MaskablePPO("MlpPolicy", gym_env(), seed=29)
    while True:
        model.learn(model.n_steps, reset_num_timesteps=False)
        yield model.n_steps


def rate(steps, count):
    """Over `count` steps, or for a batch a fiftieth as many of its own."""
    began, taken = time.process_time(), next(steps)
    if taken == BATCH:
        count *= BATCH // 50
    while taken < count:
        taken += next(steps)
    return taken / (time.process_time() - began)


def main(count):
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    random = Random(29)
    sources = {
        "the bare engine": engine_steps(random),
        "`env()`": environment_steps(env(), random),
        "`gym_env()`": gym_steps(random),
        f"`batch_env({BATCH})`": batch_steps(),
        "`texas_holdem_v4`": holdem_steps(random),
        f"Pgx's `bridge_bidding`, {BATCH} at once": pgx_steps(anew=True),
        "the same, never dealing anew": pgx_steps(anew=False),
        "MaskablePPO on `gym_env()`": ppo_steps(),
    }
    for name, steps in list(sources.items()):
        try:
            for _ in range(2):  # compiling isn't timed
                next(steps)
        except ImportError as error:
            print(f"{name} is left out: {error}", file=sys.stderr)
            del sources[name]
    rounds = [[rate(steps, count) for steps in sources.values()] for _ in range(ROUNDS)]
    rates = dict(zip(sources, map(median, zip(*rounds, strict=True)), strict=True))
    rows = [[name, round(each), round(each / rates["`env()`"], 2)] for name, each in rates.items()]
    print(render_table(["what", "steps a second", "relative"], rows, "markdown"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000, help="in each round")
    main(parser.parse_args().steps)
