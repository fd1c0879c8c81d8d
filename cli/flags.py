"""The flags of every command that plays matches, gathered as the library's keywords."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

import click
from click.core import ParameterSource

from twentynine.cli.options import PATH, Parsed, count_or, one_of, rules_option
from twentynine.tournaments.config.units import parse_size, parse_time

Flags = dict[str, Any]
"""The flags that were given, by their names with underscores."""

Command = Callable[..., Any]


def _checked_text(name: str, parse: Callable[[str], object]) -> Parsed:
    """Checked here so that an error names the flag, and then passed on as it was typed."""

    def check(text: str) -> str:
        parse(text)
        return text

    return Parsed(name, check)


TIME, SIZE = _checked_text("time", parse_time), _checked_text("size", parse_size)

matches_option = click.option(
    "--matches",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help="Matches in each pairing, played in mirrored pairs.",
)
scoring_option = click.option(
    "--scoring",
    type=one_of(["matches", "duplicate"]),
    help="Duplicate compares the bots deal by deal, and needs fewer matches.  [default: matches]",
)
shard_option = click.option(
    "--shard", metavar="I/N", help="Play every Nth pair, from the Ith, for `merge`. Needs a seed."
)

_LIMIT_OPTIONS = [
    click.option("--move-time", type=TIME, help="For each reply, such as 200ms, or none."),
    click.option("--deal-time", type=TIME, help="A bank for each seat in each deal."),
    click.option("--startup-time", type=TIME, help="For a bot to answer hello."),
    click.option("--build-time", type=TIME, help="For a bot's build step."),
    click.option("--exit-time", type=TIME, help="For a bot to exit once its input has ended."),
    click.option("--memory", type=SIZE, help="For each process, such as 512MB."),
]
_BOT_OPTIONS = [
    click.option(
        "--option", multiple=True, metavar="KEY=VALUE", help="Set an option of the first bot."
    ),
    click.option("--both-option", multiple=True, metavar="KEY=VALUE", help="Set it for both bots."),
]
_PLAY_OPTIONS = [
    click.option("--out", type=PATH, metavar="DIR", help="The run's folder."),
    click.option("--fresh", is_flag=True, help="Move earlier results aside, and start again."),
    click.option("--seed", metavar="S", help="A number or text that fixes the deals."),
    rules_option,
    click.option("--workers", type=count_or("auto"), help="Pairs to play at once, or auto."),
    click.option("--cores", type=count_or("none"), help="To pin each worker to, or none."),
    click.option(
        "--on-fault",
        type=one_of(["forfeit", "substitute", "abort"]),
        help="What a bot's fault leads to.",
    ),
    click.option(
        "--restart",
        type=one_of(["never", "match"]),
        help="With match, every match has fresh processes.",
    ),
    *_LIMIT_OPTIONS,
    click.option("--max-time", type=TIME, help="Stop cleanly after this, such as 20m."),
    click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster."),
    click.option("--dry-run", is_flag=True, help="Stop after the plan, with a time estimate."),
    click.option("--show-files", is_flag=True, help="List the files behind each bot's version."),
]


def _gathered(options: list[Any]) -> Callable[[Command], Command]:
    """Add these options. The command gets as `flags` all those that it has no parameter for."""

    def decorate(command: Command) -> Command:
        own = signature(command).parameters

        @wraps(command)
        def gather(**values: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            rest = {name: values.pop(name) for name in list(values) if name not in own}
            flags = {k: v for k, v in rest.items() if source(k) != ParameterSource.DEFAULT}
            return command(flags=flags, **values)

        decorated: Command = gather
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


play_flags = _gathered(_PLAY_OPTIONS)
limit_flags = _gathered(_LIMIT_OPTIONS)


def option_flags(command: Command) -> Command:
    """Add `--option` and `--both-option`. Put it above `play_flags` or `limit_flags`."""
    for option in reversed(_BOT_OPTIONS):
        command = option(command)
    return command
