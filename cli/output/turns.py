"""`twentynine replay --turns` and `--save`: a deal's decisions by number, and keeping one."""

import shlex
from pathlib import Path

import click

from twentynine.protocol.errors import InputError
from twentynine.protocol.text import clean, counted
from twentynine.results.records.cases import WrittenCase, append_case
from twentynine.results.replay.messages import requests_by_turn
from twentynine.results.store.reader import Store
from twentynine.results.text.formats import Cell, render_table
from twentynine.results.text.match import replay_command


def print_turns(store: Store, match: int, deal: int, seat: int | None, format: str) -> None:
    """List the turns at which a bot was asked, or only those of one seat."""
    bots = store.record(match).seats
    rows: list[list[Cell]] = []
    for turn, (request, sent) in requests_by_turn(store, match, deal).items():
        view = request.view
        if seat in (None, view.seat):
            trick = len(view.tricks) + 1 if view.trick else None
            legal = " ".join(request.legal)
            rows.append(
                [turn, view.seat, bots[view.seat], request.phase, trick, sent.answer, legal]
            )
    headers = ["turn", "seat", "bot", "phase", "trick", "action", "legal"]
    click.echo(render_table(headers, rows, format))


def check_turn(store: Store, match: int, deal: int, turn: int) -> None:
    """Refuse a turn at which no bot was asked."""
    if turn not in requests_by_turn(store, match, deal):
        taken = len(store.record(match).deals[deal - 1].actions)
        why = "was forced" if turn < taken else f"is past the end: it has {counted(taken, 'turn')}"
        listing = f"{replay_command(store.path.parent, match, deal)} --turns"
        raise InputError(f"turn {turn} of deal {deal} {why}. To list its decisions: {listing}")


def save_case(path: Path, case: WrittenCase) -> None:
    held = append_case(path, case)
    wanted = f"expects {' or '.join(case.expect)}" if case.expect else None
    wanted = wanted or f"avoids {' and '.join(case.avoid or ())}"
    click.echo(
        clean(f"Added a case that {wanted}. {path} now has {counted(held, 'case')}. To try a bot:")
    )
    click.echo(clean(f"  twentynine check BOT --cases {shlex.quote(str(path))}"))
