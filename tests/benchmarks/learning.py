"""The environment's steps a second, beside the bare engine's and PettingZoo's `texas_holdem_v4`.

pip install rlcard pygame-ce termcolor    # for texas_holdem_v4
python tests/benchmarks/learning.py [--steps 10000]

A step is a decision, taken at random. The environments also give an observation for each.
"""

import argparse
import sys
import time
from random import Random
from statistics import median

import numpy as np

from twentynine.bots import DECK, Deal, env, resolve_rules
from twentynine.results.text.formats import render_table

ROUNDS = 5


def engine_steps(random):
    rules = resolve_rules("standard")
    while True:
        cards = random.sample(DECK, 32)
        deal = Deal(rules, 3, [cards[at : at + 8] for at in range(0, 32, 8)])
        while not deal.result:
            if len(deal.legal) > 1:
                yield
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
                yield
        environment.reset()


def rate(steps, count):
    began = time.process_time()
    for _ in range(count):
        next(steps)
    return count / (time.process_time() - began)


def main(count):
    random = Random(29)
    sources = {
        "the bare engine": engine_steps(random),
        "`env()`": environment_steps(env(), random),
    }
    try:
        from pettingzoo.classic import texas_holdem_v4
    except ImportError as error:
        print(f"texas_holdem_v4 is left out: {error}", file=sys.stderr)
    else:
        sources["`texas_holdem_v4`"] = environment_steps(texas_holdem_v4.env(), random)
    rounds = [[rate(steps, count) for steps in sources.values()] for _ in range(ROUNDS)]
    rates = dict(zip(sources, map(median, zip(*rounds, strict=True)), strict=True))
    rows = [[name, round(each), round(each / rates["`env()`"], 2)] for name, each in rates.items()]
    print(render_table(["what", "steps a second", "relative"], rows, "markdown"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000, help="in each round")
    main(parser.parse_args().steps)
