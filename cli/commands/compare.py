"""`twentynine compare`."""

from functools import partial
from pathlib import Path

import click

from twentynine.cli.flags import Flags, option_flags, play_flags
from twentynine.cli.options import config_option, format_option
from twentynine.cli.playing import play_ladder
from twentynine.tournaments import run_comparison
from twentynine.tournaments.compare.run import DEFAULT_PAIRS


@click.command()
@click.argument("bot")
@click.argument("donor")
@config_option
@click.option(
    "--pairs",
    type=click.IntRange(1, 10**8),
    default=DEFAULT_PAIRS,
    show_default=True,
    metavar="N",
    help="The most trials for each part. One that is clear stops sooner.",
)
@click.option(
    "--parts",
    metavar="LIST",
    help="Play only these of auction, calls, attack, defence and whole, with commas.",
)
@option_flags
@click.option(
    "--donor-option", multiple=True, metavar="KEY=VALUE", help="Set an option of DONOR; may repeat."
)
@play_flags
@format_option
def command(bot: str, donor: str, config_path: Path | None, flags: Flags, format: str) -> None:
    """Find what BOT would gain from DONOR's auction, calls, attack or defence.

    It lists the costliest deals of each part, with the commands that replay them. Each bot is a
    house bot, a quoted command line, or a name in --config.

    \b
      twentynine compare "python3 bot.py" expert
      twentynine compare mine greedy --config ladder.yaml --pairs 400
    """
    play_ladder(partial(run_comparison, bot, donor, config=config_path), flags, format, "compare")
