"""From the bots that a command or a call names to a config that has them."""

import os
import shlex
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from twentynine.bots.house import REVISIONS
from twentynine.bots.kit.bot import Bot, Turn
from twentynine.game.spelling import closest
from twentynine.protocol.errors import InputError
from twentynine.protocol.notes import inform, warn
from twentynine.protocol.text import clean
from twentynine.tournaments.config.forms import split_command
from twentynine.tournaments.config.load import ConfigSource, load_config
from twentynine.tournaments.config.model import BotConfig, Config, unused_name
from twentynine.tournaments.functions.packing import name_of, pack

Player = str | os.PathLike[str] | Bot | Callable[[Turn], str | int]
"""A house bot's name, a command line, a name in a config, a `Bot`, or a function of a `Turn`."""

_LADDER = Path("ladder.yaml")


def config_for(players: Sequence[Player], source: ConfigSource | None) -> tuple[Config, list[str]]:
    """A config in which only these players play, and their names. A repeat gets `-2`."""
    loaded = _ladder_naming(players) if source is None else load_config(source)
    config = loaded or Config("", ())
    bots = {bot.name: bot for bot in config.bots}
    teams = {team.name: team for team in config.teams}
    words = [shlex.quote(os.fspath(p)) if isinstance(p, os.PathLike) else p for p in players]
    names: list[str] = []
    for word in words:
        if not isinstance(word, str):
            others = [other for other in words if isinstance(other, str)]
            name = unused_name(name_of(word), {*bots, *teams, *others})
            bots[name] = BotConfig(name, function=pack(word, name))
            names.append(name)
            continue
        name = word if word in bots | teams else " ".join(clean(word).split())
        if name not in bots | teams:
            for each in config.excluded:
                if each.name == word:
                    raise InputError(f"{name} is left out of the config: {each.reason}")
            bots[name] = _bot_for(word, name, [*bots, *teams] if loaded else [])
        if name in names:
            original, name = name, unused_name(name, {*bots, *teams})
            if original in teams:
                teams[name] = replace(teams[original], name=name)
            else:
                bots[name] = replace(bots[original], name=name)
        names.append(name)
    config = replace(
        config,
        name=" against ".join(names),
        bots=tuple(bots.values()),
        teams=tuple(teams.values()),
        anchor=config.anchor if config.anchor and config.anchor[0] in names else None,
        only=tuple(names),
        challengers=(),
        opponents=None,
        stages=(),
    )
    return config, names


def _ladder_naming(players: Sequence[Player]) -> Config | None:
    """`./ladder.yaml`, if it has a name that is given here and is no house bot or command."""
    unknown = {word for word in players if isinstance(word, str) and not _can_run(word)}
    if not unknown or not _LADDER.is_file():
        return None
    try:
        ladder = load_config(_LADDER)
    except InputError as error:
        warn(f"the names in {_LADDER} can't be used: {error}")
        return None
    names = [bot.name for bot in ladder.bots] + [team.name for team in ladder.teams]
    if found := sorted(unknown.intersection(names)):
        inform(f"Using {_LADDER}, which has {' and '.join(found)}")
        return ladder
    for word in sorted(unknown):
        if close := closest(word, names, cutoff=0.7):
            raise InputError(f'"{clean(word)}" is not in {_LADDER}; did you mean "{close}"?')
    return None


def _can_run(word: str) -> bool:
    """Whether a word is a house bot, or a command line that starts with a program."""
    try:
        return word in REVISIONS or "/" in word or bool(shutil.which(split_command(word)[0]))
    except ValueError:
        return False


def _bot_for(word: str, name: str, known: list[str]) -> BotConfig:
    """A house bot, or else a command line to be run in the working folder."""
    if word in REVISIONS:
        return BotConfig(word, builtin=word)
    try:
        command = split_command(word)
    except ValueError as error:
        raise InputError(f'BOT "{name}": {error}') from None
    if len(command) == 1 and not shutil.which(command[0]):
        if Path(word).suffix in (".py", ".js") and Path(word).is_file():
            program = "python3" if word.endswith(".py") else "node"
            raise InputError(f'{word} is not executable; give its command: "{program} {word}"')
        if close := closest(word, [*known, *REVISIONS], cutoff=0.7):
            raise InputError(f'"{name}" is neither a bot nor a command; did you mean "{close}"?')
        if "/" not in word:
            hint = f"the bots are {', '.join(known)}" if known else "is --config FILE missing?"
            warn(f'"{name}" is neither a known bot nor a program on PATH; {hint}')
    return BotConfig(name, command=command, dir=str(Path.cwd()))
