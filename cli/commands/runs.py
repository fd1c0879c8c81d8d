"""`twentynine runs`."""

from pathlib import Path

import click

from twentynine.cli.options import PATH, format_option
from twentynine.cli.output.console import note
from twentynine.protocol.errors import InputError
from twentynine.results.location import RUNS, runs_in
from twentynine.results.text.runs import listed_run, render_runs


@click.command()
@click.argument("parent", metavar="[DIR]", type=PATH, required=False)
@format_option
def command(parent: Path | None, format: str) -> None:
    """List the runs in DIR, or in runs/, newest first.

    Each has its time, its command, its bots with their commits, and its verdict or lead.
    """
    if parent and not parent.is_dir():
        raise InputError(f"{parent} is no folder; give one that holds runs, such as {RUNS}")
    parent = parent or Path(RUNS)
    itself = [each for each in runs_in(parent.parent) if each[1] == parent]
    found = runs_in(parent) or itself or runs_in(parent / RUNS)
    if not found:
        note(f"There is no run in {parent}/")
    if found or format != "table":
        click.echo(render_runs([listed_run(folder, written) for written, folder in found], format))
