"""`twentynine review`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Timer

import click

from twentynine.bots import solve
from twentynine.cli.options import COUNT_OR_ALL, format_option, run_argument, workers_option
from twentynine.cli.output.console import note
from twentynine.cli.output.progress import progress_bar
from twentynine.protocol.errors import MissingExtra
from twentynine.protocol.text import counted
from twentynine.results.replay.review import BotReview, Judge, Review, choose_matches
from twentynine.results.store.listing import check_name
from twentynine.results.store.reader import Store
from twentynine.results.text.review import CAVEAT, render_review
from twentynine.tournaments.workers.jobs import mapped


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
@workers_option
def command(
    folder: Path,
    chosen: tuple[int, ...],
    bot: str | None,
    most: int,
    top: int,
    format: str,
    workers: int | None,
) -> None:
    """List each bot's costliest plays and its error rate, judged with open cards.

    RUN is a run's folder, or the config that made it. A mistake is a play that changes the
    contract's outcome when all four seats see every card and play perfectly from there on.
    """
    with Store.open(folder, figures=False) as store:
        if bot is not None:
            check_name(store, bot, history=bool(chosen))
        matches, total = choose_matches(store, bot, most)
        if chosen:
            matches = [store.summary(match).match for match in sorted(set(chosen))]
        review, job = Review(top), partial(_judged, store, Judge(solve, bot))
        scope = f"{len(matches):,} of {counted(total, 'match', 'matches')}"
        if len(matches) < total and not chosen:
            scope += "; --matches N or all changes that"
        with mapped(job, matches, workers) as results, progress_bar("matches") as track:
            with _preparing_the_solver():
                note(f"Reviewing {scope}.")
                review.add(next(results, ()))
            for done, judged in enumerate(results, 2):
                review.add(judged)
                track(done, len(matches))
    if format == "csv":
        note(CAVEAT)
    if matches or format in ("csv", "json"):
        click.echo(render_review(folder, review.bots(), len(matches), total, format))


def _judged(store: Store, judge: Judge, match: int) -> list[BotReview]:
    return judge(store.record(match))


@contextmanager
def _preparing_the_solver() -> Iterator[None]:
    """Import Numba, and give a note if the block is slow."""
    os.environ["NUMBA_DISABLE_JIT"] = "0"  # an author sets it to debug a bot
    try:
        import numba  # noqa: F401
    except ImportError as error:
        raise MissingExtra.of(
            "review", f"the solver, which needs Numba ({error})", "expert"
        ) from None
    compiling = Timer(5, note, ["Preparing the solver, which is compiled on its first use."])
    compiling.start()
    try:
        yield
    finally:
        compiling.cancel()
        compiling.join()
