"""The course of a tuning: what it plays in each round, and what it makes of the trials.

The run and the reader of its store both follow it, so the two can't disagree.
"""

from collections.abc import Generator, Iterable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from msgspec import Struct

from twentynine.results.stats.duplicate import TrialScorer, gain_estimate, gain_over
from twentynine.results.stats.sprt import Estimate
from twentynine.results.stats.spsa import Spsa
from twentynine.results.store.models import PairSummary, RunInfo, Variant, side_of
from twentynine.results.store.tuning import Values

Stage = Literal["probe", "search", "confirmation"]
Names = tuple[str, str]

_FIRST_PROBE, _FULL_PROBE = 1, 8
"""The trials at each bound of a parameter: at first, and again while it has changed no action."""


class Batch(NamedTuple):
    """The trials of one round: so many for each pairing. A pairing is in no other batch."""

    stage: Stage
    pairings: list[Names]
    trials: int
    variants: list[Variant]

    @property
    def size(self) -> int:
        """Its trials in all."""
        return self.trials * len(self.pairings)


class FaultySetting(Struct):
    """Values with which the bot faulted, how often, and the kind and match of the first fault."""

    options: Values
    faults: int
    kind: str
    match: int


_Trials = dict[Names, list[PairSummary]]
_Course = Generator[Batch, _Trials, None]


class Tuner:
    """Play its `batch`, and show it the trials, until `batch` is None."""

    def __init__(self, info: RunInfo) -> None:
        assert info.tuning
        self.terms = terms = info.tuning
        self.search = Spsa(terms.parameters, terms.pairs // terms.pairings_each, info.seed)
        self.values = terms.start
        """The best that it knows so far."""
        self.searched = [0]
        """The search's trials, at the start and after each of its rounds."""
        self.ahead = terms.pairings_each * (
            self.search.width * sum(self.search.rounds) + terms.confirm
        )
        """The trials that will follow the batch, but for any more probes."""
        self.idle: list[str] = []
        """The parameters that changed no action in a full probe."""
        self.faulty: dict[tuple[float, ...], FaultySetting] = {}
        self.gain = Estimate()
        self._rules = info.rules
        self._unproven = list(terms.parameters)
        self._course = self._whole_course()
        self.batch: Batch | None = next(self._course)

    def see(self, trials: _Trials) -> None:
        """Take in all the batch's trials, each pairing's in order of index."""
        assert self.batch
        settings = {each.name: each.options for each in self.batch.variants}
        settings[self.terms.bot] = self.terms.start
        for names in self.batch.pairings:
            self._note_faults(trials[names], [settings.get(name) for name in sorted(names)])
        try:
            self.batch = self._course.send(trials)
        except StopIteration:
            self.batch = None

    def _whole_course(self) -> _Course:
        yield from self._probe(1, _FIRST_PROBE)
        yield from self._probe(2, _FULL_PROBE)
        self.idle = [each.name for each in self._unproven]
        yield from self._search()
        yield from self._probe(3, _FULL_PROBE)  # it may matter only once the others have moved
        self.idle = [each.name for each in self._unproven]
        self.values |= {each.name: each.start for each in self._unproven}
        yield from self._confirm()

    def _probe(self, number: int, trials: int) -> _Course:
        """Play the values against each bound of each parameter that has changed no action yet."""
        bot, values = self.terms.bot, self.values
        centre = [] if values == self.terms.start else [self._variant(f"probe {number}", values)]
        probes = [
            (each, self._variant(f"probe {number}: {each.name}={end}", values | {each.name: end}))
            for each in self._unproven
            for end in (each.low, each.high)
            if end != values[each.name]
        ]
        if not probes:
            return
        variants = [variant for _, variant in probes]
        pairings = [(variant.name, centre[0].name if centre else bot) for variant in variants]
        played = yield Batch("probe", pairings, trials, centre + variants)
        for (parameter, _), names in zip(probes, pairings, strict=True):
            if parameter in self._unproven and _tell_apart(played[names]):
                self._unproven.remove(parameter)

    def _search(self) -> _Course:
        search, scorer = self.search, TrialScorer(self._rules)
        for done, trials in enumerate(search.rounds):
            steps, variants, pairings = search.next_steps(), [], []
            for number, (first, second) in enumerate(steps, done * search.width + 1):
                cards = f"step {number}"
                one = self._variant(f"{cards}a", first, cards)
                other = self._variant(f"{cards}b", second, cards)
                variants += [one, other]
                pairings.append(self._pairings(one.name, other.name))
            flat = [names for each in pairings for names in each]
            self.ahead -= trials * len(flat)
            played = yield Batch("search", flat, trials, variants)
            means = [[fmean(_scores(played, names, scorer)) for names in each] for each in pairings]
            search.move(steps, [m[0] - (m[1] if self.terms.against else 1 - m[0]) for m in means])
            self.values = search.estimate
            self.searched.append(self.searched[-1] + trials * len(flat))

    def _confirm(self) -> _Course:
        bot = self.terms.bot
        tuned = self._variant("tuned", self.values, bot, is_current=True)
        pairings, self.ahead = self._pairings(tuned.name, bot), 0
        played = yield Batch("confirmation", pairings, self.terms.confirm, [tuned])
        scores = [_scores(played, names, TrialScorer(self._rules)) for names in pairings]
        if self.terms.against:
            self.gain = gain_over(*scores)
        elif _tell_apart(played[pairings[0]]):
            self.gain = gain_estimate(*scores)
        else:
            self.gain = Estimate(0, 0, 0)

    def _pairings(self, one: str, other: str) -> list[Names]:
        """Those that compare two settings: one between them, or else one each with the opponent."""
        against = self.terms.against
        return [(one, against), (other, against)] if against else [(one, other)]

    def _variant(
        self, label: str, values: Values, cards: str | None = None, is_current: bool = False
    ) -> Variant:
        """Against an opponent, the entrants that have the same `cards` get the same deals."""
        bot, against = self.terms.bot, self.terms.against
        name = f"{bot} ({label})"
        if name == against:
            name += "-2"
        return Variant(name, bot, dict(values), cards if against else None, is_current)

    def _note_faults(self, trials: Iterable[PairSummary], sides: Sequence[Values | None]) -> None:
        for table in (table for trial in trials for table in trial.tables):
            for fault in table.faults:
                if values := sides[side_of(table.match, fault.seat)]:
                    first = FaultySetting(values, 0, fault.kind, table.match)
                    self.faulty.setdefault(tuple(values.values()), first).faults += 1


def _tell_apart(trials: Iterable[PairSummary]) -> bool:
    """Whether two settings played differently. One that can't start has no action to differ in."""
    return any(trial.differed or trial.has_faults for trial in trials)


def _scores(played: _Trials, names: Names, scorer: TrialScorer) -> list[float]:
    """What each of a pairing's trials is worth to the entrant that it names first."""
    return [scorer.score(trial, int(names[0] > names[1])).total for trial in played[names]]
