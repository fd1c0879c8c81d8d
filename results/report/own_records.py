"""One entrant's records and log, made fit to hand to it."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

from msgspec import Raw
from msgspec.structs import astuple, replace

from twentynine.protocol.faults import Evidence
from twentynine.protocol.masking import MARK
from twentynine.protocol.process.log import log_path
from twentynine.results.records.model import MatchRecord
from twentynine.results.records.redaction import without_rivals
from twentynine.results.report.privacy import Censor

_LABEL = re.compile(r"(?:\[[^\]]*\] )?")
_STRING = r'"(?:[^"\\]|\\.)*"'
_JSON_VALUE = re.compile(rf"(?:({_STRING})(\s*:\s*))?(-?\d[\d.eE+-]*)|{_STRING}")
"""A number, with its key if it has one, or a string."""
_LINES_AT_A_TIME = 2000


def own_record(record: MatchRecord, name: str, censor: Censor) -> MatchRecord:
    """The record with nothing that a rival printed, and with the rest censored."""
    if not censor.quotes_bots:
        return without_rivals(record, None)
    record = without_rivals(record, name)
    deals = [
        replace(deal, info=[(turn, _censored_info(info, censor)) for turn, info in deal.info])
        for deal in record.deals
    ]
    faults = [
        replace(
            fault,
            detail=censor(fault.detail),
            evidence=Evidence(*(text and censor(text) for text in astuple(fault.evidence))),
        )
        for fault in record.faults
    ]
    return replace(record, deals=deals, faults=faults)


def log_files(logs: Path, bot: str) -> list[Path]:
    """Those that a bot has, starting with the one that was moved aside when it was full."""
    latest = log_path(logs, bot)
    return [path for path in (latest.with_suffix(".log.1"), latest) if path.is_file()]


def own_log(logs: Path, bot: str, censor: Censor) -> Iterator[str]:
    """A bot's log, censored, in pieces."""
    for path in log_files(logs, bot):
        with path.open(encoding="utf-8", errors="replace") as file:
            yield from _censored_lines(file, censor)


def _censored_lines(lines: Iterable[str], censor: Censor) -> Iterator[str]:
    """Each line's label is set aside meanwhile, so that a secret is found across line breaks."""
    for label, alike in groupby(lines, lambda line: (_LABEL.match(line) or [""])[0]):
        while batch := [line[len(label) :] for line in islice(alike, _LINES_AT_A_TIME)]:
            text = censor("".join(batch).removesuffix("\n"))
            yield censor(label) + text.replace("\n", "\n" + label) + "\n"


def _censored_info(info: Raw, censor: Censor) -> Raw:
    """A bot's `info`, still as JSON. A number that is masked becomes a string."""

    def string(token: str) -> str:
        text = json.loads(token)
        return token if (kept := censor(text)) == text else json.dumps(kept, ensure_ascii=False)

    def value(found: re.Match[str]) -> str:
        key, colon, number = found.groups("")
        if not number:
            return string(found[0])
        named = (key and string(key)) + colon  # a number may be masked for its key, as a seed is
        return named + (number if censor(named + number).endswith(number) else f'"{MARK}"')

    text = bytes(info).decode(errors="replace")
    if "\\" not in text and censor(text) == text:
        return info
    return Raw(_JSON_VALUE.sub(value, text).encode())
