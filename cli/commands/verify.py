"""`twentynine verify`: referee records again."""

import sys

import click

from twentynine.protocol.errors import InputError
from twentynine.protocol.text import clean, counted
from twentynine.results.records.jsonl import read_records
from twentynine.results.records.verify import first_disagreement

_FROM_A_RUN = "for a run, use: twentynine export RUN | twentynine verify -"


@click.command("verify")
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
def command(file: str) -> None:
    """Referee records again, and name the first disagreement in each.

    FILE holds one match record or one lone deal a line; - is standard input.
    Exits 0 if all agree with the rules, 1 if any doesn't, and 2 if the file is broken.
    """
    name = "<stdin>" if file == "-" else clean(file)
    records = wrong = 0
    try:
        with click.open_file(file, "rb") as stream:
            for line, rules, record in read_records(stream, name):
                records += 1
                if found := first_disagreement(rules, record):
                    wrong += 1
                    click.echo(f"{name}:{line}: {found}")
    except IsADirectoryError:
        raise InputError(f"{name} is a folder; {_FROM_A_RUN}") from None
    except BrokenPipeError:
        sys.exit(1)  # only a disagreement is written here
    except OSError as error:
        raise InputError(f"{name}: can't read it: {error.strerror}") from None
    if not records:
        raise InputError(f"{name} holds no records; {_FROM_A_RUN}")
    checked = f"{counted(records, 'record')} checked"
    click.echo(f"{checked}: {wrong:,} in disagreement." if wrong else f"{checked}: all agree.")
    if wrong:
        sys.exit(1)
