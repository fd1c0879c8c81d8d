"""`twentynine demo`."""

from functools import partial

import click

from twentynine.cli.flags import Flags, matches_option, play_flags
from twentynine.cli.options import format_option
from twentynine.cli.playing import play_ladder
from twentynine.tournaments import run_ladder

DEMO = {
    "name": "Demo ladder",
    "matches": 60,
    "bots": ["greedy", {"name": "novice", "builtin": "greedy", "options": {"level": 1}}, "random"],
}


@click.command()
@matches_option
@play_flags
@format_option
def command(flags: Flags, format: str) -> None:
    """Play a short ladder of house bots, with no files needed."""
    play_ladder(partial(run_ladder, DEMO), flags, format, "demo")
