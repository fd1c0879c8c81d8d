"""`twentynine replay`."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from twentynine.cli.options import PATH, config_option, format_option
from twentynine.cli.output.console import note, wants_colour
from twentynine.protocol.errors import InputError
from twentynine.protocol.messages import Hello
from twentynine.protocol.text import clean, counted
from twentynine.protocol.wire import encode_line
from twentynine.results.location import run_folder
from twentynine.results.records.cases import WrittenCase, append_case
from twentynine.results.records.model import MatchRecord
from twentynine.results.replay.messages import Traffic, case_of, requests_by_turn
from twentynine.results.replay.walk import trick_number
from twentynine.results.store.reader import Store
from twentynine.results.text.formats import Cell, render_table
from twentynine.results.text.match import Replay, replay_command


@click.command()
@click.argument("run", type=PATH)
@click.argument("match", type=int)
@click.option("--deal", type=click.IntRange(1), metavar="N", help="Only this deal.")
@click.option("--seat", type=click.IntRange(0, 3), metavar="S", help="Only what this seat knew.")
@click.option("--lines", is_flag=True, help="Print the exact lines that --seat was sent.")
@click.option("--ask", metavar="BOT", help="List where this bot now answers differently.")
@click.option("--turns", is_flag=True, help="List the decisions of --deal, with their numbers.")
@click.option("--turn", type=click.IntRange(0), metavar="T", help="Mark this turn of --deal.")
@click.option(
    "--save",
    type=PATH,
    metavar="FILE",
    help="Add --turn to this file of cases, for `check --cases`.",
)
@click.option(
    "--expect",
    metavar="ACTION",
    multiple=True,
    help="A right answer to the case; may be repeated.  [default: any but the one given]",
)
@click.option("--name", help="What to call the case.")
@config_option
@format_option
def command(
    run: Path,
    match: int,
    deal: int | None,
    seat: int | None,
    lines: bool,
    ask: str | None,
    turns: bool,
    turn: int | None,
    save: Path | None,
    expect: tuple[str, ...],
    name: str | None,
    config_path: Path | None,
    format: str,
) -> None:
    """Show a match: its hands, auctions, tricks and scores, with think times and the bots' info.

    RUN is a run's folder, or the config that made it. `twentynine matches RUN` lists the numbers.

    \b
      twentynine replay ladder.yaml 17 --deal 3 --seat 1
      twentynine replay ladder.yaml 17 --ask "python3 bot.py"
      twentynine replay ladder.yaml 17 --seat 1 --lines | python3 bot.py
      twentynine replay ladder.yaml 17 --deal 3 --turn 21 --save blunders.jsonl
    """
    _check_flags(click.get_current_context().params)
    folder = run_folder(run)
    with Store.open(folder, figures=False) as store:
        record = store.record(match)
        _check_place(store, record, deal, turn)
        _note_past_entrants(store, match)
        if lines:
            _print_lines(store, record, deal, seat)
        elif ask is not None:
            from twentynine.cli.output.differences import print_differences  # slow to import

            config = config_path or (run if run not in (folder, store.path) else None)
            print_differences(store, record, deal, seat, ask, config, format)
        elif deal and turns:
            _print_turns(store, record, deal, seat, format)
        elif deal and turn is not None and save:
            _save_case(save, case_of(store, match, deal, turn, expect, name))
        else:
            _print_match(store, record, deal, seat, turn)


def _check_flags(values: dict[str, Any]) -> None:
    """Refuse flags that don't go together."""
    given = {name for name, value in values.items() if value is not None and value is not False}
    modes = [f"--{name}" for name in ("lines", "ask", "turns", "turn") if name in given]
    has_format = values["format"] != "table" and "turns" not in given
    if len(modes) > 1:
        raise click.UsageError(f"{modes[0]} and {modes[1]} don't go together; give one of them.")
    if "ask" not in given and ("config_path" in given or has_format):
        raise click.UsageError("--config and --format go with --ask; `export` prints JSON.")
    if "save" in given and "turn" not in given:
        raise click.UsageError("--save needs --deal N --turn T. `--deal N --turns` lists them.")
    if (values["expect"] or values["name"]) and "save" not in given:
        raise click.UsageError("--expect and --name go with --save FILE.")
    if given & {"turns", "turn"} and "deal" not in given:
        raise click.UsageError(f"{modes[0]} needs --deal N.")


