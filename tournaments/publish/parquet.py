"""Decisions as a Parquet file, with each turn encoded for learning."""

from collections.abc import Callable, Iterable
from itertools import groupby
from operator import attrgetter
from typing import IO, Any, NamedTuple, Self

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import json, to_builtins
from numpy.typing import NDArray

from twentynine.bots.learn.actions import ACTION_INDEX, ACTIONS, ENCODING
from twentynine.bots.learn.encoding import SIZE, DealEncoder, masks_of, unpacked
from twentynine.game.rules import Rules
from twentynine.results.records.decisions import NO_INFO, Decision
from twentynine.results.store.stages import Placing

_ROWS_IN_A_GROUP = 8192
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
        **dict.fromkeys(Placing._fields, _TEXT),
    }
)
_VALUES = pa.field("values", pa.list_(pa.float32(), len(ACTIONS)))
_OF_THE_DEAL = (
    "format", "match", "pair", "deal", "result", "winner", "end", "split", *Placing._fields
)  # fmt: skip
_OF_THE_TURN = ("turn", "seat", "bot", "version", "phase", "legal", "action", "think_us", "info")
_OBSERVATION = _COLUMNS.get_field_index("observation")


class Rows(NamedTuple):
    """Some decisions. Their observations are still packed, so that a worker has less to send."""

    others: pa.RecordBatch
    observations: bytearray


class ParquetFile:
    """Writes what `rows_of` makes, a few thousand rows at a time."""

    def __init__(self, file: IO[bytes], rules: Rules, has_values: bool) -> None:
        about = {"twentynine.encoding": str(ENCODING), "twentynine.rules": json.encode(rules)}
        # For the views and the encoded columns, statistics and a dictionary would take a third of
        # the time.
        plain = [field.name for field in _COLUMNS if not pa.types.is_nested(field.type)]
        plain.remove("view")
        self._writer = pq.ParquetWriter(
            file,
            (_COLUMNS.append(_VALUES) if has_values else _COLUMNS).with_metadata(about),
            compression="zstd",
            write_statistics=plain,
            use_dictionary=[*plain, "legal.list.element"],
            write_batch_size=2**16,
        )
        self._waiting: list[Rows] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with self._writer:
            if self._waiting and not error_type:
                self._write()

    def add(self, rows: Rows | None) -> None:
        if rows:
            self._waiting.append(rows)
        if sum(len(each.others) for each in self._waiting) >= _ROWS_IN_A_GROUP:
            self._write()

    def _write(self) -> None:
        others, packed = zip(*self._waiting, strict=True)
        self._waiting = []
        observations = pa.chunked_array([_lists(unpacked(each)) for each in packed])
        table = pa.Table.from_batches(others)
        self._writer.write_table(table.add_column(_OBSERVATION, "observation", observations))


def rows_of(
    decisions_of: Callable[[list[int]], Iterable[Decision]], rules: Rules, matches: list[int]
) -> Rows | None:
    """The decisions of these matches, or None if they have none."""
    turns, views, advised, observations = [], [], [], bytearray()
    deals: list[tuple[Any, ...]] = []
    deal_of_turn: list[int] = []
    of_the_deal, of_the_turn = attrgetter(*_OF_THE_DEAL), attrgetter(*_OF_THE_TURN)
    for _, in_deal in groupby(decisions_of(matches), attrgetter("match", "deal")):
        encoder = DealEncoder(rules)
        for each in in_deal:
            turns.append(of_the_turn(each))
            views.append(json.encode(each.view))
            if each.values:
                advised.append(each.values)
            observations += encoder.packed(each.view, each.phase)
        deal_of_turn += [len(deals)] * (len(turns) - len(deal_of_turn))
        deals.append(of_the_deal(each))
    if not turns:
        return None

    by_deal: dict[str, Any] = dict(zip(_OF_THE_DEAL, zip(*deals, strict=True), strict=True))
    gains = [result and result.change[0] - result.change[1] for result in by_deal["result"]]
    by_deal["result"] = to_builtins(by_deal["result"])
    by_deal |= {name: [each or None for each in by_deal[name]] for name in Placing._fields}
    found: dict[str, Any] = dict(zip(_OF_THE_TURN, zip(*turns, strict=True), strict=True))
    places = pa.array(deal_of_turn)
    for name, values in by_deal.items():
        found[name] = pa.array(values, _COLUMNS.field(name).type).take(places)
    found |= {
        "view": views,
        "info": [None if info == NO_INFO else bytes(info) for info in found["info"]],
        "action_mask": _lists(masks_of(found["legal"])),
        "action_index": [ACTION_INDEX[action] for action in found["action"]],
        "reward": [
            gains[deal] and (-gains[deal] if seat % 2 else gains[deal])
            for deal, seat in zip(deal_of_turn, found["seat"], strict=True)
        ],
    }
    columns = _COLUMNS.remove(_OBSERVATION)
    if advised:
        found["values"], columns = advised, columns.append(_VALUES)
    return Rows(pa.RecordBatch.from_pydict(found, columns), observations)


def _lists(rows: NDArray[Any]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
