"""A tuning as a format: each of the tuner's batches is a round."""

from twentynine.results.stats.tuner import Names, Tuner
from twentynine.results.store.models import PairSummary
from twentynine.tournaments.pairing.format import Round, Rounds


def tuning_rounds(tuner: Tuner) -> Rounds:
    """Play the tuner's batches, and show it each one's trials when they are all in."""
    while batch := tuner.batch:
        results = yield Round(
            batch.pairings,
            batch.trials,
            played_whole=True,
            variants=batch.variants,
            pairs_ahead=tuner.ahead,
        )
        trials: dict[Names, list[PairSummary]] = {names: [] for names in batch.pairings}
        for result in results:
            one, other = result.points
            trials[(one, other) if (one, other) in trials else (other, one)].append(result.summary)
        tuner.see(trials)
