"""Decisions as a Parquet file, with each turn encoded for learning."""

from collections.abc import Iterable
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import json, to_builtins
from msgspec.structs import asdict

from twentynine.bots.learn.actions import ACTION_INDEX, ACTIONS, ENCODING
from twentynine.bots.learn.encoding import SIZE, mask_of, observation
from twentynine.game.rules import Rules
from twentynine.results.records.decisions import Decision

_ROWS_IN_MEMORY = 8192
_TEXT, _WHOLE = pa.string(), pa.int64()
_RESULT = pa.struct(
    {"outcome": _TEXT, "reason": _TEXT, "points": pa.list_(_WHOLE), "change": pa.list_(_WHOLE)}
)
_COLUMNS = pa.schema(
    {
        **dict.fromkeys(("format", "match", "pair", "deal", "turn", "seat"), _WHOLE),
        **dict.fromkeys(("bot", "version", "phase"), _TEXT),
        "legal": pa.list_(_TEXT),
        "view": _TEXT,
        "action": _TEXT,
        "think_us": _WHOLE,
        "info": _TEXT,
        "result": _RESULT,
        "winner": _WHOLE,
        "end": _TEXT,
        "split": _WHOLE,
        "observation": pa.list_(pa.float32(), SIZE),
        "action_mask": pa.list_(pa.int8(), len(ACTIONS)),
        "action_index": _WHOLE,
        "reward": _WHOLE,
    }
)


def write_parquet(decisions: Iterable[Decision], rules: Rules, file: IO[bytes]) -> None:
    """Write the decisions a few thousand at a time."""
    about = {"twentynine.encoding": str(ENCODING), "twentynine.rules": json.encode(rules)}
    schema = _COLUMNS.with_metadata(about)
    rows = (_row(decision, rules) for decision in decisions)
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        while batch := list(islice(rows, _ROWS_IN_MEMORY)):
            writer.write_table(pa.Table.from_pylist(batch, schema))


def _row(decision: Decision, rules: Rules) -> dict[str, Any]:
    result, team, info = decision.result, decision.seat % 2, bytes(decision.info)
    return asdict(decision) | {
        "view": json.encode(decision.view),
        "info": None if info == b"null" else info,
        "result": to_builtins(result),
        "observation": observation(decision.view, decision.phase, rules),
        "action_mask": mask_of(decision.legal),
        "action_index": ACTION_INDEX[decision.action],
        "reward": result and result.change[team] - result.change[1 - team],
    }
