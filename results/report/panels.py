"""The verdict and the charts that head the page of a gate or a tuning."""

from msgspec import Struct

from twentynine.results.report.charts import Line, LineChart, Scale, path
from twentynine.results.report.wording import signed
from twentynine.results.stats.gate_tally import GateTally
from twentynine.results.stats.tuning import TunedParameter
from twentynine.results.text.gate import GateResult, gate_result, why_no_verdict
from twentynine.results.text.gate_notes import lacks_shards

_MOST_POINTS = 800


class GatePanel(Struct, frozen=True):
    verdict: str
    """That of `result`, or "none" where the command ends with no verdict."""
    sentence: str
    notes: list[str]
    result: GateResult
    chart: LineChart | None
    """None where the verdict doesn't come from pairs."""


def gate_panel(tally: GateTally) -> GatePanel:
    result, chart = gate_result(tally, ""), None if tally.settings.settlement else _llr_chart(tally)
    if result.verdict is None:
        return GatePanel("none", result.summary, result.notes, result, None)
    if lacks_shards(tally):
        return GatePanel(result.verdict, result.summary, result.notes, result, chart)
    if tally.stop is None and not tally.settings.timed:
        unfinished = "NO VERDICT yet: the gate was stopped, or is still going."
        return GatePanel("none", unfinished, [], result, chart)
    # Nothing is stored when time runs out, so a gate with a time limit may only look finished.
    caveat = [] if tally.stop else ["A gate that was stopped, or is still going, reads the same."]
    if why := why_no_verdict(tally):
        return GatePanel("none", f"NO VERDICT: {why}", caveat, result, chart)
    return GatePanel(result.verdict, result.summary, result.notes + caveat, result, chart)


def _llr_chart(tally: GateTally) -> LineChart:
    """A chart of the LLR after each pair, between its two bounds."""
    points = list(enumerate([0.0, *tally.path]))
    lower, upper = tally.bounds
    across = Scale(0, max(1, tally.pairs))
    up = Scale.around([lower, upper, *tally.path], 1)
    thinned = [*points[: -1 : 1 + len(points) // _MOST_POINTS], points[-1]]
    line = Line("", path(thinned, across, up), up(tally.llr), up(tally.llr), colour=0)
    levels = [(up(upper), f"pass at {upper:+.2f}"), (up(lower), f"fail at −{-lower:.2f}")]
    return LineChart(across.ticks(6, "{:,}".format), up.ticks(6, signed), [line], "pairs", levels)


def parameter_chart(parameter: TunedParameter, trials: int) -> LineChart:
    """The path between the two bounds, and a dashed line at the value that was taken from it."""
    low, high, value = parameter.low, parameter.high, parameter.value
    across, up = Scale(0, max(1, trials)), Scale.around([low, high], 0)
    end = up(parameter.path[-1][1])
    level = path([(0, value), (across.high, value)], across, up)
    lines = [
        Line("", path(parameter.path, across, up), end, end, colour=0),
        Line(str(value), level, up(value), up(value), dashed=True),
    ]
    marks = [(up(each), f"{each:.6g}".replace("-", "−")) for each in (low, (low + high) / 2, high)]
    return LineChart(across.ticks(4, "{:,}".format), marks, lines, "trials")
