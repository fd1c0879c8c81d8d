"""A run's folder: where it is, who has it, and what may not change under it."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from twentynine.protocol.errors import InputError, RunError
from twentynine.protocol.text import file_stem
from twentynine.results.location import BOT_DATA, EARLIER, LOCK, LOGS, WRITTEN
from twentynine.results.store.schema import ALL_FILES, FILE_NAME
from twentynine.tournaments.locks import LockTaken, holding


def bots_folder(parent: Path, bot: str) -> Path:
    """A bot's own folder under `written` or `bot-data`, named in UTF-8 whatever the locale."""
    return parent / os.fsdecode(file_stem(bot).encode())


def new_folder(kind: str) -> Path:
    """A folder of its own under `runs/`, or a temporary one where that can't be written."""
    try:
        return _dated_folder(Path("runs"), f"{kind}-")
    except OSError:
        return Path(tempfile.mkdtemp(prefix=f"twentynine-{kind}-"))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder. The lock's file names the process that holds it."""
    lock = folder / LOCK
    with ExitStack() as stack:
        try:
            (folder / LOGS).mkdir(parents=True, exist_ok=True)
            stack.enter_context(holding(lock, on_acquired=_write_process_id))
        except LockTaken:
            holder = lock.read_bytes()[:20].decode(errors="replace").strip()
            raise InputError(
                f"{folder} is in use by another run (process {holder}). Wait for it, or choose "
                "another folder with --out; `twentynine standings` works meanwhile"
            ) from None
        except OSError as error:
            kind = RunError if error.errno in (errno.ENOSPC, errno.EDQUOT) else InputError
            raise kind(
                f"can't keep the run in {folder}: {error.strerror}. Choose another place with --out"
            ) from None
        yield


def _write_process_id(descriptor: int) -> None:
    with suppress(OSError):
        os.write(descriptor, b"%-19d\n" % os.getpid())


def move_aside(folder: Path) -> Path | None:
    """Move the results, and all that the bots left, into a folder under `earlier/`."""
    if not (folder / FILE_NAME).exists():
        return None
    aside = _dated_folder(folder / EARLIER, "")
    for name in (*ALL_FILES, LOGS, WRITTEN, BOT_DATA):
        with suppress(FileNotFoundError):
            (folder / name).rename(aside / name)
    (folder / LOGS).mkdir()
    return aside


def _dated_folder(parent: Path, prefix: str) -> Path:
    parent.mkdir(exist_ok=True)
    name = f"{prefix}{datetime.now():%Y%m%d-%H%M%S}"
    for attempt in count(1):
        folder = parent / (name if attempt == 1 else f"{name}-{attempt}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder
