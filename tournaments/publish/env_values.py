"""The values of a run's `env`, to mask in its entrants' logs. Only the config has them."""

from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from twentynine.protocol.errors import InputError
from twentynine.protocol.masking import env_secrets
from twentynine.protocol.notes import listening
from twentynine.results.store.reader import Store
from twentynine.tournaments.config.load import load_config
from twentynine.tournaments.config.model import BotConfig
from twentynine.tournaments.frozen.version import settings_digest


class EnvValues(NamedTuple):
    secrets: list[str]
    unknown: list[str]
    """The bots that may have played with an `env` that the config no longer has."""
    changed: list[str]
    """The others that have an `env`, and had other settings in an earlier version."""


def env_values(store: Store, config: Path | None) -> EnvValues:
    """What this config holds today, or else the one that made the run, if that can be read."""
    info = store.info()
    stored = [bot for bot in info.config.get("bots", ()) if bot.get("env")]
    today = _bots_today(store, config) if stored else {}
    found = EnvValues(_secrets_of(today), [], [])
    for played in stored:
        name = played["name"]
        env = today[name].env if name in today else {}
        settings = [each.settings for each in store.versions(name)]
        if env.keys() != played["env"].keys() or (
            settings and settings[0] not in _digests(played, env)
        ):
            found.unknown.append(name)
        elif len(set(settings)) > 1:
            found.changed.append(name)
    # Nothing says what `env` a bot had that has left the config, or whose file is now broken.
    listed = {bot["name"] for bot in info.config.get("bots", ())}
    listed |= {bot.name for entrant in store.entrants() for bot in entrant.bots}
    others = {each.name for each in info.excluded}
    others |= {bot.name for entrant in store.entrants(history=True) for bot in entrant.bots}
    found.unknown.extend(sorted(others - listed))
    return found


def _digests(played: dict[str, object], env: dict[str, str]) -> list[str]:
    bot = replace(msgspec.convert(played, BotConfig), env=env)
    return [settings_digest(bot), settings_digest(bot, as_typed=True)]


def _secrets_of(bots: dict[str, BotConfig]) -> list[str]:
    return [value for bot in bots.values() for value in env_secrets(bot.env)]


def _bots_today(store: Store, config: Path | None) -> dict[str, BotConfig]:
    path = config or store.info().config.get("path")
    try:
        with listening(lambda _: None):
            return {bot.name: bot for bot in load_config(path).bots} if path else {}
    except InputError:
        return {}
