"""A fault as the store keeps it, which is a little more than a match record shows."""

from typing import Literal

from twentynine.results.records.model import Fault

When = Literal["launch", "hello", "request"]
"""When a fault came: the program could not be run, it failed to greet, or it failed a request."""


class StoredFault(Fault, frozen=True):
    """A fault and when it came, from which a replay tells what the bot had been sent."""

    when: When = "request"

    def public(self) -> Fault:
        """The fault as records and JSON output show it."""
        return Fault(self.seat, self.deal, self.kind, self.detail, self.turn, self.evidence)
