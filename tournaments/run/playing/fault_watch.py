"""Telling the user of faults as they are booked, without drowning them."""

from collections import Counter
from pathlib import Path

from twentynine.protocol.notes import warn
from twentynine.results.store.models import Entrant, PairSummary, as_teams, seated
from twentynine.results.text.match import fault_report

FAILING_STREAK = 4
"""A bot counts as failing once it has forfeited this many matches in a row."""


class FaultWatch:
    """Reports each bot's first fault of each kind. `failing` has the bots that always forfeit."""

    def __init__(self, folder: Path) -> None:
        self.failing: set[str] = set()
        self._folder = folder
        self._seen: set[tuple[str, str]] = set()
        self._streaks: Counter[str] = Counter()

    def see(self, pair: PairSummary, first: Entrant, second: Entrant) -> None:
        """Take in a stored pair, which these two entrants played."""
        for match in pair.matches:
            versions = seated(as_teams(match.match, (first, second)))
            bots = [bot.name for bot in versions]
            for fault in match.faults:
                bot = bots[fault.seat]
                if (seen := (versions[fault.seat].origin or bot, fault.kind)) not in self._seen:
                    self._seen.add(seen)
                    warn(fault_report(self._folder, match.match, bot, fault))
            if match.end != "forfeit":
                for bot in bots:
                    self._streaks.pop(bot, None)
                self.failing.difference_update(bots)
                continue
            if versions[match.faults[-1].seat].origin:  # a variant is gone after its round
                continue
            bot = bots[match.faults[-1].seat]
            self._streaks[bot] += 1
            if self._streaks[bot] == FAILING_STREAK:
                self.failing.add(bot)
                warn(
                    f"{bot} IS FAILING EVERY MATCH: it has forfeited {FAILING_STREAK} in a row. Its"
                    " remaining matches are played last, so that it holds nobody up"
                )
