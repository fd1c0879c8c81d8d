"""The store's journal, which depends on the file system that holds it.

SQLite's write-ahead log lets a run write while others read. It needs memory that they all share, so
it doesn't work over a network. There the store has a rollback journal, under which a reader holds
up the writer.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

WAIT_SECONDS = 30
"""How long a connection waits for another's lock."""

_MOST_BYTES_IN_MEMORY = 64 * 2**20
"""A copy of a larger store goes to the temporary folder."""

# A rollback journal is safe on a disk too, so a file system that isn't named here gets one.
_LOCAL = "apfs bcachefs btrfs ext2 ext3 ext4 f2fs hfs overlay ramfs tmpfs xfs zfs"


def begin_journal(db: sqlite3.Connection, path: Path) -> None:
    """Give the writer's connection the journal that is safe where the store lies."""
    if _file_system(path) in _LOCAL.split():
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
    else:
        # This mode leaves the journal's file in place, which tells readers that a run is on.
        db.execute("PRAGMA journal_mode = TRUNCATE")
        db.execute("PRAGMA cache_spill = OFF")  # or a large draft would lock them out


def end_journal(db: sqlite3.Connection) -> None:
    """Leave the store as one file, which opens from a read-only folder too."""
    db.execute("PRAGMA busy_timeout = 300")
    db.execute("PRAGMA journal_mode = DELETE")


def connect_reader(path: Path, snapshot: bool) -> sqlite3.Connection:
    """A connection for reading. With `snapshot`, it sees the store as it stands now.

    Beside a rollback journal the snapshot is a temporary copy, so that the run needn't wait.
    """
    path = path.resolve()
    has_journal = path.with_name(f"{path.name}-journal").exists()
    # Only with leave to write can SQLite undo a commit that a killed run left half done.
    db = _connect(f"{path.as_uri()}?mode={'rw' if has_journal else 'ro'}")
    if not snapshot:
        return db
    db.execute("BEGIN")
    if not has_journal:
        return db
    with closing(db):
        return temporary_copy(db)


def temporary_copy(db: sqlite3.Connection) -> sqlite3.Connection:
    """Copy the store as this connection sees it. The copy is gone once it is closed."""
    if not db.in_transaction:
        db.execute("BEGIN")
    # This query takes the lock, for which `backup` would wait forever.
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    (size,) = db.execute(query).fetchone()
    copy = _connect(":memory:" if size <= _MOST_BYTES_IN_MEMORY else "")
    try:
        db.backup(copy)
    except BaseException:
        copy.close()
        raise
    return copy


def _connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(
        address, timeout=WAIT_SECONDS, uri=True, isolation_level=None, check_same_thread=False
    )


def _file_system(path: Path) -> str:
    """The type of the file system that holds this path, such as "ext4" or "nfs4"."""
    import psutil  # slow to import, and readers don't need it

    types = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((types[folder] for folder in path.resolve().parents if folder in types), "")
