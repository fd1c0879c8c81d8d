"""Whether `compare` finds a flaw that is planted in each of the four parts, and only there.

python tests/benchmarks/compare.py [--seeds 1] [--pairs 100]
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.changes import FLAWS, greedy
from twentynine.game.view import PARTS
from twentynine.results.text.comparison import figures_of
from twentynine.results.text.formats import Figure, render_table
from twentynine.tournaments import run_comparison


def main(seeds, pairs, workers):
    rows = []
    for planted, bot in FLAWS.items():
        keywords = {"pairs": pairs, "move_time": None, "workers": workers}
        runs = [run_comparison(bot, greedy, seed=seed, **keywords).result for seed in range(seeds)]
        found = sum(
            all((p.low or 0) > 0 if p.part == planted else not p.differed for p in run.parts)
            for run in runs
        )
        cells = [
            Figure("{} ({})".format(*figures_of(part)) if part.differed else "no difference")
            for part in runs[0].parts
        ]
        rows.append([planted, *cells, Figure(f"{found} of {seeds}")])
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    print(render_table(["flaw in", *PARTS, "found, and only there"], rows, "markdown"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="the gains are those of the first")
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--workers", type=int)
    main(**vars(parser.parse_args()))
