"""Keeping the organiser's secrets, and rivals' output, out of the bots' text that is published."""

import json
import os
import re
import sys
from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs
from msgspec import Raw
from msgspec.structs import astuple, replace
from numpy.typing import NDArray

from twentynine.game.shuffle import MAX_SEED, request_seeds
from twentynine.protocol import package
from twentynine.protocol.faults import Evidence
from twentynine.protocol.masking import MARK, Mask, option_secrets, without_seeds
from twentynine.protocol.notes import warn
from twentynine.protocol.process.log import log_path
from twentynine.protocol.text import clean
from twentynine.results.records.model import MatchRecord, seats_of
from twentynine.results.store.models import Exclusion
from twentynine.results.store.reader import Store

MOST_PAIRS = 5000
"""In a larger run the seeds would fill memory, so every number of their usual size counts."""

# Shorter numbers would be taken for seeds by chance, such as a traceback's line numbers.
_LONG_NUMBER = re.compile(r"(?<!\d)(?<!\d\.)[1-9]\d{4,9}(?!\d)")
_PRIVATE_COPY = r"/submissions/[^/\s]+/[0-9a-f]{16}/tree"
"""Where a fault that was stored in format 2 may say a submission was, which names the machine."""
WITHHELD = "(withheld)"
"""What stands in place of a text that may quote a bot."""
_LABEL = re.compile(r"(?:\[[^\]]*\] )?")
_STRING = r'"(?:[^"\\]|\\.)*"'
_JSON_VALUE = re.compile(rf"(?:({_STRING})(\s*:\s*))?(-?\d[\d.eE+-]*)|{_STRING}")
"""A number, with its key if it has one, or a string."""
_LINES_AT_A_TIME = 2000


class RequestSeeds:
    """The seeds of a whole run, as a process may print one many matches after it was sent it.

    With no store to work them out from, every number of their usual size is taken for one.
    """

    def __init__(self, store: Store | None) -> None:
        self._store = store

    def mask(self, text: str) -> str:
        """The text with "…" for each seed, whatever word stands before it."""
        return _LONG_NUMBER.sub(
            lambda number: MARK if int(number[0]) in self else number[0], without_seeds(text)
        )

    def __contains__(self, number: int) -> bool:
        if number > MAX_SEED:
            return False
        seeds = self._sorted
        if seeds is None:
            return number >= 10**6
        at = seeds.searchsorted(np.uint32(number))
        return bool(at < len(seeds) and seeds[at] == number)

    @cached_property
    def _sorted(self) -> NDArray[np.uint32] | None:
        store = self._store
        if not store or sum(sum(each.counts) for each in store.pairings(history=True)) > MOST_PAIRS:
            return None
        info, seeds = store.info(), array("I")
        for pair in store.pairs():
            key = info.pair_key(*store.pairing(pair.pairing).sides, pair.index)
            for deal in range(1, 1 + max(match.deals for match in pair.matches)):
                for of_seat in request_seeds(key, deal):
                    seeds.extend(of_seat)
        found = np.frombuffer(seeds, np.uint32)
        found.sort()
        return found


class Quote(NamedTuple):
    """A bot's text under a label. A log is shown scrolled to its end."""

    label: str
    text: str
    is_log: bool = False


class Censor:
    """Replaces secrets in a text with "…": `options`, local folders, and a secret run's seeds.

    `env_values` are masked too, for logs, which are stored unmasked. Unless it `quotes_bots`, it
    withholds each text whole. It never quotes those of a run that was recorded without masking.
    """

    def __init__(
        self, store: Store, env_values: Iterable[str] = (), quotes_bots: bool = True
    ) -> None:
        self._info = info = store.info()
        self.quotes_bots = quotes_bots and info.env_masked
        if quotes_bots and not info.env_masked:
            warn(
                "an older twentynine recorded this run without masking the values in `env`, so "
                "what its bots printed is withheld. `twentynine matches --reports` shows it"
            )
        self._seeds = RequestSeeds(store)
        options = [bot.options for each in store.entrants(history=True) for bot in each.bots]
        options += [bot.get("options") for bot in info.config.get("bots", ())]  # some never started
        seeds = [info.seed] if info.secret_seed else []
        self._mask = Mask([*option_secrets(options), *env_values, *seeds])
        config = info.config
        folders = [
            os.path.expanduser("~"),
            sys.prefix,
            sys.base_prefix,
            str(package.ROOT),
            os.path.realpath(platformdirs.user_cache_path("twentynine")),
            os.path.abspath(store.path.parent),
            os.path.dirname(config.get("path") or ""),
            *(bot.get("dir") for bot in config.get("bots", ())),
            *info.shard_folders,
            *(config.get("sandbox") or {}).get("mounts", ()),
        ]
        known = {each for each in folders if each and each.startswith("/") and each != "/"}
        longest_first = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
        self._folders = re.compile(
            rf"(?:(?<![\w.])|(?<=\\n))(?:{longest_first})(?![\w-])(?:{_PRIVATE_COPY})?"
        )

    def __call__(self, text: str) -> str:
        return self._folders.sub(MARK, self.without_secrets(text))

    def without_secrets(self, text: str) -> str:
        """The text censored, but for the folders, which a bot's own author needs."""
        if not self.quotes_bots:
            return WITHHELD
        text = self._mask(clean(text))
        return self._seeds.mask(text) if self._info.secret_seed else text

    def reason(self, exclusion: Exclusion) -> str:
        """Why someone was left out, censored. That of a bot that failed may quote it."""
        if exclusion.report and not self.quotes_bots:
            return "it didn't build or start"
        return self._folders.sub(MARK, self._mask(clean(exclusion.reason)))

    def evidence(self, evidence: Evidence) -> list[Quote]:
        """The parts of a fault's evidence that aren't empty, censored."""
        if not self.quotes_bots:
            return []
        parts = [
            ("Likely cause", evidence.cause, False),
            ("Process", evidence.exit, False),
            ("Stderr", evidence.stderr, True),
            ("Reply", evidence.reply, False),
            ("Request", evidence.request, False),
        ]
        return [Quote(label, self(text), is_log) for label, text, is_log in parts if text]


def without_rivals(record: MatchRecord, name: str | None) -> MatchRecord:
    """The record with `info` only from this bot's or team's seats, or from none.

    A fault of another seat keeps its kind and its place, but not its detail or evidence.
    """
    own = [] if name is None else seats_of(name, record.seats, record.teams)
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
