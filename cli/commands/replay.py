"""`twentynine replay`."""

import sys
from pathlib import Path

import click

from twentynine.cli.options import config_option, format_option
from twentynine.cli.output.console import note, wants_colour
from twentynine.cli.output.turns import check_turn, print_turns, save_case
from twentynine.protocol.errors import InputError
from twentynine.protocol.messages import Hello
from twentynine.protocol.text import counted
from twentynine.protocol.wire import encode_line
from twentynine.results.location import run_folder
from twentynine.results.records.model import Fault, MatchRecord
from twentynine.results.replay.messages import Traffic, case_of
from twentynine.results.store.reader import Store
from twentynine.results.text.match import Replay, fault_report, replay_command


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("match", type=int)
@click.option("--deal", type=click.IntRange(1), metavar="N", help="Only this deal.")
@click.option("--seat", type=click.IntRange(0, 3), metavar="S", help="Only what this seat knew.")
@click.option("--lines", is_flag=True, help="Print the exact lines that --seat was sent.")
@click.option("--ask", metavar="BOT", help="List where this bot now answers differently.")
@click.option("--turns", is_flag=True, help="List the decisions of --deal, with their numbers.")
@click.option("--turn", type=click.IntRange(0), metavar="T", help="Mark this turn of --deal.")
@click.option(
    "--save",
    type=click.Path(path_type=Path),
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
    tasks = {
        "--lines": lines,
        "--ask": ask is not None,
        "--turns": turns,
        "--turn": turn is not None,
    }
    if len(given := [flag for flag, is_given in tasks.items() if is_given]) > 1:
        raise click.UsageError(f"{given[0]} and {given[1]} don't go together; give one of them.")
    if ask is None and (config_path or (format != "table" and not turns)):
        raise click.UsageError("--config and --format go with --ask; `export` prints JSON.")
    if save and turn is None:
        raise click.UsageError("--save needs --deal N --turn T. `--deal N --turns` lists them.")
    if (expect or name) and not save:
        raise click.UsageError("--expect and --name go with --save FILE.")
    if (turns or turn is not None) and not deal:
        raise click.UsageError(f"{given[0]} needs --deal N.")
    folder = run_folder(run)
    with Store.open(folder) as store:
        record = store.record(match)
        if deal and deal > len(record.deals):
            deals = counted(len(record.deals), "deal")
            raise InputError(f"match {match} has {deals}, so there is no deal {deal}")
        _note_past_entrants(store, match)
        if deal and turn is not None:
            check_turn(store, match, deal, turn)
        if deal and turns:
            print_turns(store, match, deal, seat, format)
        elif deal and turn is not None and save:
            save_case(save, case_of(store, match, deal, turn, expect, name))
        elif ask is not None:
            from twentynine.cli.output.differences import print_differences

            config = config_path or (run if run not in (folder, store.path) else None)
            print_differences(store, record, deal, seat, ask, config, format)
        elif not lines:
            _print_match(folder, record, deal, seat, turn)
            if store.has_trials():
                _point_to_other_table(store, match, deal)
        elif seat is None:
            seats = ", ".join(f"{number} is {name}" for number, name in enumerate(record.seats))
            raise InputError(f"--lines needs --seat S. In match {match}, seat {seats}")
        else:
            _print_lines(Traffic(store, match, seat), deal)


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
    folder: Path, record: MatchRecord, deal: int | None, seat: int | None, turn: int | None
) -> None:
    colour = wants_colour(sys.stdout)

    def paint(card: str) -> str:
        return click.style(card, fg="red" if card[1] in "DH" else None, bold=True)

    def report(fault: Fault) -> str:
        return fault_report(folder, record.match, record.seats[fault.seat], fault)

    for line in Replay(record, seat, paint if colour else str, report, turn).lines(deal):
        click.echo(line)


def _point_to_other_table(store: Store, match: int, deal: int | None) -> None:
    other = store.summary(store.summary(match).mirror)
    if (deal or 1) <= other.deals:
        command = replay_command(store.path.parent, other.match, deal)
        note(f"\nThe same cards and score with the seats swapped: {command}")


def _print_lines(traffic: Traffic, deal: int | None) -> None:
    messages = [sent.message for sent in traffic.messages(deal)]
    if not messages:
        note(f"Seat {traffic.seat} was sent nothing: the match ended before its bot was running.")
    elif sum(isinstance(message, Hello) for message in messages) > 1:
        note("Each further `hello` went to a new process, after a fault on the line before it.")
    sys.stdout.buffer.writelines(map(encode_line, messages))
