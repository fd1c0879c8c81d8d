"""A config as it is written: every key, with its form and its meaning."""

import re
import unicodedata
from typing import Annotated, Any, Literal, get_args, get_origin

from msgspec import UNSET, Struct, UnsetType, defstruct, structs

from twentynine.bots.house import REVISIONS
from twentynine.game.rules import PRESETS, Rules, RulesError, allowed_values, resolve_rules
from twentynine.protocol.faults import OnFault
from twentynine.protocol.launch import Restart
from twentynine.protocol.text import clean, one_line
from twentynine.results.store.stages import StageFormat
from twentynine.tournaments.config.document import Node, quoted
from twentynine.tournaments.config.forms import (
    BOOLEAN,
    TEXT,
    Form,
    choice,
    entries_of,
    json_value,
    list_of,
    optional,
    quantity,
    section,
    split_command,
    text_of,
    whole,
)
from twentynine.tournaments.config.units import parse_size, parse_time

MAX_NAME = 200


def checked_name(text: str) -> str:
    """A bot's or team's name in its standard Unicode form. Raises ValueError if it is unfit.

    Names decide the deals, so one typed on Linux must equal a folder's name as macOS spells it.
    """
    name = unicodedata.normalize("NFC", text).strip()
    if not name or clean(name) != name or re.search("[\t\n\u2028\u2029]", name):
        raise ValueError(f"the name {text[:80]!a} is blank or has a control character; change it")
    if len(name) > MAX_NAME:
        raise ValueError(f"the name {quoted(name)} is over {MAX_NAME} characters; shorten it")
    return name


def _name(node: Node, key: str) -> str:
    try:
        return checked_name(text_of(node, key))
    except ValueError as error:
        raise node.error(str(error)) from None


def _command(node: Node, key: str) -> tuple[str, ...]:
    if isinstance(node.value, list) and node.value:
        return (text_of(node.value[0], key), *(_word(word, key) for word in node.value[1:]))
    try:
        return split_command("" if node.value == [] else text_of(node, key))
    except ValueError as error:
        raise node.error(str(error)) from None


def _word(node: Node, key: str) -> str:
    return node.value if isinstance(node.value, str) else text_of(node, key)


def _env(node: Node, key: str) -> dict[str, str]:
    entries = entries_of(node, key)
    for name in entries:
        if not name or "=" in name:
            raise node.keys[name].error(f"{quoted(name)} can't name a variable; write NAME: value")
    return {name: _word(value, name) for name, value in entries.items()}


def _options(node: Node, key: str) -> dict[str, Any]:
    return {name: json_value(value) for name, value in entries_of(node, key).items()}


def _anchor(node: Node, key: str) -> tuple[str, float]:
    if not isinstance(node.value, dict) or len(node.value) != 1:
        raise node.error("anchor takes one name and its rating, such as {greedy: 1500}")
    ((name, value),) = entries_of(node, key).items()
    rating = text_of(value, "the anchor's rating").strip()
    if not re.fullmatch(r"[-+]?[0-9]{1,6}(\.[0-9]*)?", rating):
        raise value.error(f"the anchor's rating can't be {quoted(rating)}; write one such as 1500")
    return _name(node.keys[name], key), float(rating)


def _disqualify(node: Node, key: str) -> dict[str, str]:
    if not isinstance(node.value, dict) and not node.is_null:
        raise node.error('disqualify takes names with reasons, such as {ann: "sent too late"}')
    reasons = {}
    for name, reason in entries_of(node, key).items():
        text = text_of(reason, f"the reason to disqualify {quoted(name)}")
        reasons[_name(node.keys[name], key)] = one_line(text)
    return reasons


def _switch(kind: Any) -> Form:
    """The form of a rule switch, from its type in Rules."""
    if kind is bool:
        return BOOLEAN
    if get_origin(kind) is Literal:
        return choice(*get_args(kind))
    bounds = get_args(kind)[1]
    return whole(bounds.ge, bounds.le)


def _rules(node: Node, key: str) -> Rules:
    if isinstance(node.value, str):
        return PRESETS[_PRESET.read(node, key)]
    try:
        return resolve_rules(given(_SWITCHES.read(node, key)))
    except RulesError as error:
        raise node.at(error.switch or "").error(str(error)) from None


def _sandbox(node: Node, key: str) -> Any:
    if isinstance(node.value, str):
        return WrittenSandbox() if BOOLEAN.read(node, key) else None
    return _SANDBOX.read(node, key)


