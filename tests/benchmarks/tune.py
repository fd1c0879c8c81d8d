"""How near `tune` comes to the best known values, and how often it claims a gain that isn't there.

python tests/benchmarks/tune.py [--seeds 10] [--pairs 1000] [--measure 500] [--nulls 100]
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from msgspec.structs import replace

from support.tunable import like_greedy, reseeded
from twentynine.results.stats.duplicate import TrialScorer, gain_estimate
from twentynine.results.store.reader import Store
from twentynine.results.text.formats import values_text
from twentynine.results.text.gate import elo_text
from twentynine.tournaments import run_tuning
from twentynine.tournaments.config.load import load_config
from twentynine.tournaments.ladder import run_format
from twentynine.tournaments.run.runner import Keywords, Runner

RANGES = {
    "boldness": (-4.0, 4.0),
    "respect": (0.0, 6.0),
    "double": (-4.0, 8.0),
    "redouble": (-2.0, 8.0),
    "fat_trick": (0, 8),
}
START = {"boldness": 2.0, "respect": 0.5, "double": -1.0, "redouble": 0.0, "fat_trick": 6}
BEST_KNOWN = {"boldness": -0.5, "respect": 2.5, "double": 2.1, "redouble": 0.0, "fat_trick": 1}
"""From other seeds' tunings, which beat `greedy`'s own values by about 10 Elo."""
MARK = 25


def lead_over(options, others, trials, seed, workers):
    """The lead of one setting over another, on deals that no tuning has."""
    bots = [
        {"name": name, "function": like_greedy, "options": each}
        for name, each in {"a": options, "b": others}.items()
    ]
    with Runner({"workers": workers, "move_time": None}, Keywords) as runner:
        config = runner.override(load_config({"bots": bots, "seed": f"measure {seed}"}))
        config = replace(config, scoring="duplicate", matches=2 * trials)
        runner.choose_folder()
        run = run_format(runner, config)
    scorer = TrialScorer(config.rules)
    with Store.open(run.folder) as store:
        return gain_estimate([scorer.score(trial, 0).total for trial in store.pairs()])


def show(label, found, options):
    print(f"{label}: {elo_text(found)} Elo, with {values_text(options)}", flush=True)


def nearness(seeds, pairs, measure, workers):
    show("the start", lead_over(START, BEST_KNOWN, measure, "start", workers), START)
    near = 0
    for seed in range(10, 10 + seeds):
        keywords = {"pairs": pairs, "confirm": 2, "move_time": None, "workers": workers}
        run = run_tuning(like_greedy, param=RANGES, option=START, seed=seed, **keywords)
        found = lead_over(run.tuned, BEST_KNOWN, measure, seed, workers)
        show(f"seed {seed}", found, run.tuned)
        near += found.elo >= -MARK if found.elo is not None else found.high is None
    print(f"Within {MARK} Elo of the best known values: {near} of {seeds}", flush=True)


def false_gains(nulls, workers):
    keywords = {"pairs": 8, "confirm": 20, "rules": {"match_points": 2}, "move_time": None}
    keywords["option"] = {"salt": 0.5}
    runs = [
        run_tuning(reseeded, param="salt=0.0:1.0", seed=seed, workers=workers, **keywords)
        for seed in range(nulls)
    ]
    gains = sum(run.low is not None and run.low > 0 for run in runs)
    losses = sum(run.high is not None and run.high < 0 for run in runs)
    print(f"Of {nulls} tunings with nothing to find, {gains} claim a gain and {losses} a loss.")
    print(f"The interval allows {0.025 * nulls:g} of each, on average.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--measure", type=int, default=500, help="trials against the best known")
    parser.add_argument("--nulls", type=int, default=100)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    if given.seeds:
        nearness(given.seeds, given.pairs, given.measure, given.workers)
    if given.nulls:
        false_gains(given.nulls, given.workers)
