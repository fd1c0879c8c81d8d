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
    unknown: set[str]
    """The bots that may have played with an `env` that the config no longer has."""
    changed: set[str]
    """The others that have an `env`, and had other settings in an earlier version."""


def env_values(store: Store, config: Path | None) -> EnvValues:
    """What this config holds today, or else the one that made the run, if that can be read."""
    info = store.info()
    played = msgspec.convert(info.config.get("bots", ()), list[BotConfig])
    with_env = [bot for bot in played if bot.env]
    today = _envs_in(config or info.config.get("path")) if with_env else {}
    found = EnvValues([value for env in today.values() for value in env_secrets(env)], set(), set())
    for stored in with_env:
        bot = replace(stored, env=today.get(stored.name, {}))
        digests = settings_digest(bot), settings_digest(bot, as_typed=True)
        settings = [each.settings for each in store.versions(bot.name)]
        if bot.env.keys() != stored.env.keys() or (settings and settings[0] not in digests):
            found.unknown.add(bot.name)
        elif len(set(settings)) > 1:
            found.changed.add(bot.name)
    # Nothing says what `env` a bot had that has left the config, or whose file is now broken.
    listed = {bot.name for bot in played}
    listed |= {bot.name for entrant in store.entrants() for bot in entrant.bots}
    others = {each.name for each in info.excluded}
    others |= {bot.name for entrant in store.entrants(history=True) for bot in entrant.bots}
    found.unknown.update(others - listed)
    return found


def _envs_in(path: Path | str | None) -> dict[str, dict[str, str]]:
    """Each bot's `env` in a config, if that can be read."""
    try:
        with listening(lambda _: None):
            return {bot.name: bot.env for bot in load_config(path).bots} if path else {}
    except InputError:
        return {}
