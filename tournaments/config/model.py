"""A config after reading: checked, with defaults filled in and paths made absolute."""

from typing import Any, Literal

from msgspec import Struct

from twentynine.game.rules import Rules
from twentynine.protocol.faults import OnFault
from twentynine.protocol.launch import Limits, Sandbox


class BotConfig(Struct, frozen=True):
    """Either `builtin` is set, or `command` and `dir` are."""

    name: str
    builtin: str | None = None
    command: tuple[str, ...] = ()
    dir: str | None = None
    build: str | None = None
    env: dict[str, str] = {}
    options: dict[str, Any] = {}
    limits: dict[str, int | None] = {}
    """Only those that this bot sets for itself, by the field names of `Limits`."""
    watch: tuple[str, ...] | None = None
    protocol: Literal["jsonl", "smartbots"] = "jsonl"
    submission: str | None = None
    """For a bot entered by `each`, the folder that it can't leave: `dir` or one above it."""


class TeamConfig(Struct, frozen=True):
    name: str
    bots: tuple[str, str]


class Config(Struct, frozen=True):
    name: str
    bots: tuple[BotConfig, ...]
    path: str | None = None
    """The file that it came from, if any."""
    teams: tuple[TeamConfig, ...] = ()
    rules: Rules = Rules()
    format: Literal["round-robin", "gauntlet"] = "round-robin"
    challenger: str | None = None
    matches: int = 100
    """Per pairing, as written; the plan rounds an odd number up."""
    seed: str | None = None
    workers: int | None = None
    """None is `auto`."""
    cores: int | None = 1
    """None is not pinned."""
    on_fault: OnFault = "forfeit"
    on_start_failure: Literal["abort", "exclude"] = "abort"
    sandbox: Sandbox | None = None
    anchor: tuple[str, float] | None = None
    limits: Limits = Limits()
    submissions: tuple[str, ...] = ()
    """Every folder that `each` found, also those left out as broken. Each is private."""
