"""The store's file: its name, its tables, and its errors in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from twentynine.protocol.errors import InputError, RunError

FILE_NAME = "results.db"
ALL_FILES = tuple(FILE_NAME + end for end in ("", "-wal", "-shm", "-journal"))
"""The store, and the files that SQLite may keep beside it."""
APPLICATION_ID = 0x32395457
"""Marks a SQLite file as ours."""

# The tables of format 1. Any change to them is a new step in migrations.py.
#
# Pair n is matches 2n - 1 and 2n. Before play, `plan` gives each pairing a range of pair numbers.
# So a number always means the same two versions on the same cards, and can be stored only once.
# `figures` holds each bot's BotStats in each pairing, as JSON.
TABLES = """
CREATE TABLE run (info TEXT NOT NULL);
CREATE TABLE entrants (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, version TEXT NOT NULL, bots TEXT NOT NULL,
    current INTEGER NOT NULL, since TEXT NOT NULL, UNIQUE (name, version));
CREATE TABLE pairings (
    id INTEGER PRIMARY KEY, first INTEGER NOT NULL REFERENCES entrants,
    second INTEGER NOT NULL REFERENCES entrants, UNIQUE (first, second));
CREATE TABLE plan (
    first_pair INTEGER PRIMARY KEY, pairing INTEGER NOT NULL REFERENCES pairings,
    first_index INTEGER NOT NULL, pairs INTEGER NOT NULL);
CREATE TABLE pairs (
    pair INTEGER PRIMARY KEY, pairing INTEGER NOT NULL REFERENCES pairings,
    pair_index INTEGER NOT NULL, half_points INTEGER NOT NULL, draws INTEGER NOT NULL,
    differed INTEGER NOT NULL);
CREATE TABLE matches (
    match INTEGER PRIMARY KEY, score0 INTEGER NOT NULL, score1 INTEGER NOT NULL, winner INTEGER,
    ending TEXT NOT NULL, deals INTEGER NOT NULL, faults TEXT, first_ids TEXT NOT NULL);
CREATE TABLE deals (
    pair INTEGER PRIMARY KEY REFERENCES pairs, codec INTEGER NOT NULL, blob BLOB NOT NULL);
CREATE TABLE figures (
    pairing INTEGER NOT NULL REFERENCES pairings, bot TEXT NOT NULL, totals TEXT NOT NULL,
    PRIMARY KEY (pairing, bot));
"""

# What format 2 adds.
#
# `evidence` holds what was seen of each version of a bot, as JSON.
#
# A trial takes a pair's number, and its blob in `deals` has both tables. Only its real match is in
# `matches` and `figures`. `trials` has the shadow's MatchSummary and the real `changes`, as JSON.
#
# `contest` has one row at most, a StoredContest. `draws` has each Draw that was made, the latest
# last. Both are JSON.
TABLES_OF_FORMAT_2 = """
CREATE TABLE contest (only INTEGER PRIMARY KEY, stages TEXT NOT NULL);
CREATE TABLE draws (stage TEXT NOT NULL, draw TEXT NOT NULL);
CREATE TABLE trials (
    pair INTEGER PRIMARY KEY REFERENCES pairs, shadow TEXT NOT NULL, changes TEXT NOT NULL);
CREATE TABLE evidence (
    bot TEXT NOT NULL, version TEXT NOT NULL, seen TEXT NOT NULL, PRIMARY KEY (bot, version));
CREATE INDEX plan_by_pairing ON plan (pairing);
CREATE INDEX pairings_by_second ON pairings (second);
"""


def damaged(path: Path, cause: object) -> InputError:
    """The error for a store that can't be read, with what to do about it."""
    return InputError(
        f"{path} is damaged: {cause}. Restore a copy, or start again with `run --fresh`, "
        "which moves it aside"
    )


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    """Turn the errors of SQLite and of decoding into ours, which say what to do."""
    try:
        yield
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise damaged(path, error) from None
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_IOERR") and name.endswith("LOCK"):
            raise RunError(
                f"can't lock {path}. If its file system has no locks, keep the run on another, "
                "with --out"
            ) from None
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise RunError(
                f"can't write {path}: {error}. If the disk is full, free some space and run the "
                "same command again; what was stored is whole"
            ) from None
        if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY", "SQLITE_PERM")):
            raise RunError(f"can't use {path}: {error}") from None
        raise damaged(path, error) from None
