"""From the bots in a config to the entrants of a run, and who meets whom."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from hashlib import sha256
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from twentynine.game.rules import Rules
from twentynine.protocol.launch import Launch
from twentynine.results.run import BotVersion, Entrant
from twentynine.tournaments.config.model import BotConfig, Config


class House(NamedTuple):
    """What we ship, handed in as commands so that it starts like a stranger's bot."""

    launch: Callable[[str], Launch]
    revisions: Mapping[str, int]
    bridge: Callable[[Launch, Rules], Launch]
    """Wraps a bot that speaks `protocol: smartbots`."""


def partnerships(config: Config, only: Collection[str] | None) -> dict[str, tuple[str, str]]:
    """The two bots of each entrant, by its name."""
    every = {bot.name: (bot.name, bot.name) for bot in config.bots}
    every.update({team.name: team.bots for team in config.teams})
    return {name: bots for name, bots in every.items() if only is None or name in only}


def launch_of(bot: BotConfig, config: Config, house: House, folder: Path | None) -> Launch:
    base = house.launch(bot.builtin) if bot.builtin else Launch("", bot.command, bot.dir, bot.build)
    sandbox = config.sandbox
    if sandbox:
        hidden = {other.dir for other in config.bots if other.dir and other.dir != bot.dir}
        hidden |= set(config.submissions) - {bot.submission or bot.dir}
        if folder:
            hidden.add(str(folder.resolve()))
        if config.path:
            hidden |= {config.path, str(Path(config.path).parent / "runs")}
        sandbox = replace(sandbox, hidden=tuple(sorted(hidden)))
    launch = replace(
        base,
        name=bot.name,
        env={**base.env, **bot.env},
        options=bot.options,
        limits=replace(config.limits, **bot.limits),
        sandbox=sandbox,
    )
    return house.bridge(launch, config.rules) if bot.protocol == "smartbots" else launch


def house_version(bot: BotConfig, house: House) -> str:
    """It follows the bot's behaviour, and not where or with which release it is installed."""
    assert bot.builtin
    on_play = {k: v for k, v in bot.limits.items() if k not in ("startup_ms", "build_ms")}
    return _digest([bot.builtin, house.revisions[bot.builtin], bot.options, bot.env, on_play])


def entrant_of(name: str, first: BotVersion, second: BotVersion) -> Entrant:
    if first.name == second.name == name:
        return Entrant(name, first.version, (first, second))
    version = _digest([first.name, first.version, second.name, second.version])
    return Entrant(name, version, (first, second))


def meetings(entrants: Sequence[Entrant], challenger: str | None) -> list[tuple[Entrant, Entrant]]:
    """In order of name, so that match numbers don't depend on the order of the config."""
    every = combinations(sorted(entrants, key=lambda entrant: entrant.name), 2)
    return [(a, b) for a, b in every if challenger in (None, a.name, b.name)]


def _digest(parts: list[object]) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
