"""A match as one entrant may read it: with nothing that its rivals printed."""

from msgspec.structs import replace

from twentynine.protocol.faults import Evidence
from twentynine.results.records.model import MatchRecord

WITHHELD = "(withheld)"
"""What stands in place of a text that may quote a bot."""


def without_rivals(record: MatchRecord, name: str | None) -> MatchRecord:
    """The record with `info` only from this bot's or team's seats, or from none.

    A fault of another seat keeps its kind and its place, but not its detail or evidence.
    """
    own = {seat for seat in range(4) if name in (record.seats[seat], record.teams[seat % 2])}
    deals = [
        replace(
            deal, info=[(turn, info) for turn, info in deal.info if deal.actions[turn][0] in own]
        )
        for deal in record.deals
    ]
    faults = [
        fault if fault.seat in own else replace(fault, detail=WITHHELD, evidence=Evidence())
        for fault in record.faults
    ]
    return replace(record, deals=deals, faults=faults)
