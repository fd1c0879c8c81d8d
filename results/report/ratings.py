"""Ratings drawn as bars with their intervals, and as lines while matches accumulate."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from twentynine.results.report.charts import Line, LineChart, Scale, Tick, path, spread_labels
from twentynine.results.report.overview import MatchOverview
from twentynine.results.report.wording import signed
from twentynine.results.stats.comparison import Gain
from twentynine.results.stats.pick import Candidate
from twentynine.results.stats.ratings import Rating, rate
from twentynine.results.stats.rows import Standing
from twentynine.results.stats.sprt import Estimate
from twentynine.results.stats.standings import Standings
from twentynine.results.store.models import Key, Pairing
from twentynine.results.text.standings import MOST_FOR_A_GRID

_CHECKPOINTS = 40
_CHECKPOINTS_OF_A_BIG_FIELD = 10
_COLOURS = 8
_MOST_LABELS = 20
_GOLDEN = 0.6180339887

_Interval = Standing | Gain | Candidate | Estimate
_Trail = list[tuple[int, Rating]]


class Plot(Struct, frozen=True):
    """Rows whose intervals are drawn on one axis."""

    rows: Sequence[_Interval]
    scale: Scale
    ticks: list[Tick]


def group_plots(standings: Standings) -> dict[int | None, Plot]:
    """A plot for each group of the standings, since groups can't be compared."""
    rows = standings.standings
    return {
        group: _plot([row for row in rows if row.group == group])
        for group in dict.fromkeys(row.group for row in rows)
    }


def version_plots(history: Standings, entered: Sequence[tuple[str, str]]) -> dict[str, Plot]:
    """A plot for each entrant that has had several versions, in the order that they `entered`."""
    order = {key: at for at, key in enumerate(entered)}
    versions: dict[str, list[Standing]] = {}
    for row in history.standings:
        if (row.name, row.version) in order:  # the settings that a tuning tried are left out
            versions.setdefault(row.name, []).append(row)
    return {
        name: _plot(sorted(rows, key=lambda row: order[row.name, row.version]))
        for name, rows in versions.items()
        if len(rows) > 1
    }


def gains_plot(gains: Sequence[_Interval]) -> Plot:
    """Gains in Elo, on an axis that includes zero."""
    scale = Scale.around([0, *_figures(gains)], 20)
    return Plot(gains, scale, scale.ticks(7, signed))


def _plot(rows: list[Standing]) -> Plot:
    figures = _figures(rows)
    scale = Scale.around(figures, 100)
    return Plot(rows, scale, scale.ticks(7) if figures else [])


def _figures(rows: Sequence[_Interval]) -> list[float]:
    return [each for row in rows for each in (row.low, row.elo, row.high) if each is not None]


def rating_charts(
    standings: Standings, overview: MatchOverview, anchor: float | None, labels: Mapping[Key, str]
) -> dict[int, LineChart]:
    """For each group, a chart of its ratings as mirrored pairs accumulate, if it has enough."""
    groups: dict[int, list[Standing]] = defaultdict(list)
    for row in standings.standings:
        if row.group:
            groups[row.group].append(row)
    charts = {}
    for number, rows in groups.items():
        named = sorted((r for r in rows if r.name == standings.anchor), key=lambda r: r.current)
        fixed = None
        if named and anchor is not None and named[-1].elo == round(anchor, 2):
            fixed = ((named[-1].name, named[-1].version), anchor)
        trails = _trails([(row.name, row.version) for row in rows], overview, fixed)
        if len(next(iter(trails.values()))) > 1:
            charts[number] = _chart(trails, labels)
    return charts


def _trails(
    keys: list[Key], overview: MatchOverview, anchor: tuple[Key, float] | None
) -> dict[Key, _Trail]:
    """Each entrant's rating at each checkpoint, from the first at which matches link them all.

    The pairings advance together, as in play. Each is offset within a round by a multiple of the
    golden ratio, or an entrant's matches would all come at once. Of a big field, only the first
    few entrants are followed.
    """
    members, is_big = set(keys), len(keys) > MOST_FOR_A_GRID
    pairings = {key: p for key, p in overview.pairings.items() if members & _keys(p)}
    everyone = [*keys, *sorted(set().union(*map(_keys, pairings.values())) - members)]
    pairs = sorted(
        (index + key * _GOLDEN % 1, key, half_points)
        for key in pairings
        for index, (_, half_points) in enumerate(overview.pairs[key])
    )
    checkpoints = _CHECKPOINTS_OF_A_BIG_FIELD if is_big else _CHECKPOINTS
    stops = {-(-len(pairs) * at // checkpoints) for at in range(1, checkpoints + 1)}
    counts: dict[int, list[int]] = defaultdict(lambda: [0] * 5)
    trails: dict[Key, _Trail] = {key: [] for key in (keys[:_MOST_LABELS] if is_big else keys)}
    for played, (_, key, half_points) in enumerate(pairs, 1):
        counts[key][half_points] += 1
        if played in stops:
            met = [(pairings[k].first.key, pairings[k].second.key, c) for k, c in counts.items()]
            ratings = rate(everyone, met, anchor, among=members)
            if all(rating.group == 1 for rating in ratings.values()):
                for entrant, trail in trails.items():
                    trail.append((2 * played, ratings[entrant]))
    return trails


def _keys(pairing: Pairing) -> set[Key]:
    return {pairing.first.key, pairing.second.key}


def _chart(trails: dict[Key, _Trail], labels: Mapping[Key, str]) -> LineChart:
    # The earliest ratings swing widely, so the axis is fitted to the later ones.
    settled = [rating for trail in trails.values() for _, rating in trail[len(trail) // 8 :]]
    final = [trail[-1][1] for trail in trails.values()]
    values = [r.elo for r in settled] + [each for r in final for each in (r.low, r.high)]
    up = Scale.around([value for value in values if value is not None], 100)
    across = Scale(0, next(iter(trails.values()))[-1][0])
    lines = []
    for place, (key, trail) in enumerate(trails.items()):
        middle = [(x, r.elo or 0) for x, r in trail]
        bounded = [(x, r.low, r.high) for x, r in trail if r.low is not None and r.high is not None]
        outline = [(x, low) for x, low, _ in bounded] + [(x, high) for x, _, high in bounded[::-1]]
        end = up(middle[-1][1])
        line = Line(labels[key], path(middle, across, up), end, end)
        line.dashed = not bounded
        line.band = path(outline, across, up) if bounded else ""
        line.colour = place if place < _COLOURS else None
        line.labelled = place < _COLOURS or len(trails) <= _MOST_LABELS
        lines.append(line)
    spread_labels([line for line in lines if line.labelled])
    return LineChart(across.ticks(6, "{:,}".format), up.ticks(6), lines, "matches")
