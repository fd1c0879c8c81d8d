"""A tuning's result, written out in each format."""

import yaml

from twentynine.protocol.text import counted
from twentynine.results.stats.tuning import TunedParameter, TuningResult
from twentynine.results.text.formats import (
    Cell,
    Figure,
    bounds_text,
    literal,
    render_json,
    render_table,
    values_text,
)
from twentynine.results.text.match import replay_command

_MOST_FAULTY = 5
_CSV_KEYS = ("name", "low", "high", "start", "value", "on_bound", "idle")


def render_tuning(found: TuningResult, format: str) -> str:
    if format == "json":
        return render_json(found)
    if format == "csv":
        rows = [[getattr(each, key) for key in _CSV_KEYS] for each in found.parameters]
        gain = [found.elo, found.low, found.high]
        headers = [*_CSV_KEYS, "elo", "elo_low", "elo_high"]
        return render_table(headers, [row + gain for row in rows], format)
    cells: list[list[Cell]] = [
        [each.name, Figure(f"{each.low} to {each.high}"), each.start, each.value]
        for each in found.parameters
    ]
    headers = ["parameter", "range", "start", "tuned" if found.finished else "so far"]
    blocks = [literal(summary_of(found), format), render_table(headers, cells, format)]
    blocks += [literal(note, format) for note in notes_on(found)]
    if found.faults:
        blocks.append(_faults(found, format))
    options = options_yaml(found)
    if format == "markdown":  # indented, since a name could close a fence
        options = "\n".join(f"    {line}" for line in options.split("\n"))
    return "\n\n".join([*blocks, options])


def options_yaml(found: TuningResult) -> str:
    """The tuned values, to paste under the bot in a config."""
    return yaml.safe_dump({"options": found.options}, sort_keys=False, allow_unicode=True).rstrip()


def summary_of(found: TuningResult) -> str:
    """The gain, and whether it can be told from zero."""
    if not found.finished:
        searched = counted(found.pairs, "trial")
        return f"The tuning is unfinished, after {searched} of search. No gain is confirmed yet."
    assert found.elo is not None
    where = f"{counted(found.confirm, 'trial')} on fresh deals"
    where += f" against {found.against}" if found.against else ""
    interval = bounds_text(found.low, found.high)
    if found.low is not None and found.high is not None:
        interval = f"95% interval {interval}"
    figures = f"{round(found.elo):+} Elo ({interval}, in {where})"
    if found.low is not None and found.low > 0:
        return f"The tuned {found.bot} is stronger than at the start: {figures}."
    if found.high is not None and found.high < 0:
        return f"The tuned {found.bot} is weaker than at the start: {figures}. Keep the old values."
    return f"The gain can't be told from zero: {figures}."


def notes_on(found: TuningResult) -> list[str]:
    notes = [note for each in found.parameters if (note := _note_on(each, found.finished))]
    if found.finished and any(each.options == found.options for each in found.faults):
        notes.append("The bot faulted with the tuned values too. Mend that before you use them.")
    return notes


def _note_on(parameter: TunedParameter, is_final: bool) -> str | None:
    if parameter.idle:
        kept = ", so it keeps its start" if is_final else ""
        return f"{parameter.name} never changed an action{kept}. Is its name misspelt?"
    if parameter.on_bound:
        side = "lower" if parameter.on_bound == "low" else "upper"
        bound = getattr(parameter, parameter.on_bound)
        return f"{parameter.name} ended on its {side} bound, {bound}. Its best may lie beyond."
    return None


def _faults(found: TuningResult, format: str) -> str:
    text = f"{found.bot} faulted with {counted(len(found.faults), 'setting')}"
    text = literal(text, format) + (", first with:" if len(found.faults) > _MOST_FAULTY else ":")
    for each in found.faults[:_MOST_FAULTY]:
        what = literal(f"{values_text(each.options)}: {each.kind}", format)
        command = literal(replay_command(found.out, each.match), "table")
        if format == "markdown":
            text += f"\n\n- {what}\n\n      {command}"
        else:
            text += f"\n  {what}\n    {command}"
    return text
