"""Putting files on disk, so that nobody reads half of one and no other file is lost."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from twentynine.protocol.errors import InputError, RunError
from twentynine.protocol.process.log import LOG_START, is_foreign
from twentynine.results.report.entrant import LOG, PAGE, RECORDS
from twentynine.tournaments.run.folder import bots_folder

# How each kind of file begins, in every release.
_PAGE_START = rb'(?s).*Twenty-Nine</title>\s*<link rel="icon" href="data:image/svg\+xml,%3Csvg '
_BEACON_START = rb"window\.latestEdition = \d+;\s*\Z"
_LIST_START = rb"\Z|(.+)\t\1\n|.+\.[0-9a-f]{8}\t"
_ENTRANT_STARTS = {
    PAGE: _PAGE_START,
    RECORDS: rb'\Z|\{"format":\d+,"match":',
    LOG: rb"(== .* ==\n)*(%b)" % LOG_START,
}


def page_file(out: str | None, run: Path) -> Path:
    """The file that `--out` stands for. Raises InputError if that file may not be replaced."""
    if not out or out.endswith("/") or os.path.isdir(out):
        return _ours(Path(out, PAGE) if out else run / "report.html", _PAGE_START, "--out")
    file = Path(out)
    if file.suffix.lower() not in (".html", ".htm") and is_foreign(file, rb"(?i)\Z|<!doctype html"):
        raise InputError(f"{file} exists and is not a web page; give --out another name")
    return file


def beacon_file(page: Path) -> Path:
    """The script that tells an open page to reload. Raises InputError if it isn't ours."""
    return _ours(page.with_name(f"{page.name}.latest.js"), _BEACON_START, "--out")


def entrant_folders(parent: Path, names: Iterable[str], listing: str) -> dict[str, Path]:
    """Each entrant's folder. Raises InputError if one is in other use, as a submission's is."""
    if parent.exists() and not parent.is_dir():
        raise InputError(f"{parent} is not a folder; give --per-entrant a new or empty one")
    _ours(parent / listing, _LIST_START, "--per-entrant")
    folders = {name: bots_folder(parent, name) for name in names}
    for folder in filter(Path.exists, folders.values()):
        if not (folder / RECORDS).exists() and (folder.is_file() or any(folder.glob("[!.]*"))):
            raise InputError(
                f"{folder} exists and is not an entrant's report; "
                "give --per-entrant a new or empty folder"
            )
        for name, start in _ENTRANT_STARTS.items():
            _ours(folder / name, start, "--per-entrant")
    return folders


def _ours(file: Path, start: bytes, flag: str) -> Path:
    if is_foreign(file, start):
        raise InputError(
            f"{file} exists, and twentynine didn't write it. Move it, or give {flag} another name"
        )
    return file


def replace_file(out: Path, pieces: Iterable[bytes], flag: str = "--out") -> None:
    with replacing(out, flag) as file:
        file.writelines(pieces)


@contextmanager
def replacing(out: Path, flag: str = "--out") -> Iterator[IO[bytes]]:
    """A file that replaces `out` once it is whole. `flag` is what an error says to change."""
    try:
        if out.exists() and not out.is_file():  # a pipe or a device
            with out.open("wb") as file:
                yield file
            return
        target = out.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_dead_drafts(target.parent)
        draft = target.with_name(f".twentynine.{threading.get_native_id()}.tmp")
        try:
            with _hidden_until_whole(draft) as file:
                with suppress(OSError):  # so that a file that was private stays private
                    os.fchmod(file.fileno(), target.stat().st_mode & 0o777)
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise RunError(f"can't write {out}: {error.strerror}; choose a place with {flag}") from None


def _remove_dead_drafts(folder: Path) -> None:
    """Remove what killed commands left. A draft is named for the thread that writes it."""
    for draft in folder.glob(".twentynine.*.tmp"):
        with suppress(OSError, ValueError, OverflowError):
            writer = int(draft.name.split(".")[2])
            is_running = os.path.exists(f"/proc/{writer}") or psutil.pid_exists(writer)
            if writer == threading.get_native_id() or not is_running:
                draft.unlink()


@contextmanager
def _hidden_until_whole(path: Path) -> Iterator[IO[bytes]]:
    """A new file. Where the system allows, it has no name until the block has ended."""
    unnamed = None
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):  # NFS, for one, has no such files
            unnamed = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    with open(path if unnamed is None else unnamed, "wb") as file:
        yield file
        if unnamed is not None:
            file.flush()
            # Without a `src_dir_fd`, which an absolute path ignores, Python may link the link.
            os.link(f"/proc/self/fd/{unnamed}", path, src_dir_fd=unnamed)
