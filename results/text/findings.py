"""What a run has found, in the words of the command that played it."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from twentynine.results.store.reader import Store


class Finding(NamedTuple):
    """A command's own result, the function that writes it in a format, and its first sentence."""

    result: Any
    render: Callable[[Any, str], str]
    summary: str


def finding_of(store: Store, out: str) -> Finding | None:
    """That of a comparison, a tuning, a pick or a history. `out` names the run in commands.

    Each such kind has `stored_KIND` in `stats/KIND.py`, and `render_KIND` and `summary_of` in
    `text/KIND.py`.
    """
    if (kind := store.info().kind) in ("ladder", "gate"):
        return None
    stats, text = (import_module(f"twentynine.results.{each}.{kind}") for each in ("stats", "text"))
    result = getattr(stats, f"stored_{kind}")(store, out)
    return Finding(result, getattr(text, f"render_{kind}"), text.summary_of(result))
