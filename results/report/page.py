"""Putting the report together."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

from msgspec import Struct, structs

from twentynine.game.rules import nearest_preset
from twentynine.results.report.overview import FAULT_KINDS, MatchOverview
from twentynine.results.report.panels import gate_panel
from twentynine.results.report.privacy import Censor
from twentynine.results.report.profiles import profiles
from twentynine.results.report.ratings import group_plots, rating_charts, version_plots
from twentynine.results.report.rendering import template
from twentynine.results.report.replays import packed_pair
from twentynine.results.report.selection import (
    Selection,
    Wanted,
    costliest_deals,
    last_ties,
    select,
)
from twentynine.results.report.wording import name_parts
from twentynine.results.stats.bot_stats import BotStats
from twentynine.results.stats.comparison import stored_comparison
from twentynine.results.stats.gate_tally import stored_gate
from twentynine.results.stats.standings import Standings, standings
from twentynine.results.stats.tuning import stored_tuning
from twentynine.results.store.models import Key
from twentynine.results.store.reader import Store
from twentynine.results.text.standings import version_labels

PAGE_BYTES = 9_500_000
"""By default, no more replays are added once the page is this large."""
REPLAY_BYTES = 6_000_000
"""By default, replays fill at most this much of the page, which also bounds the time taken."""


class Page(Struct, frozen=True):
    """A finished report, with the number of matches that it lists and that have a replay."""

    html: str
    matches: int
    replays: int


class Edition(Struct, frozen=True):
    """One writing of a page that is kept current. A later one has a higher `number`.

    `beacon` is the name of the script beside it that gives the latest number.
    """

    number: int
    beacon: str


def report(
    store: Store,
    censor: Censor,
    wanted: Wanted,
    history: bool = False,
    edition: Edition | None = None,
) -> Page:
    """Write a run's report. With `history`, it includes retired versions and removed bots."""
    stats = store.bot_stats(history)
    found, overview = standings(store, history, stats), MatchOverview(store, history)
    page = template("report.html")
    facts = _facts(store, censor, found, overview, stats) | {"edition": edition}
    comparison = stored_comparison(store, "RUN")
    facts |= {"comparison": comparison, "tuning": stored_tuning(store, "RUN")}
    facts = as_published(facts, censor)
    highlights = costliest_deals(comparison) if comparison else last_ties(store, overview)

    @cache
    def pack(pair: int) -> tuple[str, int]:
        halves = map(store.record, (2 * pair - 1, 2 * pair))
        return packed_pair(map(censor.record, halves))

    def written(room: int) -> tuple[str, Selection]:
        selection = select(store, overview, found, wanted, room, pack, highlights)
        return page.render(facts, selection=censor.named(selection)), selection

    html, selection = written(REPLAY_BYTES)
    if wanted.replays is None and len(html.encode()) > PAGE_BYTES:
        bare = page.render(facts, selection=Selection({}, ""))
        html, selection = written(PAGE_BYTES - len(bare.encode()))
    return Page(html, found.matches_played, overview.matches_each * len(selection.replays))


def as_published(facts: dict[str, Any], censor: Censor) -> dict[str, Any]:
    """A page's values under the bots' public names, with the parts of those that are long."""
    facts = censor.named(facts)
    parts = {"name_parts": name_parts(facts["labels"].values())}
    return facts | parts | {"match_list": facts["match_list"] | parts}


def common_facts(store: Store, censor: Censor, found: Standings) -> dict[str, Any]:
    """The values that an entrant's page shows, as the public one does.

    The stored config is left out, since it holds paths and may hold tokens. So is a secret seed.
    """
    info = store.info()
    return {
        "censor": censor,
        "standings": found,
        "labels": version_labels(found),
        "has_teams": any(row.bots[0] != row.name for row in found.standings),
        "sharing_rank": Counter((row.group, row.rank) for row in found.standings if row.rank),
        "fault_kinds": FAULT_KINDS,
        "info": structs.replace(info, config={}, seed="" if censor.hides_seed else info.seed),
        "rules": structs.asdict(info.rules),
        "release": version("twentynine"),
        "edition": None,
    }


def _facts(
    store: Store,
    censor: Censor,
    found: Standings,
    overview: MatchOverview,
    stats: Mapping[Key, BotStats],
) -> dict[str, Any]:
    """The values that the public page shows."""
    info, labels, gate = store.info(), version_labels(found), stored_gate(store)
    entrants, everyone = store.entrants(found.history), store.entrants(history=True)
    everyone = [each for each in everyone if not each.is_variant or each in entrants]
    retired = any(not entrant.current for entrant in everyone)
    past = standings(store, history=True) if retired and not found.history else found
    preset, changes = nearest_preset(info.rules)
    return common_facts(store, censor, found) | {
        "entrants": entrants,
        "removed": sorted({e.name for e in everyone} - {e.name for e in entrants}),
        "groups": group_plots(found),
        "opponents": {
            (row.name, row.version): {(met.name, met.version): met for met in row.head_to_head}
            for row in found.standings
        },
        "versions": version_plots(past, [entrant.key for entrant in everyone]),
        "progress": rating_charts(found, overview, info.anchor and info.anchor[1], labels),
        "gate": gate and gate_panel(gate),
        "profiles": profiles(found, entrants, stats, overview),
        "match_list": overview.match_list(labels),
        "preset": preset,
        "changed_switches": changes,
    }
