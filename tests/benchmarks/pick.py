"""How often `pick` finds the best bot, what that costs, and whether its figures can be trusted.

python tests/benchmarks/pick.py [--runs 50000] [--real 24] [--trials 3000]

The simulated noise is as measured on changes to `greedy`. A row in which no pick is wrong counts
as having one, which favours the round robin.
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.changes import greedy
from support.simulation import holds
from twentynine.results.stats.duplicate import gain_estimate
from twentynine.results.stats.pick import Race, result_of
from twentynine.results.stats.scores import stored_scores
from twentynine.results.stats.sprt import expected_score
from twentynine.results.store.pick import Picking
from twentynine.results.store.reader import Store
from twentynine.results.text.formats import Figure, render_table
from twentynine.results.text.pick import summary_of
from twentynine.tournaments import run_match, run_pick

PLAY = {"move_time": None, "workers": 1}


class Field(NamedTuple):
    """Simulated bots. The defaults are those of bots that each play 3.5% of cards at random."""

    elos: tuple[float, ...]
    spread: float = 0.15
    """The standard deviation of a trial's score."""
    shared: float = 0.5
    """The correlation between two bots' scores on the same deals."""
    against: float | None = None
    """The Elo of an opponent that is no candidate."""
    crashes: float = 0
    """The share of matches that the last bot forfeits. Its Elo takes that in."""

    @property
    def terms(self):
        return Picking(tuple("abcdefgh"[: len(self.elos)]), None if self.against is None else "z")

    def scores(self, rng, count):
        """A row for each bot. The noise has a kurtosis of 4 to 5, as real trials have."""
        level = self.elos[0] if self.against is None else self.against
        means = np.array([[expected_score(elo - level)] for elo in self.elos])
        noise = rng.standard_normal((len(means) + 1, count)) * rng.gamma(2, 0.5, count) ** 0.5
        noise = self.spread * (self.shared**0.5 * noise[0] + (1 - self.shared) ** 0.5 * noise[1:])
        if self.crashes:
            noise[-1] += (self.crashes - rng.binomial(2, self.crashes, count) / 2) / 2
        if self.against is None:
            noise[0] = 0
        return means + noise


SIX = (0, 0, 30, 0, 0, 0)
BEST_OF_SIX = {
    "five equal": Field(SIX),
    "five equal, the best first": Field((30, 0, 0, 0, 0, 0)),
    "spread below": Field((-20, -60, 0, -10, -40, 30)),
    "spread below, the best first": Field((30, 0, -10, -20, -40, -60)),
    "unrelated small changes": Field(SIX, 0.11, 0.1),
    "changes to the auction": Field(SIX, 0.23, 0.3),
}
OTHERS = {
    "six equal": Field((0,) * 6),
    "one of six 30 ahead": Field(SIX),
    "two equal": Field((0, 0)),
    "two, 30 apart": Field((0, 30)),
    "one of six ahead by the margin": Field((0, 0, 10, 0, 0, 0)),
    "against a bot 100 stronger": Field(SIX, 0.2, 0.7, against=100),
    "rarely differ": Field((0, 0, 10), 0.05, 0.1),
    "20 better, but crashes in a tenth": Field((0, -15), 0.05, crashes=0.1),
}


def simulate(field, rng):
    """The finished race, and the scores that it was run on."""
    race, scores = Race(field.terms), field.scores(rng, 128)
    while True:
        series = dict(zip(race.terms.bots, scores, strict=True))
        race.advance(series)
        if race.goal == race.trials:
            return race, series
        scores = np.hstack([scores, field.scores(rng, scores.shape[1])])


def picks(field, runs, rng):
    """For each run: whether it was right, whether its winner's interval held, and its result."""
    for _ in range(runs):
        race, series = simulate(field, rng)
        found = result_of(race.terms, {name: each.tolist() for name, each in series.items()})
        yield *judged(found, field.elos), found


def judged(found, elos):
    at = [bot.name for bot in found.bots].index(found.best)
    return elos[at] == max(elos), holds(found.bots[at], elos[at] - elos[0])


def wrong_and_trials(field, runs, rng):
    """How many runs picked another than the best, and their mean trials in all."""
    best, wrong, trials = field.terms.bots[np.argmax(field.elos)], 0, 0
    for _ in range(runs):
        race = simulate(field, rng)[0]
        wrong += race.left != [best]
        trials += sum(race.dropped.get(name, race.trials) for name in race.terms.bots[1:])
    return wrong, trials / runs


