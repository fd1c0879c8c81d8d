"""What goes to stderr: notes, warnings, errors, and live displays on a terminal."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

import click

from twentynine.protocol.notes import Note, listening
from twentynine.protocol.text import clean

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_MAX_REMEMBERED = 1000

_warned: set[str] = set()
_live: "Live | None" = None


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour(stream: TextIO) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR")


def show_note(event: Note) -> None:
    """Show a note. A warning is shown once, however many workers and processes raise it."""
    if not event.is_warning:
        note(event.text)
    elif event.text not in _warned:
        if len(_warned) < _MAX_REMEMBERED:
            _warned.add(event.text)
        note(event.text, "warning: ", "yellow")


def set_up(context: click.Context) -> None:
    """Show the library's notes until the command ends, and never fail on an odd character."""
    context.with_resource(listening(show_note))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def note(text: str, label: str = "", colour: str | None = None) -> None:
    """Print a line on stderr, above any live display. The `label` before it is in `colour`."""
    if label and wants_colour(sys.stderr):
        label = click.style(label, fg=colour, bold=True)
    line = label + clean(text)
    with suppress(OSError):  # a closed terminal or a full disk must not hide the exit status
        if _live:
            from rich.text import Text

            _live.console.print(Text.from_ansi(line), soft_wrap=True)
        else:
            print(line, file=sys.stderr, flush=True)


def echo(text: str) -> None:
    """Print a line on stdout, which may be the terminal that a live display is on."""
    shown = _live if sys.stdout.isatty() else None
    if shown:
        shown.stop()
    click.echo(text)
    if shown:
        shown.start(refresh=True)


@contextmanager
def live(display: "RenderableType") -> Iterator["Live"]:
    """A display that stays below notes and warnings. Its owner refreshes it: it has no thread."""
    global _live
    from rich.console import Console
    from rich.live import Live

    with Live(
        display,
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as shown:
        _live = shown
        try:
            yield shown
        finally:
            _live = None


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.1f} seconds" if seconds < 10 else f"{seconds:.0f} seconds"