def _paths(node: Node, key: str) -> Any:
    if isinstance(node.value, str) and not node.is_null:
        return (text_of(node, key),)
    return _TEXTS.read(node, key)


def _names(node: Node, key: str) -> Any:
    return (_name(node, key),) if isinstance(node.value, str) else _NAMES.read(node, key)


def given(written: Struct) -> dict[str, Any]:
    """The keys that were set in the file, with their values."""
    return {key: value for key, value in structs.asdict(written).items() if value is not UNSET}


def _either(*forms: Form) -> dict[str, Any]:
    return {"anyOf": [form.schema for form in forms]}


_NAME = Form(_name, TEXT.schema)
_NAMES = list_of(_NAME)
_TEXTS = list_of(TEXT)
_PATHS = Form(_paths, _either(TEXT, _TEXTS))
_PRESET = choice(*PRESETS)
_switches: list[tuple[str, Any, Any]] = [
    ("preset", Annotated[str, _PRESET, "The preset that the switches change."], UNSET),
    *(
        (f.name, Annotated[Any, _switch(f.type), f"Takes {allowed_values(f.name)}."], UNSET)
        for f in structs.fields(Rules)
    ),
]
_SWITCHES = section(defstruct("WrittenRules", _switches))
TIME = quantity(parse_time, "500ms")
_SIZE = quantity(parse_size, "512MB")
_Limit = int | None | UnsetType


class WrittenLimits(Struct):
    """The keys of `limits`. One that is left out is UNSET, and None is no limit."""

    move_time: Annotated[_Limit, TIME, "The most that one reply may take."] = UNSET
    deal_time: Annotated[_Limit, TIME, "A bank of time for each seat in each deal."] = UNSET
    startup_time: Annotated[_Limit, TIME, "The time to start and answer hello."] = UNSET
    build_time: Annotated[_Limit, TIME, "The most that build may take."] = UNSET
    memory: Annotated[_Limit, _SIZE, "Resident memory of a process and its children."] = UNSET
    exit_time: Annotated[_Limit, TIME, "The time to exit once its input has ended."] = UNSET

    def by_field(self) -> dict[str, int | None]:
        """The limits that are set, under the names that `Limits` has for them."""
        return {
            "memory_bytes" if key == "memory" else key.replace("_time", "_ms"): value
            for key, value in given(self).items()
        }


class WrittenSandbox(Struct):
    """The keys of `sandbox`."""

    mounts: Annotated[tuple[str, ...], _PATHS, "Further folders that bots may read."] = ()
    build_network: Annotated[bool, BOOLEAN, "Whether build may use the network."] = False


_LIMITS = optional(section(WrittenLimits))
_SANDBOX = section(WrittenSandbox)
_COMMAND = Form(_command, _either(TEXT, _TEXTS))
_ENV = optional(Form(_env, {"type": "object", "additionalProperties": TEXT.schema}))
_OPTIONS = optional(Form(_options, {"type": "object"}))
_PROTOCOL = choice("jsonl", "smartbots")
_Protocol = Literal["jsonl", "smartbots"]


class WrittenSubmission(Struct):
    """The keys of a file that `each` enters."""

    name: Annotated[str | None, _NAME, "Its name in the standings."] = None
    command: Annotated[tuple[str, ...], _COMMAND, "What starts it, run without a shell."] = ()
    dir: Annotated[str | None, optional(TEXT), "Where command and build run."] = None
    build: Annotated[str | None, optional(TEXT), "A shell line, run before play."] = None
    env: Annotated[dict[str, str] | None, _ENV, "Further environment variables."] = None
    options: Annotated[dict[str, Any] | None, _OPTIONS, "Sent to the bot in hello."] = None
    watch: Annotated[tuple[str, ...] | None, optional(_PATHS), "Files to add, or !omit."] = None
    shared: Annotated[tuple[str, ...], _PATHS, "Files outside git that a baseline may share."] = ()
    version: Annotated[str | None, optional(TEXT), "Any text; a new one retires results."] = None
    protocol: Annotated[_Protocol, _PROTOCOL, "How the referee talks to it."] = "jsonl"


class WrittenBot(WrittenSubmission):
    """The keys of an item of `bots`."""

    limits: Annotated[WrittenLimits | None, _LIMITS, "Limits of its own."] = None
    builtin: Annotated[str | None, choice(*REVISIONS), "A house bot, in place of command."] = None
    each: Annotated[str | None, TEXT, "A pattern for files that hold one bot each."] = None


class WrittenTeam(Struct):
    """The keys of an item of `teams`."""

    bots: Annotated[tuple[str, ...], _NAMES, "The two bots that play as partners."]
    name: Annotated[str | None, _NAME, "Its name; by default theirs, joined by +."] = None


