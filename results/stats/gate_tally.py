"""A gate's count of pairs, the same whether they are being played or read from its store."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from twentynine.game.rules import Rules
from twentynine.protocol.faults import FaultKind
from twentynine.results.stats.duplicate import TrialScorer
from twentynine.results.stats.gate_forecast import verdict_of_equals
from twentynine.results.stats.sprt import Estimate, Hypotheses, Verdict, add_score, estimate, llr
from twentynine.results.store.models import PairSummary, Scoring, Shard, StoredFault, side_of
from twentynine.results.store.reader import Store
from twentynine.results.store.schema import plain_errors

Stop = Literal["llr", "max_faults", "max_pairs", "baseline_faults"]
Reason = Literal["unchanged", "baseline_missing", "baseline_start", "baseline_faults"]


class Settlement(Struct, frozen=True):
    """Why a gate was settled without its test: the bot is unchanged, or has no sound baseline."""

    reason: Reason
    detail: str = ""
    """How it shows that the baseline is missing."""
    files: tuple[str, ...] = ()
    """The documents that differ, for a bot that is unchanged."""
    passed_check: bool | None = None
    """The candidate's result in `check`, where there is no baseline."""
    cause: str | None = None
    """The evidence of the baseline's failure, or of the candidate's if it failed the check."""


class PlacedFault(NamedTuple):
    match: int
    fault: StoredFault


class GateSettings(Struct, frozen=True):
    """A gate's settings, as kept in `RunInfo.gate`. `candidate` and `baseline` name entrants."""

    candidate: str
    baseline: str
    test: Hypotheses = Hypotheses()
    max_pairs: int = 5000
    max_faults: int | None = None
    require_difference: bool = False
    on_inconclusive: str | None = None
    timed: bool = False
    """Whether the gate had a time limit."""
    forgive_lone_timeout: bool = False
    allow_broken_baseline: bool = False
    remarks: tuple[str, ...] = ()
    """Sentences on how the two sides were made, which the verdict's reader should see."""
    settlement: Settlement | None = None
    """In a shard, one for `baseline_faults` is only held ready, in case the whole gate ends so."""
    missing_shards: tuple[Shard, ...] = ()
    """In a merged gate, those that weren't given, or that stopped for no reason of their own."""
    counts_late_faults: bool = False
    """Whether `add_late_faults` applies, which it didn't before 0.3.0."""


class GateTally:
    """The state of a gate's test: its pairs so far, its LLR and its verdict.

    Pairs count in order of index, whatever order they are added in, until the test stops. In order
    of completion, quick pairs would count first, and they are no fair sample. Under duplicate
    scoring each pair is a trial, whose value depends on the `rules`.

    A `shard`'s tally has only its own pairs, which give no verdict. It stops when they run out, or
    when their faults alone show that the whole gate has stopped.
    """

    def __init__(
        self,
        settings: GateSettings,
        scoring: Scoring = "matches",
        rules: Rules | None = None,
        shard: Shard | None = None,
    ) -> None:
        self.settings = settings
        self.scoring = scoring
        self.shard = shard
        self.indexes = (shard or Shard()).share(range(settings.max_pairs))
        """Those of the pairs that it may come to."""
        self.path: list[float] = []
        """The LLR after each pair that counted."""
        self.left_out: list[int] = []
        """The pairs in which the baseline faulted, by number."""
        self.candidate_faults = 0
        self.baseline_faults = 0
        self.timeouts = 0
        """Those of the candidate's faults that were timeouts."""
        self.first_faults: dict[FaultKind, PlacedFault] = {}
        """The candidate's first fault of each kind, earliest first."""
        self.first_baseline_fault: PlacedFault | None = None
        self.shadow_faults = 0
        """Those of either side's faults that came at a trial's shadow table."""
        self.late_pairs: list[int] = []
        """The pair that failed the gate though the test never came to it, if any, by number."""
        self.differed = False
        """Whether the two sides have ever played differently on the same cards."""
        self.stop: Stop | Reason | None = None if self.indexes else "max_pairs"
        """Why the test has stopped, or None while it goes on."""
        self._side = int(settings.baseline < settings.candidate)  # a pairing is in order of name
        self._waiting: dict[int, PairSummary] = {}
        self._scorer = TrialScorer(rules or Rules()) if scoring == "duplicate" else None
        self.counts: list[int] | dict[float, float] = {} if self._scorer else [0, 0, 0, 0, 0]
        """The numbers of pairs in which the candidate scored 0, ½, 1, 1½ and 2, or its trials."""

    @property
    def pairs(self) -> int:
        """The number of pairs that count in the test."""
        return len(self.path)

    @property
    def played(self) -> int:
        """The number of pairs that count or were left out."""
        return self.pairs + len(self.left_out)

    @property
    def llr(self) -> float:
        """The log-likelihood ratio so far. It rises with evidence for the candidate."""
        return self.path[-1] if self.path else 0.0

    @property
    def bounds(self) -> tuple[float, float]:
        """The LLR at which the candidate fails, and that at which it passes."""
        return (self.settings.test.lower, self.settings.test.upper)

    @property
    def forgiven(self) -> int:
        """The candidate's faults that don't count toward `max_faults`: its only timeout, if any."""
        return int(self.settings.forgive_lone_timeout and self.timeouts == 1)

    @property
    def verdict(self) -> Verdict:
        if settled := self.settings.settlement:
            if settled.reason == "unchanged":
                return verdict_of_equals(self.settings.test)
            return "pass" if settled.passed_check else "fail"
        return "fail" if self.stop == "max_faults" else self.settings.test.verdict(self.llr)

    @property
    def estimate(self) -> Estimate:
        return estimate(self.counts)

    def remark(self, *sentences: str) -> None:
        self.settings = replace(self.settings, remarks=(*self.settings.remarks, *sentences))

    def settle(self, settlement: Settlement) -> None:
        """End the gate with a verdict that doesn't come from its pairs."""
        self.settings = replace(self.settings, settlement=settlement)
        if not (self.shard and settlement.reason == "baseline_faults"):
            self.stop = settlement.reason

    def add(self, pair: PairSummary) -> None:
        """Take in a pair. It counts once all earlier pairs have been added."""
        self._waiting[pair.index] = pair
        while self.stop is None and self.indexes[self.played] in self._waiting:
            self._count(self._waiting.pop(self.indexes[self.played]))
            self.stop = self._reason_to_stop()

    def add_late_faults(self, pairs: Iterable[PairSummary]) -> None:
        """Where no fault is allowed, fail for one in a pair that the test never came to.

        Shards, and a gate that is resumed with wider bounds, hold such pairs. Their timeouts don't
        count, or each pair that was played for nothing would be one more chance of a stall.
        """
        applies = self.settings.counts_late_faults and self.settings.max_faults == 0
        for pair in pairs if applies and self.verdict != "fail" else ():
            if any(is_own and each.fault.kind != "timeout" for each, is_own in self._faults(pair)):
                self._count_faults(pair)
                self.stop, self.late_pairs = "max_faults", [pair.pair]
                return

    def _faults(self, pair: PairSummary) -> list[tuple[PlacedFault, bool]]:
        """Each fault in a pair, and whether it is the candidate's."""
        return [
            (PlacedFault(match.match, fault), side_of(match.match, fault.seat) == self._side)
            for match in pair.matches
            for fault in match.faults
        ]

    def _count_faults(self, pair: PairSummary) -> None:
        for each, is_own in self._faults(pair):
            if is_own:
                self.candidate_faults += 1
                self.first_faults.setdefault(each.fault.kind, each)
                self.timeouts += each.fault.kind == "timeout"
            else:
                self.baseline_faults += 1
                self.first_baseline_fault = self.first_baseline_fault or each
        self.shadow_faults += sum(len(match.faults) for match in pair.matches if match.is_shadow)

    def _count(self, pair: PairSummary) -> None:
        self._count_faults(pair)
        side, own = self._side, [is_own for _, is_own in self._faults(pair)]
        if not all(own):
            self.left_out.append(pair.pair)
            return
        self.differed |= pair.differed or bool(own)
        if isinstance(self.counts, list):
            self.counts[4 - pair.half_points if side else pair.half_points] += 1
        else:
            assert self._scorer
            add_score(self.counts, self._scorer.score(pair, side).total)
        self.path.append(llr(self.counts, self.settings.test.elo0, self.settings.test.elo1))

    def _reason_to_stop(self) -> Stop | None:
        most = self.settings.max_faults
        if most is not None and self.candidate_faults - self.forgiven > most:
            return "max_faults"
        # To stop here may be to pass untested, so not while most pairs count, nor while those
        # that do speak against a pass. A shard can't know either.
        can_tell = self.shard or self.llr < 0 or self.pairs > len(self.left_out)
        goes_on = self.settings.allow_broken_baseline and can_tell
        dealt = self.indexes[self.played - 1] + 1
        if len(self.left_out) > max(3, 0.02 * dealt) and not goes_on:
            return "baseline_faults"
        if not self.shard and self.settings.test.verdict(self.llr) != "inconclusive":
            return "llr"
        return "max_pairs" if self.played >= len(self.indexes) else None


def stored_gate(store: Store) -> GateTally | None:
    """The state of the test after a store's pairs, or None for a run that is no gate."""
    info, pairings = store.info(), store.pairings()
    if info.gate is None:
        return None
    with plain_errors(store.path):
        settings = msgspec.convert(info.gate, GateSettings)
    tally = GateTally(settings, info.scoring, info.rules, info.shard)
    pairs = list(store.pairs(pairings[0].id)) if pairings else []
    for pair in pairs:
        tally.add(pair)
    tally.add_late_faults(pairs)
    if tally.settings.settlement:
        tally.settle(tally.settings.settlement)
    return tally if pairings or tally.stop else None
