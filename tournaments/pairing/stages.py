"""A contest in stages, as one format: the best of each stage go on to the next."""

from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from functools import partial

from twentynine.results.stats.ratings import rate
from twentynine.results.stats.stages import round_name
from twentynine.results.store.stages import Span, StoredContest, StoredStage, StoredTie
from twentynine.tournaments.config.model import Config
from twentynine.tournaments.pairing.draw import Lots, draw_opponents
from twentynine.tournaments.pairing.format import (
    GeneratedFormat,
    Notebook,
    PairResult,
    Round,
    Rounds,
)
from twentynine.tournaments.pairing.league import league_pairings, stage_sizes

PLAY_OFF_OPPONENTS = 10
"""In a play-off, each meets all the others or this many. It is even, so that none meets more."""

EXTRA_PAIRS = 5
"""A level tie plays one more pair at a time, up to this many. Then the higher seed goes on."""


class Scoreboard:
    """A contest's results so far. It writes down how the stages stand as each round begins."""

    def __init__(self, contest: StoredContest, notebook: Notebook) -> None:
        self._contest = contest
        self._notebook = notebook
        self._counts: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0] * 5)

    def next_spans(self, pairings: Iterable[tuple[str, str]], pairs: int) -> list[Span]:
        """The next pairs of each of these pairings, after those that it has played."""
        spans = []
        for names in pairings:
            first, second = sorted(names)
            start = sum(self._counts.get((first, second), ()))
            spans.append(Span(first, second, start, start + pairs))
        return spans

    def play(
        self, spans: list[Span], title: str, is_tie_break: bool = False
    ) -> Generator[Round, list[PairResult], Counter[str]]:
        """Ask for these spans as one round. Returns each entrant's score in it, in half points."""
        pairings = [(span.first, span.second) for span in spans]
        pairs = spans[0].stop - spans[0].start if spans else 0
        if is_tie_break:
            title += ", tie-break"
        else:
            self._contest.pairs_ahead -= pairs * len(spans)
        self._notebook.keep_contest(self._contest)
        scores: Counter[str] = Counter()
        ahead = self._contest.pairs_ahead
        results = yield Round(pairings, pairs, played_whole=True, title=title, pairs_ahead=ahead)
        for result in results:
            half_points = {name: int(2 * points) for name, points in result.points.items()}
            first, second = sorted(half_points)
            self._counts[first, second][half_points[first]] += 1
            scores.update(half_points)
        return scores

    def ranks(self, names: Collection[str]) -> dict[str, int]:
        """These entrants' places by rating, on all results so far. Equal ratings share a place."""
        everyone = sorted({name for both in self._counts for name in both})
        results = [(*both, counts) for both, counts in self._counts.items()]
        ratings = rate(everyone, results, among=set(names))
        return {name: rating.rank for name, rating in ratings.items() if rating.rank}


def contest_format(config: Config, seed: str, notebook: Notebook) -> GeneratedFormat:
    """The format that plays the config's stages in turn.

    Every run decides them afresh from the first, so no decision outlives an entrant's change.
    """
    return GeneratedFormat(partial(_play_stages, config, seed, notebook))


def _play_stages(config: Config, seed: str, notebook: Notebook, entrants: Sequence[str]) -> Rounds:
    sizes = stage_sizes(config, set(entrants))
    stages = [StoredStage(each.name, each.format, each.advance) for each in config.stages]
    contest = StoredContest(stages, sum(size.pairings * size.pairs for size in sizes))
    board, field = Scoreboard(contest, notebook), Lots(seed, "seeding").shuffled(entrants)
    for stage, size in zip(stages, sizes, strict=True):
        stage.entrants = field
        if stage.format == "knockout":
            yield from _play_knockout(stage, size.pairs, board)
        else:
            pairings = league_pairings(size.stage, seed, notebook, sorted(field))
            stage.spans = board.next_spans(pairings, size.pairs)
            yield from board.play(stage.spans, stage.name)
            yield from _cut(stage, size.pairs, board, Lots(seed, "cut", stage.name))
        field = stage.advanced
    notebook.keep_contest(contest)


def _cut(stage: StoredStage, pairs: int, board: Scoreboard, lots: Lots) -> Rounds:
    """Fill in who goes on from a league. Those who are level at the cut have a play-off."""
    ranks = board.ranks(stage.entrants)
    order = sorted(lots.shuffled(stage.entrants), key=ranks.__getitem__)
    cut = stage.advance
    if cut < len(order) and ranks[order[cut - 1]] == ranks[order[cut]]:
        stage.level = [name for name in order if ranks[name] == ranks[order[cut]]]
        pairings = draw_opponents(stage.level, PLAY_OFF_OPPONENTS, lots)
        stage.play_off = board.next_spans(pairings, pairs)
        scores = yield from board.play(stage.play_off, stage.name, is_tie_break=True)
        order.sort(key=lambda name: (ranks[name], -scores[name]))
        stage.by_lot = scores[order[cut - 1]] == scores[order[cut]]
    stage.advanced = order[:cut]


def _play_knockout(stage: StoredStage, pairs: int, board: Scoreboard) -> Rounds:
    """Play the stage's rounds until as many are left as advance, and fill in what happens."""
    seeds = {name: seed for seed, name in enumerate(stage.entrants)}
    left = stage.entrants
    ties = list(_first_round(left, stage.advance))
    while len(left) > stage.advance:
        stage.rounds.append(ties)
        title = f"{stage.name}, {round_name(len(ties), stage.advance)}"
        yield from _decide(ties, pairs, title, board)
        left = [tie.winner for tie in ties if tie.winner]
        next_up = zip(left[::2], left[1::2], strict=False)
        ties = [StoredTie(tuple(sorted(names, key=seeds.__getitem__))) for names in next_up]
    stage.advanced = sorted(left, key=seeds.__getitem__)


def _first_round(seeded: list[str], advance: int) -> Iterator[StoredTie]:
    """The best seed meets the worst, and so on. Places that nobody fills are byes for the best."""
    places = list(range(advance))
    while len(places) < len(seeded):
        last = 2 * len(places) - 1
        places = [each for place in places for each in (place, last - place)]
    for both in zip(places[::2], places[1::2], strict=False):
        names = tuple(seeded[place] for place in both if place < len(seeded))
        yield StoredTie(names) if len(names) == 2 else StoredTie(names, [], names[0], "bye")


def _decide(ties: list[StoredTie], pairs: int, title: str, board: Scoreboard) -> Rounds:
    level = [tie for tie in ties if not tie.winner]
    for extra in range(1 + EXTRA_PAIRS):
        if not level:
            return
        spans = board.next_spans([(tie.names[0], tie.names[1]) for tie in level], pairs)
        for tie, span in zip(level, spans, strict=True):
            tie.spans.append(span)
        points = yield from board.play(spans, title, is_tie_break=extra > 0)
        for tie in level:
            if points[tie.names[0]] != points[tie.names[1]]:
                tie.winner = max(tie.names, key=points.__getitem__)
                tie.decided_by = "extra pairs" if extra else "matches"
        level, pairs = [tie for tie in level if not tie.winner], 1
    for tie in level:
        tie.winner, tie.decided_by = tie.names[0], "seeding"