def round_robin(field, wrong, rng, draws):
    """The trials with which a round robin's top scorer is wrong in this share of runs.

    It has duplicate scoring too, and its length is the least that will do for these very bots.
    """
    size, best = len(field.elos), np.argmax(field.elos)
    spreads = np.full((size, size), field.spread * (2 - 2 * field.shared) ** 0.5)
    spreads[0] = spreads[:, 0] = field.spread
    np.fill_diagonal(spreads, 0)
    means = np.array([sum(expected_score(a - b) for b in field.elos) for a in field.elos])
    together = np.diag((spreads**2).sum(axis=1)) - spreads**2
    luck = rng.multivariate_normal(np.zeros(size), together, draws)
    behind = np.delete(means[best] - means, best)
    needed = (np.delete(luck - luck[:, [best]], best, axis=1) / behind).max(axis=1)
    return np.quantile(needed, 1 - wrong) ** 2 * size * (size - 1) / 2


def chances(spread, runs, rng):
    """Each run's `chance` and whether it was right, for four bots drawn with this spread in Elo."""
    fields = (Field(tuple(rng.normal(0, spread, 4))) for _ in range(runs))
    found = (next(picks(field, 1, rng)) for field in fields)
    return np.array([(result.chance, right) for right, _, result in found])


def careless(salt):
    """`greedy`, but with 4% of its cards at random. `salt` changes which."""

    def careless(turn):
        draw = turn.seed * (2 * salt + 1_000_003) % 999_983
        if turn.phase == "play" and draw % 1000 < 40:
            return turn.legal[draw // 1000 % len(turn.legal)]
        return greedy(turn)

    return careless


def real_scores(bot, other, trials):
    """Those of `bot`. Bots of the same names get the same deals."""
    run = run_match(bot, other, scoring="duplicate", matches=2 * trials, seed="measure", **PLAY)
    with Store.open(run.folder) as store:
        return stored_scores(store).of(*store.info().config["only"])


def real(runs, trials):
    """Picks among `greedy`, in each place in turn, and five weaker bots that are equal."""
    lead = gain_estimate(real_scores(greedy, careless(0), trials)).elo
    scores = [real_scores(careless(salt), careless(0), max(2, trials // 4)) for salt in (1, 2)]
    noise = f"a spread of {np.std(scores):.2f} and a correlation of {np.corrcoef(scores)[0, 1]:.2f}"
    print(f"Real bots: greedy leads by {lead:.0f} Elo. The others' trials have {noise}.")
    results = []
    for seed in range(runs):
        bots = [greedy if at == seed % 6 else careless(at) for at in range(6)]
        found = run_pick(*bots, seed=seed, max_pairs=trials, **PLAY).result
        results.append([*judged(found, [lead * (bot is greedy) for bot in bots]), found.trials])
    right, held, played = np.sum(results, axis=0)
    print(f"Real picks: {right} of {runs} right, {held} held, {played / runs:.0f} trials each.")


def table(headers, rows):
    cells = [[name, *map(Figure, figures)] for name, *figures in rows]
    print(render_table(headers, cells, "markdown"), end="\n\n", flush=True)


def simulated(runs):
    rng, few, rows = np.random.default_rng(29), max(2, runs // 50), []
    for name, field in BEST_OF_SIX.items():
        wrong, trials = wrong_and_trials(field, runs, rng)
        same, usual = (
            round_robin(field, share, rng, 40 * runs) for share in (max(wrong, 1) / runs, 0.05)
        )
        held = np.mean([held for _, held, _ in picks(field, few, rng)])
        costs = f"{trials:.0f}", f"{same:.0f}", f"{trials / same:.2f}", f"{usual:.0f}"
        rows.append([name, f"{wrong} of {runs}", *costs, f"{held:.1%}"])
    headers = ["wrong", "trials", "round robin, as often right", "ratio", "right in 95%", "holds"]
    table(["one of six is 30 ahead", *headers], rows)
    rows = []
    for name, field in OTHERS.items():
        right, held, found = zip(*picks(field, few, rng), strict=True)
        shares = np.mean(
            [right, held, [summary_of(each).startswith(f"{each.best} is best") for each in found]],
            axis=1,
        )
        trials = [each.trials for each in found]
        rows.append([name, *map("{:.1%}".format, shares), f"{np.mean(trials):.0f}", max(trials)])
    table(["bots", "right", "holds", "called best", "mean trials", "most"], rows)
    rows = []
    for spread in 7, 15, 40:
        found = chances(spread, few, rng)
        for low, high in (0, 0.8), (0.8, 0.97), (0.97, 2):
            if len(within := found[(low <= found[:, 0]) & (found[:, 0] < high)]):
                rows.append([f"{spread} Elo", len(within), *map("{:.1%}".format, within.mean(0))])
    table(["four bots, spread by", "runs", "mean chance", "right"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50_000, help="simulated, for each best of six")
    parser.add_argument("--real", type=int, default=24, help="picks among real bots")
    parser.add_argument("--trials", type=int, default=3000, help="to measure the real bots by")
    given = parser.parse_args()
    if given.runs:
        simulated(given.runs)
    if given.real:
        real(given.real, given.trials)
