"""The formats that are fixed before play: the round robin, the gauntlet and drawn opponents."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from twentynine.results.store.stages import Draw
from twentynine.tournaments.config.model import Config, StageConfig
from twentynine.tournaments.pairing.draw import Lots, draw_opponents
from twentynine.tournaments.pairing.format import Notebook, PairResult, Round


class RoundRobin:
    """Every entrant meets every other, for the same number of pairs."""

    def __init__(self, pairs: int) -> None:
        self._pairs = pairs
        self._has_begun = False

    def pairings(self, entrants: Sequence[str]) -> list[tuple[str, str]]:
        return list(combinations(entrants, 2))

    def next_round(self, entrants: Sequence[str]) -> Round:
        self._has_begun = True
        return Round(self.pairings(entrants), self._pairs, played_whole=True)

    def see(self, result: PairResult) -> None:
        """No result changes who meets whom."""

    def is_done(self) -> bool:
        return self._has_begun


class Gauntlet(RoundRobin):
    """Each challenger meets every other entrant, and the others don't meet."""

    def __init__(self, pairs: int, *challengers: str) -> None:
        super().__init__(pairs)
        self._challengers = challengers

    def pairings(self, entrants: Sequence[str]) -> list[tuple[str, str]]:
        present = set(self._challengers).intersection(entrants)
        met = {(min(a, b), max(a, b)) for a in present for b in entrants if a != b}
        return sorted(met)


class DrawnOpponents(RoundRobin):
    """Every entrant meets so many others. A stage's draw is its own; a ladder's `stage` is ""."""

    def __init__(
        self, pairs: int, opponents: int, stage: str, seed: str, notebook: Notebook
    ) -> None:
        super().__init__(pairs)
        self._opponents = opponents
        self._stage = stage
        self._lots = Lots(seed, "opponents", stage)
        self._notebook = notebook

    def pairings(self, entrants: Sequence[str]) -> list[tuple[str, str]]:
        earlier = self._notebook.draws(self._stage)
        pairings = draw_opponents(entrants, self._opponents, self._lots, earlier)
        self._notebook.keep_draw(Draw(self._stage, self._opponents, pairings))
        return sorted(pairings)  # as in every league, so that shards number their pairs alike


def league_for(
    config: Config | StageConfig, pairs: int, seed: str, notebook: Notebook
) -> RoundRobin:
    """The format of a ladder without stages, or of a stage that is no knockout."""
    if config.challengers:
        return Gauntlet(pairs, *config.challengers)
    if config.opponents:
        stage = config.name if isinstance(config, StageConfig) else ""
        return DrawnOpponents(pairs, config.opponents, stage, seed, notebook)
    return RoundRobin(pairs)


class StageSize(NamedTuple):
    """A stage's size, tie-breaks aside. `pairs` is for each pairing."""

    stage: StageConfig
    entrants: int
    pairings: int
    pairs: int


def stage_sizes(config: Config, entrants: set[str]) -> list[StageSize]:
    """The size of each of the config's stages, where these entrants begin the first."""
    found, size = [], len(entrants)
    for stage in config.stages:
        if stage.format == "knockout":
            pairings = max(0, size - stage.advance)
        elif stage.format == "gauntlet":
            others = len(entrants.difference(stage.challengers))
            pairings = (size * (size - 1) - others * (others - 1)) // 2
        else:
            pairings = (size * min(stage.opponents or size, size - 1) + 1) // 2
        found.append(StageSize(stage, size, pairings, ((stage.matches or config.matches) + 1) // 2))
        size = min(size, stage.advance)
    return found
