"""A copy of a gate's store that is fit to upload, and still serves `replay` and `merge`."""

import sqlite3
from contextlib import closing
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from twentynine.protocol.faults import Evidence, public_detail
from twentynine.results.store.models import MatchSummary, RunInfo, StoredFault
from twentynine.results.store.schema import connect_reader, plain_errors, temporary_copy


def write_artifact(store: Path, out: Path, info: RunInfo | None) -> None:
    """Copy a store to the new file `out`. Given `info`, the copy has that, and no bot's output."""
    out.parent.mkdir(exist_ok=True)
    with (
        plain_errors(out),
        closing(connect_reader(store, snapshot=True)) as original,
        closing(temporary_copy(original)) as copy,
    ):
        if info:
            _withhold(copy, info)
        # Unlike a backup, this leaves out the free pages, which hold what was overwritten.
        copy.execute("VACUUM INTO ?", [out.absolute().as_uri()])


def _withhold(db: sqlite3.Connection, info: RunInfo) -> None:
    def in_match(text: str) -> str:
        return json.encode(_public(json.decode(text, type=list[StoredFault]))).decode()

    def in_shadow(text: str) -> str:
        shadow = json.decode(text, type=MatchSummary)
        return json.encode(replace(shadow, faults=_public(shadow.faults))).decode()

    db.create_function("in_match", 1, in_match)
    db.create_function("in_shadow", 1, in_shadow)
    db.execute("UPDATE matches SET faults = in_match(faults) WHERE faults IS NOT NULL")
    db.execute("UPDATE trials SET shadow = in_shadow(shadow)")
    bots = [bot | {"command": [], "build": None, "dir": None} for bot in info.config["bots"]]
    info = replace(info, config=info.config | {"bots": bots})
    db.execute("UPDATE run SET info = ?", [json.encode(info).decode()])


def _public(faults: list[StoredFault]) -> list[StoredFault]:
    return [
        replace(fault, detail=public_detail(fault.detail), evidence=Evidence()) for fault in faults
    ]
