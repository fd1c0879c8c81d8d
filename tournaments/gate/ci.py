"""The files that a CI system reads: a JUnit report and GitHub's step summary."""

import os
from pathlib import Path

from twentynine.protocol.masking import without_seeds
from twentynine.protocol.notes import warn
from twentynine.results.report.privacy import Censor, RequestSeeds
from twentynine.results.store.reader import Store
from twentynine.results.text.formats import literal
from twentynine.results.text.gate import GateResult, as_block, render_result
from twentynine.tournaments.junit import JUnitFile, JUnitTest

_TO_GO_ON = 'If this job caches the run, "Re-run jobs" goes on where it stopped.'


class CiReports:
    """Writes a gate's verdict, or its error, wherever CI will look for it."""

    def __init__(self, junit: Path | None, title: str, to_go_on: str = _TO_GO_ON) -> None:
        self._junit = JUnitFile(junit, "gate", title)
        self._title = title
        self._to_go_on = to_go_on

    def verdict(self, found: GateResult, passed: bool, seconds: float) -> None:
        text = render_result(found, "table")
        test = JUnitTest(self._title, seconds, None if passed else "failure", found.summary, text)
        self._junit.write([test._replace(problem="skipped") if found.shard else test])
        summary = render_result(found, "markdown")
        if found.stopped_by == "max_time" and not passed and not found.shard:
            summary += f"\n\n{self._to_go_on}"
        _append_summary(summary)

    def error(self, message: str, seconds: float) -> None:
        if without_seeds(message) != message:  # it quotes a request, of a pair that isn't stored
            message = RequestSeeds(None).mask(message)
        headline, _, cause = message.partition("\n")
        self._junit.write([JUnitTest(self._title, seconds, "error", headline, message)])
        block = as_block(cause.strip("\n"), "markdown")
        _append_summary(f"**NO VERDICT:** {literal(headline, 'markdown')}\n\n{block}".rstrip())


def censored(cause: str | None, folder: Path) -> str | None:
    """A gate's evidence without seeds, or the values of any `options`."""
    if not cause:
        return None
    with Store.open(folder) as store:
        return without_seeds(Censor(store, for_authors=True).without_secrets(cause))


def _append_summary(markdown: str) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "a", encoding="utf-8") as file:
                file.write(f"\n### Strength gate\n\n{markdown}\n")
        except OSError as error:
            warn(f"can't add to $GITHUB_STEP_SUMMARY ({path}): {error.strerror}")
