"""Who is left out of a run, and why."""

from collections.abc import Mapping

from msgspec.structs import replace

from twentynine.protocol.text import one_line
from twentynine.results.store.models import Exclusion, RunInfo
from twentynine.tournaments.config.load import as_anchor, team_without
from twentynine.tournaments.config.model import Config
from twentynine.tournaments.workers.tasks import Refused


def with_exclusions(terms: RunInfo, config: Config, refused: Mapping[str, Refused]) -> RunInfo:
    """The terms, with those whom the config leaves out, those that can't start, and their teams."""
    excluded = {} if config.only else {each.name: each for each in config.excluded}
    for name, refusal in refused.items():
        reason = one_line(refusal.reason)
        excluded[name] = Exclusion(name, reason, refusal.report, attempt=refusal.attempt)
    for name, bots in config.partnerships().items():
        if name not in refused and (missing := [bot for bot in bots if bot in refused]):
            excluded[name] = team_without(name, missing[0])
    if terms.anchor and (name := terms.anchor[0]) in excluded:
        excluded[name] = as_anchor(excluded[name])
        terms = replace(terms, anchor=None)
    return replace(terms, excluded=tuple(excluded[name] for name in sorted(excluded)))
