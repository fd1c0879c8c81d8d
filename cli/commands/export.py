"""`twentynine export`."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, get_args

import click
from msgspec import json

from twentynine.cli.options import bot_output_option, history_option, run_argument
from twentynine.game.view import Phase
from twentynine.protocol.errors import MissingExtra
from twentynine.results.records.decisions import decisions
from twentynine.results.report.privacy import Censor
from twentynine.results.store.reader import Store
from twentynine.tournaments.publish.records import published_records

_SUFFIXES = (".jsonl", ".parquet")


@click.command()
@run_argument
@click.option(
    "--bot",
    metavar="NAME",
    help="Only this bot's or team's matches, fit to hand to its author: with nothing that a "
    "rival printed.",
)
@history_option
@bot_output_option
@click.option("--views", is_flag=True, help="Print a line for each decision, as training data.")
@click.option("--phase", type=click.Choice(get_args(Phase)), help="With --views, only this phase.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Write a .jsonl file, or with --views a .parquet file.",
)
def command(
    folder: Path,
    history: bool,
    bot_output: bool,
    views: bool,
    bot: str | None,
    phase: Phase | None,
    out: Path | None,
) -> None:
    """Print a run's match records as JSON Lines, in order of match number.

    RUN is a run's folder, or the config that made it. With --views, each line is one bot's
    decision: its view, the legal actions, its choice, and how the deal and the match ended.
    """
    suffix = out.suffix.lower() if out else ".jsonl"
    if suffix not in _SUFFIXES:
        raise click.UsageError(f"--out takes a name that ends in {' or '.join(_SUFFIXES)}.")
    if not views and (phase or suffix == ".parquet"):
        raise click.UsageError(f"{'--phase' if phase else 'A Parquet file'} needs --views.")
    with Store.open(folder) as store:
        censor = Censor(store, bot_output)
        records = published_records(store, censor, bot, history)
        chosen = (
            each for record in records for each in decisions(record, censor.named(bot), phase)
        )
        with _output(out) as file:
            if suffix == ".parquet":
                try:
                    from twentynine.tournaments.publish.parquet import write_parquet
                except ImportError as error:
                    raise MissingExtra.of("Parquet", f"PyArrow ({error})", "learn") from None
                write_parquet(chosen, store.info().rules, file)
            else:
                encode = json.Encoder().encode
                file.writelines(encode(each) + b"\n" for each in (chosen if views else records))


def _output(out: Path | None) -> AbstractContextManager[IO[bytes]]:
    if out is None:
        return nullcontext(sys.stdout.buffer)
    from twentynine.tournaments.publish.files import replacing  # slow to import

    return replacing(out)
