"""Which files make up a bot. When in doubt a file counts: that may cost a replay, and no more."""

import os
import re
import shutil
import stat
from collections import Counter, deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from twentynine.protocol.errors import InputError
from twentynine.protocol.notes import warn
from twentynine.protocol.text import printable
from twentynine.results.store.schema import ALL_FILES
from twentynine.tournaments.cache import cache_path
from twentynine.tournaments.config.model import BotConfig, Config
from twentynine.tournaments.config.patterns import find, split_pattern
from twentynine.tournaments.frozen import kinds, python
from twentynine.tournaments.frozen.entry import (
    SCRIPT_ENDINGS,
    NamedPath,
    absolute,
    is_within,
    lineage,
    named_paths,
    removed_by,
    started_scripts,
)
from twentynine.tournaments.frozen.mentions import Mentions, spellings_of, without_comments
from twentynine.tournaments.git import find_repository

MAX_FILES = 100_000
MAX_DEPTH = 100
MAX_BYTES = 20 * 2**30
MAX_SUBMISSION_BYTES = 4 * 2**30
RUN_PARTS = (*ALL_FILES, ".lock", "logs", "earlier", "written", "bot-data")
SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "CLASSPATH")

_SCANNED_CODE_BYTES, _SCANNED_DATA_BYTES = 2**20, 2**16
_LAUNCHER_BYTES = 2**14


class Uncopyable(InputError):
    """A bot can't be copied, for a cause in its own files or entry."""


class File(Struct):
    """A file, link or folder of a bot. `source` is where to read it, and `status` what was seen."""

    name: str
    """Its name in the version: the path from the bot's folder, unless it is found otherwise."""
    kind: Literal["file", "link", "folder"]
    source: str
    status: os.stat_result
    counts: bool
    in_place: bool
    """Whether it is hashed where it is, and not copied."""
    environment: str
    """The folder of installed packages that it is in, if any."""
    digest: str = ""
    """The hash of a file's contents, or a link's target."""

    @property
    def identity(self) -> str:
        """All of the file that counts. Its times don't, and of its mode only the x bit does."""
        if self.kind != "file":
            return printable(f"{self.kind} {self.digest}")
        return f"{self.digest[:16]}*" if self.status.st_mode & stat.S_IXUSR else self.digest[:16]


class WorkingTree:
    """Where a bot's files are read from. A revision stands in for it."""

    def locate(self, path: str) -> str:
        """Where to read what the bot's author knows by this path."""
        return path

    def children(self, path: str, source: str) -> dict[str, str]:
        """Where to read each entry of a folder that was found at `source`, by name."""
        return {name: os.path.join(source, name) for name in os.listdir(source)}


class Others:
    """What lies among the bots' files and belongs to none: the config, the run, other entrants."""

    def __init__(self, config: Config, run_folder: Path | None) -> None:
        programs = [bot for bot in config.bots if bot.dir]
        self.folders = {*config.submissions, *(bot.submission or bot.dir for bot in programs)}
        own = (bot for bot in programs if not bot.submission)
        self.scripts = {script for bot in own for script in started_scripts(bot)}
        self.paths = {config.path, str(cache_path())}
        if run_folder:
            run = os.path.realpath(run_folder)
            self.folders.add(run)
            self.paths.update(os.path.join(run, part) for part in RUN_PARTS)  # as with `--out .`
        self.streams = set()
        for descriptor in 1, 2:
            with suppress(OSError):
                status = os.fstat(descriptor)
                self.streams.add((status.st_dev, status.st_ino))


class _Visit(NamedTuple):
    """A path that is yet to be looked at. The fields are as in `File`."""

    path: str
    source: str
    name: str
    in_place: bool = False
    environment: str = ""
    counts: bool = True
    how: Literal["found", "mentioned", "named"] = "found"
    """What the entry or `watch` has `named` is copied whatever its kind."""


