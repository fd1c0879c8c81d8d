"""`twentynine match`."""

from functools import partial
from pathlib import Path

import click

from twentynine.cli.flags import Flags, matches_option, option_flags, play_flags
from twentynine.cli.options import config_option, format_option
from twentynine.cli.playing import play_ladder
from twentynine.tournaments import run_match


@click.command()
@click.argument("first", metavar="BOT")
@click.argument("second", metavar="BOT")
@config_option
@matches_option
@option_flags
@play_flags
@format_option
def command(first: str, second: str, config_path: Path | None, flags: Flags, format: str) -> None:
    """Play two bots head to head, 100 matches unless told otherwise.

    BOT is a house bot (random, greedy, expert) or a quoted command line:

    \b
      twentynine match "python3 bot.py" greedy
    """
    play_ladder(partial(run_match, first, second, config=config_path), flags, format, "match")
