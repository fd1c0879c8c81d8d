"""A review of the bots' plays, written out in each format."""

from pathlib import Path

from msgspec.structs import asdict

from twentynine.protocol.text import clean
from twentynine.results.replay.review import BotReview, Mistake
from twentynine.results.text.formats import (
    Cell,
    Figure,
    heading,
    literal,
    render_json,
    render_table,
)
from twentynine.results.text.match import replay_command

CAVEAT = (
    "Plays are judged with open cards, which the bots didn't have. A mistake here may have "
    "been the best guess from what the bot could see."
)


def render_review(
    folder: Path, bots: list[BotReview], reviewed: int, played: int, format: str
) -> str:
    """The review of so many of a run's matches. As CSV it lacks the CAVEAT."""
    if format == "json":
        counts = {"matches_reviewed": reviewed, "matches_played": played}
        each = [{**_totals(bot), "costliest": _costliest(folder, bot)} for bot in bots]
        return render_json({"note": CAVEAT, **counts, "bots": each})
    return _as_csv(folder, bots) if format == "csv" else _as_text(folder, bots, format)


def _replay(folder: Path, mistake: Mistake) -> str:
    return f"{replay_command(folder, mistake.match, mistake.deal)} --turn {mistake.turn}"


def _totals(bot: BotReview) -> dict[str, Cell]:
    counts = {"plays": bot.plays, "at_risk": bot.at_risk, "mistakes": bot.mistakes}
    return {"name": bot.name, **counts, "error_rate": bot.error_rate, "total_cost": bot.cost}


def _costliest(folder: Path, bot: BotReview) -> list[dict[str, Cell]]:
    return [asdict(mistake) | {"replay": _replay(folder, mistake)} for mistake in bot.costliest]


def _as_csv(folder: Path, bots: list[BotReview]) -> str:
    """A row for each listed play, with its bot's totals. A bot with none has one row."""
    own = [*Mistake.__struct_fields__[:-1], "replay", "turn"]  # a new column goes last
    rows: list[list[Cell]] = []
    for bot in bots:
        for play in _costliest(folder, bot) or [{}]:
            rows.append([*_totals(bot).values(), *map(play.get, own)])
    return render_table([*_totals(BotReview("")), *own], rows, "csv")


def _as_text(folder: Path, bots: list[BotReview], format: str) -> str:
    rates: list[list[Cell]] = []
    for bot in bots:
        rate = None if bot.error_rate is None else Figure(f"{bot.error_rate:.1%}")
        rates.append([bot.name, bot.plays, bot.at_risk, bot.mistakes, rate, bot.cost])
    parts = [
        CAVEAT.replace(". ", ".\n"),
        render_table(["name", "plays", "at risk", "mistakes", "error rate", "cost"], rates, format),
        "The error rate is of the plays at risk: those where its side had something to lose.\n"
        "Cost is in game points.",
    ]
    for bot in bots:
        if bot.costliest:
            parts.append(heading(f"Costliest plays of {bot.name}", format))
            parts.append("\n".join(_entry(folder, m, format) for m in bot.costliest))
    return "\n\n".join(parts)


def _entry(folder: Path, m: Mistake, format: str) -> str:
    replay = clean(_replay(folder, m))
    return (
        f"- Cost {m.cost}, trick {m.trick}: seat {m.seat} played {m.played}, and {m.before} became "
        f"{m.after}. Better: {m.better}\n  {literal(replay, format)}"
    )
