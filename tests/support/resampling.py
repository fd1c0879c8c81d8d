"""Simulated gates and matches, on real pairs or trials that are drawn again at random."""

import numpy as np
from msgspec.structs import replace

from support.simulation import holds
from twentynine.game.rules import Rules
from twentynine.results.stats.gate_tally import GateSettings, GateTally
from twentynine.results.stats.ratings import Totals, rate
from twentynine.results.stats.scores import Scores
from twentynine.results.stats.sprt import ELO_PER_LOGIT
from twentynine.tournaments.config.model import Config
from twentynine.tournaments.pairing.precision import precision_round

HUB = "c"


def true_elo(pairs, scoring):
    """The lead of a pairing's first entrant, over all these pairs."""
    scores = Scores(Rules(), scoring)
    mean = np.mean([scores.add(("a", HUB), pair) for pair in pairs])
    return float(ELO_PER_LOGIT * np.log(mean / (1 - mean)))


def gates_against(test, candidates, baselines, scoring, elo, runs, seed):
    """Each run's verdict, its pairs, and whether its interval held `elo`.

    The two lists have the pairs that each played against a third bot, on the same deals.
    """
    rng = np.random.default_rng(seed)
    for _ in range(runs):
        tally = GateTally(GateSettings("a", "b", test, against=HUB), scoring)
        while not tally.stop:
            at, index = rng.integers(len(candidates)), tally.played
            tally.add(replace(candidates[at], index=index), ("a", HUB))
            tally.add(replace(baselines[at], index=index), ("b", HUB))
        yield tally.verdict, tally.pairs, holds(tally.estimate, elo)


def matches_to(precision, pairs, scoring, runs, seed):
    """Each run's pairs, and whether the interval of its lead held the truth."""
    rng, elo = np.random.default_rng(seed), true_elo(pairs, scoring)
    config = Config("", (), matches=10**6, scoring=scoring, precision=precision, only=("a", HUB))
    for _ in range(runs):
        scores = Scores(Rules(), scoring)
        while round := precision_round(config, scores):
            for at in rng.integers(len(pairs), size=round.pairs):
                scores.add(("a", HUB), pairs[at])
        totals = Totals.of_scores(scores.of("a", HUB))
        yield totals.pairs, holds(rate("ab", [("a", "b", totals)], ("b", 0))["a"], elo)
