"""`twentynine export`."""

import sys
from pathlib import Path

import click
from msgspec import json

from twentynine.cli.options import run_argument
from twentynine.results.store import Store


@click.command()
@run_argument
@click.option("--history", is_flag=True, help="Include retired versions and removed bots.")
def command(folder: Path, history: bool) -> None:
    """Print a run's match records as JSON Lines, in order of match number.

    RUN is a run's folder, or the config that made it.
    """
    encode_lines = json.Encoder().encode_lines
    with Store.open(folder) as store:
        for record in store.records(history):
            sys.stdout.buffer.write(encode_lines((record,)))
