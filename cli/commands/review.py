"""`twentynine review`."""

from pathlib import Path
from threading import Timer

import click
from msgspec.structs import asdict, astuple

from twentynine.bots import solve
from twentynine.cli.options import COUNT_OR_ALL, format_option, run_argument
from twentynine.cli.output.console import note
from twentynine.cli.output.progress import ProgressDisplay
from twentynine.game.deal import Deal
from twentynine.protocol.errors import MissingExtra
from twentynine.protocol.text import clean, counted
from twentynine.results.replay.review import BotReview, Mistake, Review, Solver, choose_matches
from twentynine.results.store.listing import check_name
from twentynine.results.store.reader import Store
from twentynine.results.text.formats import Cell, Figure, literal, render_json, render_table
from twentynine.results.text.match import replay_command

_CAVEAT = (
    "Plays are judged with open cards, which the bots didn't have. A mistake here may have "
    "been the best guess from what the bot could see."
)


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
        rest = "; --matches N or all changes that" * (len(matches) < total and not chosen)
        scope = f"{len(matches):,} of {counted(total, 'match', 'matches')}"
        note(f"Reviewing {scope}{rest}.")
        with ProgressDisplay() as display:
            for done, match in enumerate(matches):
                display.show_matches(done, len(matches), done)
                review.add(store.record(match))
    if format == "json":
        bots = [_as_json(folder, each) for each in review.bots()]
        counts = {"matches_reviewed": len(matches), "matches_played": total}
        click.echo(render_json({"note": _CAVEAT, **counts, "bots": bots}))
    elif format == "csv":
        note(_CAVEAT)
        click.echo(_as_csv(folder, review.bots()))
    elif matches:
        click.echo(_as_text(folder, review.bots(), format))


def _solver() -> Solver:
    """`solve`, with a note if its first call is slow."""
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


def _replay(folder: Path, mistake: Mistake) -> str:
    return f"{replay_command(folder, mistake.match, mistake.deal)} --turn {mistake.turn}"


def _totals(bot: BotReview) -> dict[str, Cell]:
    counts = {"plays": bot.plays, "at_risk": bot.at_risk, "mistakes": bot.mistakes}
    return {"name": bot.name, **counts, "error_rate": bot.error_rate, "total_cost": bot.cost}


def _as_json(folder: Path, bot: BotReview) -> dict[str, object]:
    listed = [asdict(mistake) | {"replay": _replay(folder, mistake)} for mistake in bot.costliest]
    return {**_totals(bot), "costliest": listed}


def _as_csv(folder: Path, bots: list[BotReview]) -> str:
    """A row for each listed play, with its bot's totals. A bot with none has one row."""
    own = [*Mistake.__struct_fields__[:-1], "replay", "turn"]  # a new column goes last
    rows: list[list[Cell]] = []
    for bot in bots:
        listed = [[*astuple(m)[:-1], _replay(folder, m), m.turn] for m in bot.costliest]
        rows += [[*_totals(bot).values(), *cells] for cells in listed or [[None] * len(own)]]
    return render_table([*_totals(BotReview("")), *own], rows, "csv")


def _as_text(folder: Path, bots: list[BotReview], format: str) -> str:
    rates: list[list[Cell]] = [
        [
            *(bot.name, bot.plays, bot.at_risk, bot.mistakes),
            None if bot.error_rate is None else Figure(f"{bot.error_rate:.1%}"),
            bot.cost,
        ]
        for bot in bots
    ]
    parts = [
        _CAVEAT.replace(". ", ".\n"),
        render_table(["name", "plays", "at risk", "mistakes", "error rate", "cost"], rates, format),
        "The error rate is of the plays at risk: those where its side had something to lose.\n"
        "Cost is in game points.",
    ]
    for bot in bots:
        if bot.costliest:
            heading = "### " * (format == "markdown")
            parts.append(f"{heading}Costliest plays of {literal(bot.name, format)}")
            parts.append("\n".join(_entry(folder, m, format) for m in bot.costliest))
    return "\n\n".join(parts)


def _entry(folder: Path, m: Mistake, format: str) -> str:
    replay = clean(_replay(folder, m))
    return (
        f"- Cost {m.cost}, trick {m.trick}: seat {m.seat} played {m.played}, and {m.before} became "
        f"{m.after}. Better: {m.better}\n  {literal(replay, format)}"
    )