def _check_place(store: Store, record: MatchRecord, deal: int | None, turn: int | None) -> None:
    """Refuse a deal that the match doesn't have, or a turn at which no bot was asked."""
    if deal and deal > len(record.deals):
        deals = counted(len(record.deals), "deal")
        raise InputError(f"match {record.match} has {deals}, so there is no deal {deal}")
    if deal and turn is not None and turn not in requests_by_turn(store, record.match, deal):
        taken = len(record.deals[deal - 1].actions)
        why = "was forced" if turn < taken else f"is past the end: it has {counted(taken, 'turn')}"
        listing = f"{replay_command(store.path.parent, record.match, deal)} --turns"
        raise InputError(f"turn {turn} of deal {deal} {why}. To list its decisions: {listing}")


def _note_past_entrants(store: Store, match: int) -> None:
    current = {entrant.name: entrant.version for entrant in store.entrants()}
    for side in store.pairing(store.summary(match).pairing).sides:
        if side.current:
            continue
        if side.is_variant:
            origin = side.bots[0].origin
            note(f"{side.name} is a setting of {origin} that the tuning tried along the way.")
        else:
            now = current.get(side.name)
            since = f"it is now {now[:8]}" if now else "it has left the run"
            note(f"This match is by a retired version of {side.name}, {side.version[:8]}; {since}.")


def _print_match(
    store: Store, record: MatchRecord, deal: int | None, seat: int | None, turn: int | None
) -> None:
    def paint(card: str) -> str:
        return click.style(card, fg="red" if card[1] in "DH" else None, bold=True)

    folder = store.path.parent
    replay = Replay(folder, record, seat, paint if wants_colour(sys.stdout) else str, turn)
    for line in replay.lines(deal):
        click.echo(line)
    if store.has_trials():
        other = store.summary(store.summary(record.match).mirror)
        if (deal or 1) <= other.deals:
            command = replay_command(folder, other.match, deal)
            note(f"\nThe same cards and score with the seats swapped: {command}")


def _print_lines(store: Store, record: MatchRecord, deal: int | None, seat: int | None) -> None:
    if seat is None:
        seats = ", ".join(f"{number} is {name}" for number, name in enumerate(record.seats))
        raise InputError(f"--lines needs --seat S. In match {record.match}, seat {seats}")
    messages = [sent.message for sent in Traffic(store, record.match, seat).messages(deal)]
    if not messages:
        note(f"Seat {seat} was sent nothing: the match ended before its bot was running.")
    elif sum(isinstance(message, Hello) for message in messages) > 1:
        note("Each further `hello` went to a new process, after a fault on the line before it.")
    sys.stdout.buffer.writelines(map(encode_line, messages))


def _print_turns(
    store: Store, record: MatchRecord, deal: int, only_seat: int | None, format: str
) -> None:
    """List the turns at which a bot was asked."""
    rows: list[list[Cell]] = []
    for turn, (request, sent) in requests_by_turn(store, record.match, deal).items():
        view, legal = request.view, " ".join(request.legal)
        if only_seat in (None, view.seat):
            bot, trick = record.seats[view.seat], trick_number(view)
            rows.append([turn, view.seat, bot, request.phase, trick, sent.answer, legal])
    headers = ["turn", "seat", "bot", "phase", "trick", "action", "legal"]
    click.echo(render_table(headers, rows, format))


def _save_case(path: Path, case: WrittenCase) -> None:
    held = counted(append_case(path, case), "case")
    if case.expect:
        wanted = f"expects {' or '.join(case.expect)}"
    else:
        wanted = f"avoids {' and '.join(case.avoid or ())}"
    click.echo(clean(f"Added a case that {wanted}. {path} now has {held}. To try a bot:"))
    click.echo(clean(f"  twentynine check BOT --cases {shlex.quote(str(path))}"))
