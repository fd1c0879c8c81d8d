"""A contest in stages, as one format: the best of each stage go on to the next."""

from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence

from twentynine.results.stats.ratings import rate
from twentynine.results.stats.stages import round_name
from twentynine.results.store.stages import Span, StoredContest, StoredStage, StoredTie
from twentynine.tournaments.config.model import Config, StageConfig
from twentynine.tournaments.pairing.draw import Lots, draw_opponents
from twentynine.tournaments.pairing.format import Notebook, PairResult, Round
from twentynine.tournaments.pairing.league import league_for, stage_sizes

Rounds = Generator[Round, list[PairResult], None]
"""A stage as it goes: it yields each round, and is sent that round's results."""

PLAY_OFF_OPPONENTS = 10
"""In a play-off, each meets all the others or this many. It is even, so that none meets more."""

EXTRA_PAIRS = 5
"""A level tie plays one more pair at a time, up to this many. Then the higher seed goes on."""


class Scoreboard:
    """A contest's results so far.

    `pairs_ahead` starts as all that the stages will play, tie-breaks aside, and counts down.
    """

    def __init__(self, pairs_ahead: int) -> None:
        self.pairs_ahead = pairs_ahead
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
            self.pairs_ahead -= pairs * len(spans)
        scores: Counter[str] = Counter()
        round = Round(pairings, pairs, played_whole=True, title=title, pairs_ahead=self.pairs_ahead)
        for result in (yield round):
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


class Stages:
    """Plays the config's stages in turn, and writes down how they stand as each round begins.

    Every run decides them afresh from the first, so no decision outlives an entrant's change.
    """

    def __init__(self, config: Config, seed: str, notebook: Notebook) -> None:
        self._config = config
        self._seed = seed
        self._notebook = notebook
        stages = [StoredStage(each.name, each.format, each.advance) for each in config.stages]
        self._contest = StoredContest(stages)
        self._board = Scoreboard(0)
        self._rounds: Rounds | None = None
        self._round: Round | None = None
        self._results: list[PairResult] = []

    def next_round(self, entrants: Sequence[str]) -> Round:
        if self._rounds is None:
            self._rounds = self._play(entrants)
            self._begin(next(self._rounds, None))
        return self._round or Round([], 0)

    def see(self, result: PairResult) -> None:
        assert self._rounds and self._round
        self._results.append(result)
        if len(self._results) == len(self._round.pairings) * self._round.pairs:
            try:
                self._begin(self._rounds.send(self._results))
            except StopIteration:
                self._begin(None)

    def is_done(self) -> bool:
        return self._rounds is not None and self._round is None

    def _begin(self, round: Round | None) -> None:
        self._round, self._results = round, []
        self._contest.pairs_ahead = self._board.pairs_ahead
        self._notebook.keep_contest(self._contest)

    def _play(self, entrants: Sequence[str]) -> Rounds:
        sizes = stage_sizes(self._config, set(entrants))
        self._board = Scoreboard(sum(size.pairings * size.pairs for size in sizes))
        field = Lots(self._seed, "seeding").shuffled(entrants)
        for stage, size in zip(self._contest.stages, sizes, strict=True):
            stage.entrants = field
            if stage.format == "knockout":
                yield from _play_knockout(stage, size.pairs, self._board)
            else:
                yield from self._play_league(stage, size.stage, size.pairs)
            field = stage.advanced

    def _play_league(self, stage: StoredStage, config: StageConfig, pairs: int) -> Rounds:
        board, lots = self._board, Lots(self._seed, "cut", stage.name)
        league = league_for(config, pairs, self._seed, self._notebook)
        stage.spans = board.next_spans(league.pairings(sorted(stage.entrants)), pairs)
        yield from board.play(stage.spans, stage.name)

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