def _bot(node: Node, key: str) -> Any:
    if isinstance(node.value, str):
        word = node.value.strip().lower()
        example = "{name: mine, command: python3 bot.py}"
        if word in REVISIONS:
            example = f"builtin: {word}"
        raise node.error(f"a bot can't be just {quoted(node.value)}; write - {example}")
    return _BOT.read(node, key)


_BOT = section(WrittenBot)
_NEEDS = {"anyOf": [{"required": keys} for keys in (["name", "command"], ["builtin"], ["each"])]}
_BOTS = list_of(Form(_bot, _BOT.schema | _NEEDS | {"type": "object"}))
_RATING = {"type": ["number", "string"]}
_ONE_RATING = {"minProperties": 1, "maxProperties": 1, "additionalProperties": _RATING}
_ANCHOR = optional(Form(_anchor, {"type": "object", **_ONE_RATING}))
_RULES = Form(_rules, _either(_PRESET, _SWITCHES))
_FORMAT = choice(*get_args(StageFormat))
_CHALLENGERS = Form(_names, _either(_NAME, _NAMES))
_MATCHES = whole(1, 10**9)
_OPPONENTS = whole(2, 10**6, "all")
_ON_FAULT = choice(*get_args(OnFault))
_REASONS = optional(Form(_disqualify, {"type": "object", "additionalProperties": TEXT.schema}))
_TEAMS = list_of(section(WrittenTeam))


class WrittenStage(Struct):
    """The keys of an item of `stages`."""

    name: Annotated[str | None, _NAME, 'Its title; by default "stage 1" and so on.'] = None
    format: Annotated[StageFormat, _FORMAT, "Who meets whom."] = "round-robin"
    challenger: Annotated[tuple[str, ...], _CHALLENGERS, "In a gauntlet, who meets all."] = ()
    opponents: Annotated[int | None, _OPPONENTS, "How many others each entrant meets."] = None
    matches: Annotated[int | None, _MATCHES, "Matches in each of its pairings."] = None
    advance: Annotated[int | None, whole(1, 10**6), "How many go on to the next stage."] = None


_STAGES = list_of(section(WrittenStage))


class WrittenConfig(Struct):
    """The keys at the top of a config."""

    bots: Annotated[tuple[WrittenBot, ...], _BOTS, "The bots that enter."]
    name: Annotated[str | None, optional(_NAME), "The title; by default the file's stem."] = None
    rules: Annotated[Rules, _RULES, "A preset, or switches on top of one."] = Rules()
    format: Annotated[StageFormat, _FORMAT, "Who meets whom."] = "round-robin"
    challenger: Annotated[tuple[str, ...], _CHALLENGERS, "In a gauntlet, who meets all."] = ()
    opponents: Annotated[int | None, _OPPONENTS, "How many others each entrant meets."] = None
    stages: Annotated[tuple[WrittenStage, ...], _STAGES, "From heats to a winner."] = ()
    matches: Annotated[int, _MATCHES, "Matches in each pairing."] = 100
    seed: Annotated[str | None, optional(TEXT), "Decides the deals; random by default."] = None
    workers: Annotated[int | None, whole(1, 4096, "auto"), "Matches played at once."] = None
    cores: Annotated[int | None, whole(1, 4096, "none"), "Cores that a worker is pinned to."] = 1
    on_fault: Annotated[OnFault, _ON_FAULT, "What a bot's fault leads to."] = "forfeit"
    restart: Annotated[Restart, choice(*get_args(Restart)), "When bots start afresh."] = "never"
    on_start_failure: Annotated[
        Literal["abort", "exclude"], choice("abort", "exclude"), "If a bot won't build or start."
    ] = "abort"
    sandbox: Annotated[
        WrittenSandbox | None, Form(_sandbox, _either(BOOLEAN, _SANDBOX)), "Confines every bot."
    ] = None
    anchor: Annotated[tuple[str, float] | None, _ANCHOR, "Fixes one entrant's rating."] = None
    limits: Annotated[WrittenLimits | None, _LIMITS, "Limits for every bot."] = None
    teams: Annotated[tuple[WrittenTeam, ...], _TEAMS, "Mixed teams that enter as well."] = ()
    disqualify: Annotated[dict[str, str] | None, _REASONS, "Who is left out, and why."] = None


SUBMISSION = section(WrittenSubmission, spare_prefix="x-")
CONFIG = section(WrittenConfig, spare_prefix="x-")
