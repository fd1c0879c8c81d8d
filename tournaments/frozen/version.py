"""A bot's version: the hash of the files that are copied, with its settings."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from time import time_ns

from msgspec import Struct

from twentynine.protocol.notes import warn
from twentynine.protocol.text import listed, printable
from twentynine.results.store.models import StoredVersion
from twentynine.tournaments.cache import cache_folder, load, save
from twentynine.tournaments.config.model import BotConfig
from twentynine.tournaments.frozen.entry import lineage, moved, removed_by
from twentynine.tournaments.frozen.files import File, Others, Selection, WorkingTree
from twentynine.tournaments.frozen.kinds import without_waiting
from twentynine.tournaments.git import find_repository

_TICK_NS = 50_000_000
"""File times move in ticks, so a second write in the tick of a read leaves no trace in them."""


class Frozen(Struct):
    """A bot's entry and files, as they were at one time. The fields are as in `Selection`."""

    bot: BotConfig
    folder: str
    project: str
    files: dict[str, File] = {}
    moves: dict[str, str] = {}
    imports: list[str] = []
    installed: list[str] = []
    left_out: list[str] = []
    beside: list[str] = []
    repositories: dict[str, str] = {}
    """The work tree whose history each of these folders gets in the copy, for its build."""
    own_path: str = ""

    def listing(self) -> dict[str, str]:
        """The hash of each file that counts, by name. An environment has one for all of it."""
        found: dict[str, str] = {}
        packages: dict[str, list[object]] = {}
        for file in self.files.values():
            if file.counts and file.environment:
                packages.setdefault(self._listed_as(file), []).append([file.name, file.identity])
            elif file.counts:
                found[self._listed_as(file)] = file.identity
        return found | {name: digest_of(sorted(each, key=str)) for name, each in packages.items()}

    def record(self) -> StoredVersion:
        """What a store keeps of the version, which is named by its fingerprint."""
        settings, listing = settings_digest(self.bot), self.listing()
        # What lies far from the bot may lie elsewhere on another machine.
        placeless = [[re.sub("^/.*/", "/", name), listing[name]] for name in sorted(listing)]
        fingerprint = digest_of([settings, placeless])
        return StoredVersion(fingerprint, fingerprint, settings, listing)

    def changes_since(self, old: StoredVersion) -> list[str]:
        """What sets the bot apart from a stored version: its settings, and files by name.

        A file that a `!pattern` now leaves out is no change.
        """
        new = self.record()
        if new.fingerprint in (old.fingerprint, old.version):
            return []
        is_removed = removed_by(self.bot)
        names = {
            name for name in {*old.files, *new.files} if old.files.get(name) != new.files.get(name)
        }
        for name in names - new.files.keys():
            if any(map(is_removed, lineage(os.path.normpath(os.path.join(self.folder, name))))):
                names.remove(name)
        same_settings = {new.settings}
        if old.listed_ns is not None:
            names -= self._unchanged_in_partial_list(old, new)
            same_settings.add(settings_digest(self.bot, as_typed=True))
        return sorted(names) if old.settings in same_settings else ["its settings", *sorted(names)]

    def _unchanged_in_partial_list(self, old: StoredVersion, new: StoredVersion) -> set[str]:
        """The files that are as they were, by a list that lacks some and has others."""
        assert old.listed_ns is not None
        touched = {
            self._listed_as(file)
            for path, file in self.files.items()
            if (file.counts or path == file.environment) and file.status.st_ctime_ns > old.listed_ns
        }
        same = {name for name, each in new.files.items() if each.rstrip("*") == old.files.get(name)}
        not_copied = old.files.keys() - new.files.keys()
        still_there = {name for name in not_copied if os.path.lexists(f"{self.folder}/{name}")}
        return same | still_there | (new.files.keys() - old.files.keys() - touched)

    def _listed_as(self, file: File) -> str:
        return printable(f"{self.files[file.environment].name}/" if file.environment else file.name)


def freeze(
    bot: BotConfig,
    others: Others,
    tree: WorkingTree | None = None,
    check_stop: Callable[[], None] = lambda: None,
) -> Frozen:
    """Find and hash a bot's files. Raises Uncopyable.

    A file isn't read again while its size, times and inode are those of its last hashing.
    """
    tree = tree or WorkingTree()
    found = Selection(bot, tree, others)
    index = cache_folder("hashes") / digest_of([tree.locate(found.folder)])
    known: dict[str, tuple[tuple[int, ...], str]] = load(index) or {}
    hashed, unreadable = {}, []
    for path, file in found.files.items():
        if file.kind != "file":
            continue
        stamp, file.digest = known.get(file.source, ((), ""))
        if stamp != stamp_of(file.status):
            check_stop()
            # Whole seconds are the mark of a file system with coarse times.
            tick_ns = _TICK_NS if file.status.st_ctime_ns % 10**9 else 2 * 10**9
            is_settled = time_ns() - file.status.st_ctime_ns > tick_ns
            try:
                file.digest = hash_of(file.source)
            except OSError:
                unreadable.append(path)
                continue
            if is_settled:
                hashed[file.source] = stamp_of(file.status), file.digest
    with suppress(OSError):
        if hashed:
            save(index, {path: known[path] for path in filter(os.path.exists, known)} | hashed)
        os.utime(index)
    if unreadable:
        names = listed([found.files.pop(path).name for path in unreadable])
        warn(f"{bot.name}'s copy goes without what can't be read: {names}")
    roots = [] if bot.submission else [found.project, *found.repositories]
    return Frozen(
        bot, found.folder, found.project, found.files, found.moves, found.imports, found.installed,
        found.left_out, found.beside, {root: tree.locate(root) for root in roots}, found.own_path,
    )  # fmt: skip


def settings_digest(bot: BotConfig, as_typed: bool = False) -> str:
    """The hash of all that goes into a version but the files.

    The place of the bot's folder or repository is no part of it, unless it is taken `as_typed`.
    """
    places = {}
    if bot.dir and not as_typed:
        root = str(find_repository(Path(bot.dir)) or bot.dir)
        places = {root: os.path.relpath(root, bot.dir), bot.dir: "."}
    command, options, env, build = moved([bot.command, bot.options, bot.env, bot.build], places)
    settings = [command, options, env, limits_on_play(bot), bot.protocol, build]
    return digest_of(settings if bot.version is None else [*settings, bot.version])


def limits_on_play(bot: BotConfig) -> dict[str, int | None]:
    """More time to start, build or exit changes no play, so it retires no results."""
    return {k: v for k, v in bot.limits.items() if k not in ("startup_ms", "build_ms", "exit_ms")}


def digest_of(parts: Sequence[object]) -> str:
    """A hash of some JSON, in the form of a version."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def hash_of(path: str) -> str:
    with open(path, "rb", opener=without_waiting) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def stamp_of(status: os.stat_result) -> tuple[int, ...]:
    """What changes whenever a file is written or replaced."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
