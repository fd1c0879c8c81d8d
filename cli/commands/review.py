"""`twentynine review`."""

import os
from pathlib import Path
from threading import Timer

import click

from twentynine.bots import solve
from twentynine.cli.options import COUNT_OR_ALL, format_option, run_argument
from twentynine.cli.output.console import note
from twentynine.cli.output.progress import with_progress
from twentynine.game.deal import Deal
from twentynine.protocol.errors import MissingExtra
from twentynine.protocol.text import counted
from twentynine.results.replay.review import Review, Solver, choose_matches
from twentynine.results.store.listing import check_name
from twentynine.results.store.reader import Store
from twentynine.results.text.review import CAVEAT, render_review


@click.command()
@run_argument
@click.option(
    "--match",
    "chosen",
    type=int,
    metavar="N",
    multiple=True,
    help="Only this match; may be repeated.",
)
@click.option("--bot", metavar="NAME", help="Only this bot's plays.")
@click.option(
    "--matches",
    "most",
    type=COUNT_OR_ALL,
    default=100,
    show_default=True,
    help="How many to review, shared among the pairings, or all.",
)
@click.option(
    "--top", type=COUNT_OR_ALL, default=5, show_default=True, help="Plays to list a bot, or all."
)
@format_option
def command(
    folder: Path, chosen: tuple[int, ...], bot: str | None, most: int, top: int, format: str
) -> None:
    """List each bot's costliest plays and its error rate, judged with open cards.

    RUN is a run's folder, or the config that made it. A mistake is a play that changes the
    contract's outcome when all four seats see every card and play perfectly from there on.
    """
    with Store.open(folder) as store:
        if bot is not None:
            check_name(store, bot, history=bool(chosen))
        matches, total = choose_matches(store, bot, most)
        if chosen:
            matches = [store.summary(match).match for match in sorted(set(chosen))]
        review = Review(_solver(), bot, top)
        scope = f"{len(matches):,} of {counted(total, 'match', 'matches')}"
        if len(matches) < total and not chosen:
            scope += "; --matches N or all changes that"
        note(f"Reviewing {scope}.")
        for match in with_progress(matches, "matches"):
            review.add(store.record(match))
    if format == "csv":
        note(CAVEAT)
    if matches or format in ("csv", "json"):
        click.echo(render_review(folder, review.bots(), len(matches), total, format))


def _solver() -> Solver:
    """`solve`, with a note if its first call is slow."""
    os.environ["NUMBA_DISABLE_JIT"] = "0"  # an author sets it to debug a bot
    try:
        import numba  # noqa: F401
    except ImportError as error:
        raise MissingExtra.of(
            "review", f"the solver, which needs Numba ({error})", "expert"
        ) from None
    compiling = Timer(5, note, ["Preparing the solver, which is compiled on its first use."])
    compiling.daemon = True
    compiling.start()

    def solve_and_stop_timer(deal: Deal) -> str:
        found = solve(deal)
        compiling.cancel()
        return found

    return solve_and_stop_timer
