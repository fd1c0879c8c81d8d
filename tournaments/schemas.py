"""JSON Schemas for the public formats, made from the types that the code itself uses."""

from collections.abc import Callable
from typing import Any

import msgspec

from twentynine.protocol.messages import ActReply, HelloReply, Message
from twentynine.results.records.cases import WrittenCase
from twentynine.results.records.decisions import Decision
from twentynine.results.records.model import LoneDeal, MatchRecord
from twentynine.tournaments.config.forms import Schema
from twentynine.tournaments.config.written import CONFIG

_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def _any_of(title: str, *types: Any) -> Schema:
    choices, definitions = msgspec.json.schema_components(types)
    return {
        "$schema": _DIALECT,
        "title": title,
        **(choices[0] if len(choices) == 1 else {"anyOf": list(choices)}),
        "$defs": definitions,
    }


def _reply_schema() -> Schema:
    schema = _any_of("A line from a bot to the referee", ActReply, HelloReply)
    # Unknown keys are allowed, so a mistyped action would otherwise pass as a greeting.
    schema["anyOf"][1]["not"] = {"required": ["action"]}
    return schema


SCHEMAS: dict[str, Callable[[], Schema]] = {
    "message": lambda: _any_of("A line from the referee to a bot", Message),
    "reply": _reply_schema,
    "record": lambda: _any_of("A line that export writes or verify reads", MatchRecord, LoneDeal),
    "decision": lambda: _any_of("A line that export --views writes", Decision),
    "case": lambda: _any_of("A line that check --cases reads", WrittenCase),
    "config": lambda: {"$schema": _DIALECT, "title": "A twentynine ladder", **CONFIG.schema},
}