class Selection:
    """One look at a bot's files, which reads only those that may mention others.

    `files` has them by the paths that their author knows. Raises Uncopyable.
    """

    def __init__(self, bot: BotConfig, tree: WorkingTree, others: Others) -> None:
        assert bot.dir
        self.folder = bot.submission or bot.dir
        self.project = bot.submission or str(find_repository(Path(bot.dir)) or bot.dir)
        """The repository that holds the bot, or else its folder."""
        self.files: dict[str, File] = {}
        self.moves: dict[str, str] = {}
        """The absolute paths in its entry that must lead into the copy, by their spellings."""
        self.imports: list[str] = []
        """The folders that editable installs import from."""
        self.installed: list[str] = []
        """The parts of its project that Python imports from elsewhere, whatever the copy has."""
        self.left_out: list[str] = []
        """Paths that the rules pass over, and that a failed start may have needed."""
        self.beside: list[str] = []
        """What lies beside its folder and isn't copied, though its text has the name."""
        self.repositories: list[str] = []
        """The folders that have a `.git`."""
        self.own_path = ""
        """Where its text spells its own folder, through which it would read the originals."""
        self._bot, self._tree, self._others = bot, tree, others
        self._named = named_paths(bot)
        self._scripts = started_scripts(bot)
        self._products = self._find_products()
        self._is_removed = removed_by(bot)
        self._queue = deque([self._visit_of(self.folder, "named")])
        self._added: list[str] = []
        self._waiting: dict[str, tuple[_Visit, list[str]]] = {}
        self._unscanned: list[File] = []
        self._mentions, self._packaging = Mentions(), Mentions()
        self._spelled: dict[str, str] = {}
        self._seen: Counter[str] = Counter()
        self._bytes = 0
        if bot.submission:
            self.moves[self.folder] = self.folder
            self._walk()
        else:
            self._select()

    def _select(self) -> None:
        self._walk()
        self._add_watched()
        for named in self._named:
            self._add_named(named)
        self._add_program()
        self._walk()
        self._add_search_paths()
        while self._unscanned or self._queue:
            self._walk()
            self._scan()
            self._take_mentioned(self._mentions, counts=True)
        self._take_mentioned(self._packaging, counts=False)
        self._walk()
        self._drop_what_links_cover()
        self._find_own_path()
        self._find_moves()
        self.left_out += self._waiting
        with suppress(OSError):
            parent = os.path.dirname(self.folder)
            beside = self._mentions.words.intersection(os.listdir(parent))
            self.beside = sorted(
                {os.path.join(parent, name) for name in beside} - self.files.keys()
            )

    # Where to look.

    def _add(self, path: str, by_absolute_path: bool = False, in_place: bool = False) -> None:
        """Add a path that the bot names. A path in an environment brings all of the environment."""
        for folder in () if in_place else lineage(os.path.dirname(path)):
            has_mark = os.path.exists(f"{self._tree.locate(folder)}/pyvenv.cfg")
            if (has_mark or folder.endswith("/node_modules")) and not is_within(
                self.folder, folder
            ):
                path = folder
        self._added.append(path)
        self._queue.append(self._visit_of(path, "named", by_absolute_path, in_place))
        if path.endswith(SCRIPT_ENDINGS) and not is_within(path, self.folder):
            self._offer(os.path.dirname(path), by_absolute_path, in_place)

    def _offer(self, folder: str, by_absolute_path: bool, in_place: bool = False) -> None:
        """Have each entry of an outside folder count if the bot mentions or imports it."""
        with suppress(OSError):
            for name in self._tree.children(folder, self._tree.locate(folder)):
                path = os.path.join(folder, name)
                visit = self._visit_of(path, "mentioned", by_absolute_path, in_place)
                if not is_within(self.folder, path):
                    self._waiting[path] = visit, [name.partition(".")[0]]

    def _visit_of(
        self,
        path: str,
        how: Literal["mentioned", "named"],
        by_absolute_path: bool = False,
        in_place: bool = False,
    ) -> _Visit:
        is_far = by_absolute_path and not is_within(path, self.project)
        name = path if is_far else os.path.relpath(path, self.folder)
        source = self._tree.locate(path)
        return _Visit(path, source, name, in_place and source == path, how=how)

    def _add_watched(self) -> None:
        for pattern in self._bot.watch or ():
            if pattern.startswith("!"):
                continue
            paths = list(self._matches(pattern))
            if not paths and not self._bot.revision:
                warn(f"{self._bot.name}: the watch pattern {pattern!r} matches no file")
            for path in paths:
                is_absolute = pattern.startswith(("/", "~"))
                self._add(path, is_absolute, is_absolute and not is_within(path, self.project))
                if os.path.isdir(self._tree.locate(path)):
                    self._mentions.add(os.path.basename(path))

    def _matches(self, pattern: str) -> Iterator[str]:
        """The paths that a pattern matches. A wildcard passes over what is never copied."""
        if os.path.lexists(self._tree.locate(path := absolute(self.folder, pattern))):
            yield path
            return
        fixed, parts = split_pattern(pattern)
        start = absolute(self.folder, str(fixed))
        for place in {start, self._tree.locate(start)} if parts else ():
            for match in find(Path(place), parts):
                names = match.relative_to(place).parts
                is_tool_folder = self._bot.build and kinds.BUILD_FOLDER.fullmatch(
                    "".join(names[:1])
                )
                if not is_tool_folder and not any(map(kinds.NEVER_COPIED.fullmatch, names)):
                    yield os.path.join(start, *names)

    def _add_named(self, named: NamedPath) -> None:
        path, source = named.path, self._tree.locate(named.path)
        if named.is_output or path in self._products:
            return
        self._mentions.add(named.spelled)
        if is_within(self.folder, path):  # as in `cd build && cmake ..`, or `PYTHONPATH: ..`
            if named.key in SEARCH_PATHS and path != self.folder:
                self._offer(path, named.is_absolute)
            return
        is_far = named.is_absolute and not is_within(path, self.project)
        if is_far and self._is_no_ones(named):
            return
        is_made = named.origin == "build" and (kinds.is_compiled(source) or os.path.isdir(source))
        if not (is_made and is_within(path, self.folder)) and os.path.lexists(source):
            self._add(path, named.is_absolute, in_place=is_far)

    def _is_no_ones(self, named: NamedPath) -> bool:
        """Whether an absolute path leads to a tool, a log or a part of the system."""
        name = os.path.basename(named.path)
        is_tool = kinds.TOOL.fullmatch(name) or re.fullmatch(r"PATH|.*(HOME|ROOT)", named.key)
        is_log = name.endswith((".log", ".out", ".err")) and not kinds.is_compiled(named.path)
        is_common = named.path in ("/tmp", "/var/tmp", os.path.expanduser("~"))
        return bool(is_tool or is_log or is_common or kinds.SYSTEM.fullmatch(named.path))

    def _add_program(self) -> None:
        """Add the bot's own program, if it is found on PATH. With a build, it is a product."""
        word = self._bot.command[0]
        if "/" in word or self._bot.build or kinds.TOOL.fullmatch(word):
            return
        found = shutil.which(word, path=self._bot.env.get("PATH"))
        if found and not kinds.SYSTEM.fullmatch(path := absolute(self.folder, found)):
            self._add(path, by_absolute_path=True, in_place=not is_within(path, self.project))

    def _add_search_paths(self) -> None:
        """Offer what the bot may import through inherited variables and editable installs."""
        for variable in SEARCH_PATHS:
            value = "" if variable in self._bot.env else os.environ.get(variable, "")
            for word in filter(None, value.split(os.pathsep)):
                path = absolute(self.folder, word.removesuffix("/*"))
                if kinds.SYSTEM.fullmatch(path) or path.endswith("site-packages"):
                    continue
                if variable != "CLASSPATH":
                    self._offer(path, os.path.isabs(word))
                elif "java" in self._mentions.words and not is_within(self.folder, path):
                    self._add(path, os.path.isabs(word))
        installs = python.local_installs(self._site_folders())
        self.installed = [path for path in installs.fixed if is_within(path, self.project)]
        self.imports = list(dict.fromkeys(map(os.path.realpath, installs.editable)))
        for folder in self.imports:
            if not is_within(folder, self.folder):
                self._offer(folder, by_absolute_path=True)

    def _site_folders(self) -> list[str]:
        """Where the Python that the bot may run has its packages."""
        is_python = any(path.endswith(".py") for path in self.files)
        if not is_python and "python" not in " ".join(self._bot.command).lower():
            return []
        own = [file.source for path, file in self.files.items() if path.endswith("/site-packages")]
        interpreter = python.interpreter_of(self._bot)
        return [*own, *(python.site_folders(interpreter) if interpreter else ())]

    def _find_products(self) -> set[str]:
        """The paths that the command names, and that the build makes."""
        if not self._bot.build or self._bot.submission:
            return set()
        in_build = [each for each in self._named if each.origin == "build"]
        outputs = {each.path for each in in_build if each.is_output}
        is_prebuilt = "chmod" in self._bot.build
        products = set()
        for named in self._named:
            if named.origin != "command" or named.is_output:
                continue
            path, source = named.path, self._tree.locate(named.path)
            top = os.path.relpath(path, self.folder).lstrip("./").partition("/")[0]
            is_made = not os.path.exists(source) or bool(kinds.BUILD_FOLDER.fullmatch(top))
            is_made = is_made or (kinds.is_compiled(source) and not is_prebuilt)
            is_near = is_within(path, self.project) or not named.is_absolute
            if kinds.TOOL.fullmatch(os.path.basename(path)) and os.path.exists(source):
                continue
            if path in outputs or (is_made and is_near):
                products.add(path)
            elif is_made:  # in a folder elsewhere that the build is told to fill
                places = {each.path for each in in_build} | {_cargo_folder(self._bot)}
                if filled := places.intersection(lineage(path)) - set(lineage(self.folder)):
                    products.update(filled, [path])
        return products

    # Walking.

    def _walk(self) -> None:
        while self._queue:
            visit = self._queue.popleft()
            if visit.path in self.files or visit.path in self._others.paths:
                continue
            try:
                self._look_at(visit, os.lstat(visit.source))
            except (FileNotFoundError, NotADirectoryError):
                pass
            except OSError as error:
                if visit.path == self.folder:
                    raise Uncopyable(f"its folder can't be read ({error.strerror})") from None
                warn(f"{self._bot.name}'s copy goes without {visit.name!r}: {error.strerror}")

    def _look_at(self, visit: _Visit, status: os.stat_result) -> None:
        name = os.path.basename(visit.path)
        is_folder = stat.S_ISDIR(status.st_mode)
        inside = self._tree.children(visit.path, visit.source) if is_folder else {}
        may_hold_packages = is_folder and visit.path != self.folder and not self._bot.submission
        if may_hold_packages and not visit.environment and kinds.is_environment(name, inside):
            visit = visit._replace(environment=visit.path)
        if (status.st_dev, status.st_ino) in self._others.streams:
            return
        if self._bot.submission:
            if name in kinds.LITTER or (
                visit.how == "found" and visit.path in self._others.folders
            ):
                return
            visit = visit._replace(counts=visit.counts and name not in kinds.HISTORIES)
        elif self._is_never_copied(visit, name, inside):
            return
        elif visit.how == "found" and (words := self._optional(visit, name, is_folder)) is not None:
            self._waiting[visit.path] = visit, words
            return
        if is_folder:
            self._keep(visit, "folder", status)
            self._enter(visit, inside)
        elif stat.S_ISLNK(status.st_mode):
            self._keep_link(visit, status)
        elif stat.S_ISREG(status.st_mode):
            file = self._keep(visit, "file", status)
            if file.counts and not file.environment:
                self._unscanned.append(file)

    def _is_never_copied(self, visit: _Visit, name: str, inside: Collection[str]) -> bool:
        if name in kinds.HISTORIES or (self._is_removed(visit.path) and visit.path != self.folder):
            return True
        if visit.how == "named":
            return False
        if kinds.NEVER_COPIED.fullmatch(name):
            return True
        if visit.environment:
            return False
        is_left_out = visit.path in self._others.folders or "CACHEDIR.TAG" in inside
        if self._bot.build:
            is_at_top = "/" not in visit.name
            is_build = inside and is_at_top and kinds.BUILD_FOLDER.fullmatch(name)
            is_made = visit.path in self._products or kinds.INTERMEDIATE.fullmatch(name)
            is_left_out = is_left_out or bool(is_build or is_made) or "CMakeCache.txt" in inside
        if is_left_out:
            self.left_out.append(visit.path)
        return is_left_out or kinds.is_run(inside)

    def _optional(self, visit: _Visit, name: str, is_folder: bool) -> list[str] | None:
        """For what is copied only if it is mentioned, the words that would do. Otherwise None."""
        if visit.environment:
            return None
        if is_folder:
            return [name] if kinds.OPTIONAL_FOLDER.fullmatch(name) else None
        if name.endswith(SCRIPT_ENDINGS) and not kinds.LOADED_UNNAMED.fullmatch(name):
            beside = map(os.path.dirname, self._scripts)
            is_optional = (
                os.path.dirname(visit.path) in beside or visit.path in self._others.scripts
            )
            return [name.partition(".")[0]] if is_optional else None
        is_ours = kinds.is_config(visit.source) or kinds.is_our_output(visit.source)
        if not is_ours and not kinds.OPTIONAL_FILE.fullmatch(name):
            return None
        starting = {part for path in self._scripts for part in path.split("/")}
        folders = [part for part in visit.name.split("/")[:-1] if part not in starting]
        return [name, *folders]

    def _enter(self, folder: _Visit, inside: dict[str, str]) -> None:
        prefix = "" if folder.name == "." else f"{folder.name}/"
        if ".git" in inside and not self._bot.submission:
            self.repositories.append(folder.path)
        self._seen[folder.name.lstrip("/").partition("/")[0]] += len(inside)
        if self._seen.total() > MAX_FILES:
            raise self._too_much(f"{MAX_FILES:,} files", self._seen)
        if prefix.count("/") > MAX_DEPTH:
            raise self._too_much(f"{MAX_DEPTH} levels of folders", Counter(prefix.split("/")[:1]))
        for name in sorted(inside):
            path, source = os.path.join(folder.path, name), inside[name]
            in_place = folder.in_place and source == path
            visit = _Visit(path, source, prefix + name, in_place, folder.environment, folder.counts)
            self._queue.append(visit)

    def _keep(
        self, visit: _Visit, kind: Literal["file", "link", "folder"], status: os.stat_result
    ) -> File:
        counts = visit.counts and kind != "folder"
        if visit.environment:
            rest = visit.path.removeprefix(visit.environment)
            varies = status.st_size < _LAUNCHER_BYTES and kinds.VARIES_BY_PLACE.fullmatch(rest)
            counts = counts and not varies and "-packages/twentynine" not in rest
        file = File(
            visit.name, kind, visit.source, status, counts, visit.in_place, visit.environment
        )
        self.files[visit.path] = file
        self._waiting.pop(visit.path, None)
        if kind == "file" and not visit.in_place:
            self._bytes += status.st_size
            most = MAX_SUBMISSION_BYTES if self._bot.submission else MAX_BYTES
            if self._bytes > most:
                sizes: Counter[str] = Counter()
                for each in self.files.values():
                    sizes[each.name.partition("/")[0]] += each.status.st_size
                raise self._too_much(f"{most >> 30} GB", sizes)
        return file

    def _keep_link(self, visit: _Visit, status: os.stat_result) -> None:
        """Keep a link, which then leads into the copy, and add what it leads to."""
        file, parent = self._keep(visit, "link", status), os.path.dirname(visit.path)
        file.digest = os.readlink(visit.source)
        target = absolute(parent, file.digest)
        is_absolute = os.path.isabs(file.digest)
        if not is_within(target, self.folder if self._bot.submission else self.project):
            if self._bot.submission:
                return
            file.counts = False  # what it leads to does, wherever that is
            if kinds.SYSTEM.fullmatch(target) or kinds.TOOL.fullmatch(os.path.basename(target)):
                file.digest = target
                return
        file.digest = os.path.relpath(target, parent)
        is_within_packages = visit.environment and is_within(target, visit.environment)
        if not (self._bot.submission or is_within_packages or is_within(self.folder, target)):
            self._add(target, is_absolute, visit.in_place)

    def _drop_what_links_cover(self) -> None:
        """Drop what was named by way of a link, since the link has brought all that it leads to."""
        links = {path for path, file in self.files.items() if file.kind == "link"}
        for added in self._added:
            if not links.isdisjoint(lineage(os.path.dirname(added))):
                self.files = {p: file for p, file in self.files.items() if not is_within(p, added)}

    def _too_much(self, limit: str, amounts: Counter[str]) -> Uncopyable:
        if self._bot.submission:
            return Uncopyable(f"its folder holds over {limit}, the limit for a submission")
        largest = next((name for name, _ in amounts.most_common() if name != "."), "FOLDER")
        return Uncopyable(
            f"its folder, {self.folder}, holds over {limit}, which is too much to copy. The most "
            f"is in {largest}. Give the bot a `dir` of its own, or leave out what it doesn't need, "
            f'as with `watch: ["!{largest}"]` in its entry'
        )

    # Reading.

    def _scan(self) -> None:
        """Note what the new text files mention, and where they spell the bot's own folder."""
        folders = {self.folder, self.project if self._bot.revision else self.folder}
        patterns = {folder: spellings_of(folder) for folder in folders}
        while self._unscanned:
            file = self._unscanned.pop()
            name = os.path.basename(file.name)
            most = _SCANNED_DATA_BYTES if name.endswith(kinds.DATA_ENDINGS) else _SCANNED_CODE_BYTES
            data = kinds.start_of(file.source, most) if file.status.st_size <= most else b""
            if b"\0" in data or kinds.OPTIONAL_FILE.fullmatch(name):
                continue
            text = without_comments(os.fsdecode(data))
            (self._packaging if name in kinds.PACKAGING else self._mentions).add(text, name)
            for folder, pattern in patterns.items():
                for found in pattern.finditer(text) if os.path.basename(folder) in text else ():
                    # With a short folder such as /src, "/src/a" may be the end of a longer path.
                    is_sure = folder.count("/") > 1 and folder != os.path.expanduser("~")
                    if is_sure or (found["rest"] and folder + found["rest"] in self.files):
                        line = text.count("\n", 0, found.start()) + 1
                        self._spelled.setdefault(file.name, f"{file.name}:{line} spells {found[0]}")

    def _take_mentioned(self, mentions: Mentions, counts: bool) -> None:
        for path, (visit, words) in list(self._waiting.items()):
            name = os.path.basename(path)
            is_packaged = name.endswith(SCRIPT_ENDINGS) and self._packaging.has(name, words)
            if is_packaged or mentions.has(name, words):
                del self._waiting[path]
                if counts or not visit.in_place:
                    self._queue.append(visit._replace(how="mentioned", counts=counts))

    def _find_own_path(self) -> None:
        """Pass over data that nothing mentions, and what CMake has written."""
        for name, where in sorted(self._spelled.items()):
            is_unused = name.endswith(kinds.DATA_ENDINGS) and not self._mentions.has(name, ())
            generated = {os.path.join(each, "CMakeCache.txt") for each in lineage(name)}
            if not is_unused and not any(file.name in generated for file in self.files.values()):
                self.own_path = where
                return

    def _find_moves(self) -> None:
        """A path to something that isn't copied, such as a log, stays. A revision's never does."""
        copied = {path for path, file in self.files.items() if not file.in_place} | self._products
        for named in self._named:
            is_near = is_within(named.path, self.project)
            is_own = self._bot.revision or named.origin == "build" or named.key in SEARCH_PATHS
            is_log = named.is_output and named.origin != "build"
            if named.is_absolute and (
                (named.path in copied and not is_log) or (is_near and is_own)
            ):
                self.moves[named.spelled] = named.path
        if self._bot.build and (target := _cargo_folder(self._bot)):
            self.moves[target] = target


def _cargo_folder(bot: BotConfig) -> str:
    """Where cargo would put every project's products, if that is set, or else ""."""
    target = (os.environ | bot.env).get("CARGO_TARGET_DIR", "")
    return target if os.path.isabs(target) else ""
