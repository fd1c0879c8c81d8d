"""Changing a user's file in place, so that a full disk or an interrupt leaves it as it was."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO, FileIO
from pathlib import Path
from typing import Literal

_FLAGS = {"a": os.O_APPEND, "w": 0, "x": os.O_EXCL}


@contextmanager
def all_or_nothing(path: Path, mode: Literal["a", "w", "x"]) -> Iterator[BytesIO]:
    """A buffer that is written to the file when the block ends. `mode` is as for `open`.

    After any exception the file is as it was, or gone if it was new. It keeps its links, owner and
    mode. Other such writers wait for the block to end, so the block may read the file.
    """
    buffer = BytesIO()
    if mode != "x" and path.exists() and not path.is_file():  # a pipe or a device
        yield buffer
        with path.open("ab") as stream:
            stream.write(buffer.getvalue())
        return
    with _locked(path, _FLAGS[mode]) as file:
        yield buffer
        replaced = path.read_bytes() if mode == "w" else b""
        size = os.fstat(file.fileno()).st_size
        try:
            _write(file, buffer.getvalue())
            if replaced:  # only now, so that putting it back needs no more room
                file.truncate()
        except BaseException:
            with suppress(OSError):
                file.truncate(size)
                file.seek(0)
                _write(file, replaced)
            raise


@contextmanager
def _locked(path: Path, flags: int) -> Iterator[FileIO]:
    """The file, to write. If it is new and an exception leaves it empty, it is removed."""
    while True:
        is_new = not path.exists()
        with FileIO(os.open(path, os.O_WRONLY | os.O_CREAT | flags, 0o666), "w") as file:
            try:
                with suppress(OSError):  # some file systems have no locks
                    fcntl.flock(file, fcntl.LOCK_EX)
                if _is_at(file, path):  # the last holder of the lock may have removed it
                    yield file
                    return
            except BaseException:
                with suppress(OSError):
                    if is_new and _is_at(file, path) and not path.stat().st_size:
                        path.resolve().unlink()
                raise


def _is_at(file: FileIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def _write(file: FileIO, data: bytes) -> None:
    while data:
        data = data[file.write(data) :]
    os.fsync(file.fileno())  # a network's file system reports a full disk only now
