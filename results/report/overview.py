"""One pass over a run's matches, keeping the little that the report needs of each."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

from twentynine.protocol.faults import FaultKind
from twentynine.results.records.model import Fault
from twentynine.results.store.models import Key, MatchSummary, seated
from twentynine.results.store.reader import Store

FAULT_KINDS: tuple[str, ...] = get_args(FaultKind)
MOST_EXAMPLES = 20

_COLUMNS = ("gap", "pairing", "score0", "score1", "winner", "end", "deals", "faults")


class Example(NamedTuple):
    """A fault to show in full. `number` is its place among the faults of its deal, from 1."""

    match: int
    number: int
    fault: Fault


class MatchOverview:
    """What the report needs of every match, read from the summaries without any deal.

    It may be given `only` some of the matches, in whole pairs and in order.
    """

    def __init__(
        self, store: Store, history: bool, only: Sequence[MatchSummary] | None = None
    ) -> None:
        met = store.pairings(history) if only is None else [store.pairing(m.pairing) for m in only]
        self.pairings = {pairing.id: pairing for pairing in met}
        self.matches_each = 1 if store.has_trials() else 2
        """The matches in a pair. A trial has one, since its shadow is only for the replay."""
        self.columns: dict[str, list[object]] = {name: [] for name in _COLUMNS}
        """The page's list of matches. `gap` is a match's number less that of the one before, which
        compresses better. `faults` has the seat and kind of each, or is None."""
        self.pairs: dict[int, list[tuple[int, int]]] = defaultdict(list)
        """By pairing, each pair's number and its place in `Pairing.counts`, in order."""
        self.faulted: dict[tuple[Key, str], list[tuple[int, int]]] = defaultdict(list)
        """By bot and kind, the pairing and pair of each fault."""
        self.examples: dict[tuple[Key, str], list[Example]] = defaultdict(list)
        """By bot and kind, the first few faults."""
        self.timeouts: Counter[Key] = Counter()
        """By bot, the requests that it didn't answer in time."""
        last = half_points = 0
        for summary in store.summaries(history) if only is None else only:
            self._note_faults(summary)
            faults = [(fault.seat, fault.kind) for fault in summary.faults] or None
            row = (
                summary.match - last, summary.pairing, *summary.score, summary.winner,
                summary.end, summary.deals, faults,
            )  # fmt: skip
            for column, value in zip(self.columns.values(), row, strict=True):
                column.append(value)
            last = summary.match
            half_points += summary.half_points
            if self.matches_each == 1 or last % 2 == 0:
                cell = 2 * half_points // self.matches_each
                self.pairs[summary.pairing].append((summary.pair, cell))
                half_points = 0

    def match_list(self, labels: Mapping[Key, str]) -> dict[str, Any]:
        """The `columns`, and `sides`: by pairing, the name of each entrant and of its two bots."""
        sides = {
            key: [[labels[e.name, e.version] for e in (side, *side.bots)] for side in pairing.sides]
            for key, pairing in self.pairings.items()
        }
        return {"sides": sides, **self.columns}

    def _note_faults(self, summary: MatchSummary) -> None:
        for at, fault in enumerate(summary.faults, 1):
            bot = seated(summary.teams(self.pairings[summary.pairing]))[fault.seat]
            key = ((bot.name, bot.version), str(fault.kind))
            self.faulted[key].append((summary.pairing, summary.pair))
            self.timeouts[key[0]] += (fault.kind, fault.when) == ("timeout", "request")
            if len(self.examples[key]) < MOST_EXAMPLES:
                number = sum(each.deal == fault.deal for each in summary.faults[:at])
                self.examples[key].append(Example(summary.match, number, fault))
