"""Keeping the organiser's secrets out of the bots' text that a report shows."""

import os
import re
import sys
from collections.abc import Iterable
from typing import NamedTuple

import platformdirs

from twentynine.protocol import package
from twentynine.protocol.faults import Evidence
from twentynine.protocol.masking import MARK, Mask, option_secrets
from twentynine.protocol.notes import warn
from twentynine.protocol.text import clean
from twentynine.results.records.redaction import WITHHELD
from twentynine.results.report.seeds import RequestSeeds
from twentynine.results.store.models import Exclusion
from twentynine.results.store.reader import Store

_PRIVATE_COPY = r"/submissions/[^/\s]+/[0-9a-f]{16}/tree"
"""Where in the cache a submission is played from, which names the machine."""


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
        self._mask = Mask([*option_secrets(options), *env_values, *[info.seed] * info.secret_seed])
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
