"""Duplicate scoring against mirrored matches, over a suite of changes to real bots.

python tests/benchmarks/duplicate.py [--scale 1] [--changes 8] [--workers 2] [--out FOLDER]

A trial costs what a pair costs, so the ratio of their variances is the games saved.
"""

import argparse
import math
import sys
from pathlib import Path
from statistics import fmean, geometric_mean, variance

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.changes import bolder, careless, greedy, lead_of, never_doubles, never_marries
from twentynine.bots import house_bot
from twentynine.results.stats.duplicate import TrialScorer
from twentynine.results.stats.sprt import ELO_PER_LOGIT, Z95
from twentynine.results.store.reader import Store
from twentynine.results.text.formats import Figure, render_table
from twentynine.tournaments import run_gate

# The change, the candidate, the baseline, and the trials to play. Pairs are three times as many.
SUITE = [
    ("never declares a marriage", never_marries, greedy, 2000),
    ("never doubles", never_doubles, greedy, 2000),
    ("plays 2% of its cards at random", careless(0.02), greedy, 2000),
    ("values each hand 0.3 higher", bolder(lambda view: 0.3), greedy, 2000),
    ("values each hand 1 higher", bolder(lambda view: 1), greedy, 2000),
    ("the same, only when behind in the match", bolder(lambda v: lead_of(v) < 0), greedy, 2000),
    ("`level: 1`", house_bot("greedy", level=1), greedy, 2000),
    (
        "`expert` at 16 samples, against itself at 0",
        house_bot("expert", samples=16),
        house_bot("expert", samples=0),
        100,
    ),
]
ENDLESS = {"elo0": 0, "elo1": 0.001, "move_time": None, "seed": 29}
"""Bounds so close that the gate plays all its pairs."""


def scores(candidate, baseline, scoring, pairs, **keywords):
    """The candidate's score in each pair or trial, and the deals that were played for each."""
    gate = run_gate(candidate, baseline, scoring=scoring, max_pairs=pairs, **ENDLESS, **keywords)
    assert (gate.pairs, gate.faults) == (pairs, 0)
    side = int(gate.baseline < gate.candidate)
    with Store.open(gate.folder) as store:
        scorer, played = TrialScorer(store.info().rules), list(store.pairs())
    deals = fmean(sum(match.deals for match in pair.matches) for pair in played)
    if scoring == "duplicate":
        return [scorer.score(trial, side).total for trial in played], deals
    return [abs(side - pair.half_points / 4) for pair in played], deals


def elo_and_error(found):
    mean = fmean(found)
    error = (variance(found) / len(found)) ** 0.5 / (mean * (1 - mean))
    return ELO_PER_LOGIT * math.log(mean / (1 - mean)), ELO_PER_LOGIT * error


def main(scale, changes, workers, out):
    rows, saved = [], []
    for number, (name, candidate, baseline, count) in enumerate(SUITE[:changes]):
        costs, elos = [], []
        for scoring, times in ("matches", 3), ("duplicate", 1):
            folder = out and out / f"{number}-{scoring}"
            pairs = round(count * times * scale)
            found, deals = scores(candidate, baseline, scoring, pairs, workers=workers, out=folder)
            costs.append(variance(found) * deals)
            elos.append(elo_and_error(found))
        (plain, plain_error), (duplicate, duplicate_error) = elos
        gap = abs(plain - duplicate) / math.hypot(plain_error, duplicate_error)
        saved.append((abs(plain) <= 25, costs[0] / costs[1]))
        figures = [f"{elo:+.1f} ± {Z95 * error:.1f}" for elo, error in elos]
        rows.append([name, *map(Figure, [*figures, f"{gap:.1f}", f"{saved[-1][1]:.1f} ×"])])
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    headers = ["change", "Elo by matches", "by duplicate", "gap in errors", "less variance"]
    print(render_table(headers, rows, "markdown"))
    close = geometric_mean(ratio for is_close, ratio in saved if is_close)
    print(f"\nWithin 25 Elo: {close:.2f} × (mark: 2.2)")
    print(f"Over the suite: {geometric_mean(ratio for _, ratio in saved):.2f} × (mark: 1.7)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="times the number of games")
    parser.add_argument("--changes", type=int, help="measure only the first so many")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", type=Path, help="keep the runs here")
    main(**vars(parser.parse_args()))
