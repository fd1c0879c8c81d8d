"""A bot's private copy: a place in the cache that is kept in step with the bot's files.

The copy has each file at its original's whole path, under `tree`. So paths between the parts hold,
and taking `tree` off a path in a traceback gives the author's own file.
"""

import errno
import filecmp
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from time import time_ns

from msgspec.structs import replace

from twentynine.game.rules import Rules
from twentynine.protocol.errors import RunError
from twentynine.protocol.faults import BotFault
from twentynine.protocol.launch import PYTHON, Launch, Sandbox
from twentynine.protocol.notes import inform, listening, warn
from twentynine.protocol.process.bot import BotProcess
from twentynine.protocol.text import clip, listed
from twentynine.tournaments.cache import Places, cache_path, remove_tree
from twentynine.tournaments.frozen import kinds, python
from twentynine.tournaments.frozen.build import CopyState, Stamps, stamps_in
from twentynine.tournaments.frozen.checkout import copy_history
from twentynine.tournaments.frozen.entry import (
    absolute,
    is_within,
    lineage,
    moved,
    named_paths,
    path_test,
)
from twentynine.tournaments.frozen.files import File, Uncopyable
from twentynine.tournaments.frozen.version import Frozen, digest_of, hash_of, stamp_of

INSTALLS_PYTHON = re.compile(
    r"\b(pip3?|poetry|pdm|pipenv|flit|maturin|setup\.py|uv)\b.{0,40}\b(install|develop|sync)\b"
    r"(?!.*--user\b)"
)
MISSING = re.compile(
    r"no module named|cannot find|can't open|could not find|not found|no such file|enoent"
    r"|there is no|doesn't exist|does not exist|not on its path|cannot import|NoClassDefFound"
    r"|unable to access|can't locate|cannot load such",
    re.I,
)
"""In a bot's last words, a sign that it lacked a file or a package."""

_LARGE_BYTES = 16 * 2**20
_SLOW_TO_COPY_BYTES = 200 * 2**20
_UNLISTED_IN_MAKEFILES = re.compile(r".*(\.(h|hh|hpp|hxx|inc|inl|ipp|tpp|mk)|/\w*[Mm]akefile)")
_AROUND_THE_BOT = ("HOME", "TMPDIR", "OLDPWD", "XDG_CACHE_HOME")


class Copy:
    """The copy of a frozen bot, in one of `places`. `purpose` sets it apart from its other copies.

    Making it brings it in step. A file that has changed since it was hashed counts as it was
    copied. Raises Uncopyable, or RunError if the cache is at fault.
    """

    def __init__(
        self,
        frozen: Frozen,
        places: Places,
        purpose: Collection[object] = (),
        sandbox: Sandbox | None = None,
        check_stop: Callable[[], None] = lambda: None,
    ) -> None:
        self.frozen = frozen
        self._bot = bot = frozen.bot
        name = bot.name.removesuffix(f"@{(bot.revision or '')[:7]}")
        key = [frozen.folder, name, bot.build, bool(bot.revision), *purpose]
        if sandbox:
            key += [sandbox.mounts, sandbox.build_network]
        self._home = places.claim(digest_of(key), frozen.project)
        self.tree = f"{self._home}/tree"
        self._check_stop = check_stop
        self._is_sandboxed = sandbox is not None
        self._layered_python = None
        if not sandbox and INSTALLS_PYTHON.search(build_text(frozen)):
            self._layered_python = python.interpreter_of(bot)
        self.sync()

    def sync(self) -> None:
        """Bring the copy in step, which undoes all that the bot has written in it."""
        try:
            self._sync()
        except OSError as error:
            if error.errno in (errno.ENAMETOOLONG, errno.EILSEQ):
                raise Uncopyable(f"a file in it can't be copied ({error.strerror})") from None
            raise RunError(
                f"can't copy {self._bot.name} into {self._home.parent}: {error.strerror}. "
                "XDG_CACHE_HOME can name another place"
            ) from None

    # Keeping in step.

    def _sync(self) -> None:
        bot, old = self._bot, CopyState.of(self.tree)
        wanted = self._wanted()
        found = stamps_in(self.tree, wanted, bool(bot.build))
        intact = {path for path, stamp in found.items() if old.as_built.get(path) == stamp}
        is_whole = len(intact) == len(old.as_built)
        is_built = is_whole and old.built_key == self._build_key()
        changed = {path for path in wanted if old.sources.get(path) != wanted[path]}
        if is_built and not changed and len(found) == len(intact):
            return
        is_clean = not is_built and self._must_start_clean(old, wanted, changed)
        kept = intact - changed - (old.sources.keys() - wanted.keys())
        if is_clean:
            kept = {path for path in kept if path in wanted and old.as_copied[path] == found[path]}
            remove_tree(self._home / "python")
        if not old.key or (is_clean and bot.submission):
            remove_tree(Path(self.tree))
            kept, found = set(), {}
        CopyState().keep(self.tree)  # so that half a sync is never taken for a whole one
        self._remove(found.keys() - kept, found)
        # A finished build may have removed sources.
        self._copy_in(changed if is_built else wanted.keys() - kept, keep_times=is_clean)

        wanted, key = self._wanted(), self._build_key()
        now = stamps_in(self.tree, wanted, bool(bot.build))
        as_copied = now | {path: old.as_copied[path] for path in kept & wanted.keys()}
        is_built = not bot.build or (is_built and key == old.built_key)
        if not is_built:
            self._ready_tools()
        CopyState(wanted, as_copied, now, key, key if is_built else "").keep(self.tree)

    def _wanted(self) -> dict[str, str]:
        """The identity of all that is to be copied, and of the folders above it."""
        files = {p: file.identity for p, file in self.frozen.files.items() if not file.in_place}
        inner = {os.path.dirname(path) for path in (*files, *self.frozen.moves.values())}
        folders = {above for folder in inner - files.keys() for above in lineage(folder)}
        return dict.fromkeys({*folders, self.frozen.folder} - {"/"}, "folder ") | files

    def _build_key(self) -> str:
        """A hash of the files that count, and of all else that the build is known to go by."""
        bot = self._bot
        variables = [os.environ.get(name) for name in re.findall(r"\$\{?(\w+)", bot.build or "")]
        below = python.site_folders(self._layered_python) if self._layered_python else []
        packages = [(site, os.stat(site).st_mtime_ns) for site in below]
        tools = [sys.prefix, sys.version, variables, packages]
        return digest_of([self.frozen.listing(), bot.dir, bot.env, bot.version, tools])

    def _must_start_clean(self, old: CopyState, wanted: dict[str, str], changed: set[str]) -> bool:
        """Whether what the last build made could mislead the next."""
        if not old.key or old.is_building or self._bot.submission:
            return True
        removed = (old.sources[path] for path in old.sources.keys() - wanted.keys())
        has_lost_a_source = any(identity != "folder " for identity in removed)
        uses_make = any(path.lower().endswith("makefile") for path in wanted)
        is_make_blind = uses_make and any(map(_UNLISTED_IN_MAKEFILES.fullmatch, changed))
        return bool(self._bot.build) and (has_lost_a_source or is_make_blind)

    def _remove(self, paths: Collection[str], found: Stamps) -> None:
        for path in sorted(paths):
            if found[path] == ():
                remove_tree(Path(self.tree + path))
            elif os.path.lexists(self.tree + path):
                os.chmod(os.path.dirname(self.tree + path), 0o755)  # a build may have locked it
                os.unlink(self.tree + path)
        # Python would take a file of the same size, from the same second, for the one it compiled.
        for folder in {os.path.dirname(path) for path in paths if path.endswith(".py")}:
            shutil.rmtree(f"{self.tree}{folder}/__pycache__", ignore_errors=True)

    def _copy_in(self, paths: Collection[str], keep_times: bool) -> None:
        """Beside an earlier build, a file gets the time of now, or `make` might pass over it."""
        files = {path: file for path in paths if (file := self.frozen.files.get(path))}
        size = sum(file.status.st_size for file in files.values() if not file.in_place)
        if size > _SLOW_TO_COPY_BYTES:
            inform(f"Copying {self._bot.name}: {size >> 20:,} MB, which later runs will reuse")
        for path in sorted(paths):
            if path not in files or files[path].kind == "folder":
                os.makedirs(self.tree + path, exist_ok=True)
        for path, file in sorted(files.items(), key=lambda item: item[1].status.st_mtime_ns):
            self._check_stop()
            target = self.tree + path
            if file.kind == "link":
                os.symlink(file.digest, target)
            elif file.kind == "file" and self._copy_file(path, file):
                os.chmod(target, 0o755 if file.status.st_mode & 0o100 else 0o644)
                modified_ns = min(file.status.st_mtime_ns, time_ns()) if keep_times else time_ns()
                os.utime(target, ns=(modified_ns, modified_ns))

    def _copy_file(self, path: str, file: File) -> bool:
        """Return False, and drop the file from the bot, if it has gone since it was hashed."""
        target = self.tree + path
        if os.path.islink(file.source) or not os.path.isfile(file.source):
            del self.frozen.files[path]
            return False
        if file.status.st_size < _LARGE_BYTES:
            shutil.copyfile(file.source, target)
        # `cp` keeps holes, and shares blocks where the file system can.
        elif (done := subprocess.run(["cp", file.source, target], capture_output=True)).returncode:
            self._check_stop()
            raise OSError(0, clip(done.stderr, 300))
        file.digest = hash_of(target)
        if (
            file.environment
            and not file.counts
            and "twentynine" not in path.rpartition("-packages")[2]
        ):
            originals = (file.environment, self.frozen.folder, *self._imports())
            text = moved(
                os.fsdecode(Path(target).read_bytes()), {p: self.tree + p for p in originals}
            )
            Path(target).write_bytes(os.fsencode(text))
        return True

    def _ready_tools(self) -> None:
        """Give the build a git history to describe, and a place for the packages it installs."""
        if self._layered_python and not (self._home / "python").exists():
            python.make_layer(self._layered_python, self._home / "python")
        for folder, work_tree in {} if self._is_sandboxed else self.frozen.repositories.items():
            copy_history(Path(work_tree), Path(self.tree + folder))

    # Running.

    def launch(self, launch: Launch, data: Path | None) -> Launch:
        """The launch as it runs from this copy. The bot may keep things in `data`."""
        assert launch.dir
        places = {spelled: self.tree + path for spelled, path in self.frozen.moves.items()}
        variables = self._variables(launch, places)
        variables["PWD"] = self.tree + launch.dir
        variables["TWENTYNINE_DATA"] = "/tmp" if launch.sandbox else str(data or self._new_data())
        if PYTHON in self._bot.command and "PYTHON" in variables:
            places[PYTHON] = variables["PYTHON"]
        sandbox = launch.sandbox
        if sandbox:
            sandbox = replace(
                sandbox, folder=self.tree, hidden=(*sandbox.hidden, str(cache_path()))
            )
        return replace(
            launch,
            command=moved(launch.command, places),
            dir=self.tree + launch.dir,
            build=moved(launch.build, {old: new for old, new in places.items() if old != PYTHON}),
            options=moved(launch.options, places),
            copy=self.tree,
            variables=variables,
            sandbox=sandbox,
        )

    def _variables(self, launch: Launch, places: dict[str, str]) -> dict[str, str]:
        """The variables that would lead the bot back to its author's files, with new values."""
        before = launch.env if launch.sandbox else launch.environment()
        after = {}
        for name in before.keys() - _AROUND_THE_BOT:
            parts = moved(before[name], places if name in launch.env else {}).split(os.pathsep)
            after[name] = os.pathsep.join(new for part in parts for new in self._moved(name, part))
        if target := places.get(before.get("CARGO_TARGET_DIR", "")):
            after["CARGO_TARGET_DIR"] = target
        if imports := [self.tree + folder for folder in self._imports()]:
            after["PYTHONPATH"] = os.pathsep.join(filter(None, [after.get("PYTHONPATH"), *imports]))
        if self._layered_python:
            layer = self._home / "python"
            after["PATH"] = os.pathsep.join([f"{layer}/bin", after.get("PATH", os.defpath)])
            after |= {"VIRTUAL_ENV": str(layer), "PYTHON": f"{layer}/bin/python"}
        return {name: value for name, value in after.items() if before.get(name) != value}

    def _moved(self, variable: str, word: str) -> list[str]:
        """A path in a variable, leading into the copy if the copy has it."""
        path = absolute(self.frozen.folder, word) if word.startswith("/") else ""
        file = self.frozen.files.get(path)
        if file and not file.in_place:
            return [self.tree + path]
        if not path or not variable.endswith("PATH") or not os.path.isdir(self.tree + path):
            return [word]
        # A library from elsewhere may import more from that folder than the bot's text shows.
        is_own = is_within(path, self.frozen.project) and variable != "PATH"
        return [self.tree + path] if is_own else [self.tree + path, word]

    def _imports(self) -> list[str]:
        return [folder for folder in self.frozen.imports if os.path.isdir(self.tree + folder)]

    def _new_data(self) -> Path:
        remove_tree(data := self._home / "data")
        data.mkdir()
        return data

    def starts_when_empty(self, launch: Launch, rules: Rules) -> bool:
        """Whether the bot would answer `hello` with none of its files, as an installed one does."""
        is_shared = path_test(self.frozen.folder, self._bot.shared)
        if self._layered_python or self._imports() or any(map(is_shared, self._programs(launch))):
            return False  # its code comes from elsewhere, in a way that has been allowed for
        empty = f"{self._home}/empty"
        fields = ("command", "dir", "options", "variables")
        launch = replace(
            launch, **{k: moved(getattr(launch, k), {self.tree: empty}) for k in fields}
        )
        launch = replace(launch, sandbox=launch.sandbox and replace(launch.sandbox, folder=empty))
        os.makedirs(launch.dir or empty, exist_ok=True)
        bot = BotProcess(launch, 0, rules)
        try:
            with listening(lambda _: None):
                bot.start()
        except BotFault:
            return False
        finally:
            bot.kill()
            remove_tree(Path(empty))
        return True

    def _programs(self, launch: Launch) -> list[str]:
        found = shutil.which(launch.command[0], path=launch.environment().get("PATH"))
        return [absolute(self.frozen.folder, word) for word in (*self._bot.command, found or ".")]

    def why_unfit(self) -> str | None:
        """What has happened since the copy was made that keeps the bot from playing on, if any."""
        if not os.path.exists(self._home / "state"):
            return f"its copy in {self._home} was deleted. Run the same command again"
        for path, file in self._read_in_place.items():
            if not _is_unchanged(file):
                return (
                    f"{path} changed, which it reads where it is. Run the same command again to "
                    "play the new version. If the bot itself writes that file, add "
                    f'`watch: ["!{path}"]`'
                )
        return None

    @cached_property
    def _read_in_place(self) -> dict[str, File]:
        """The files that the bot reaches by an absolute path, in its entry or in its text."""
        files, spells_folder = self.frozen.files.items(), bool(self.frozen.own_path)
        return {
            path: file
            for path, file in files
            if file.kind == "file" and (file.in_place or (spells_folder and not file.environment))
        }

    def advice(self, report: str) -> str:
        """What to tell the author of a bot that failed with this report, about its copy."""
        if self._bot.submission:
            return "It ran from a private copy of its folder, with nothing that lies outside it."
        frozen, said = self.frozen, set(re.findall(r"[\w-]+", report))
        named = [p for p in frozen.left_out if os.path.basename(p).partition(".")[0] in said]
        paths = [os.path.relpath(path, frozen.folder) for path in (*frozen.beside, *named)]
        return (
            "It ran from a private copy, which has only the files that count. If it needs another, "
            f"add that to its entry, as in `watch: [{', '.join(paths[:3]) or '../common'}]`."
        )

    def move_written(self, folder: Path) -> None:
        """Move what the bot wrote in its copy to `folder`, and say so."""
        state = CopyState.of(self.tree)
        if not state.key or state.is_building:
            return
        now = stamps_in(self.tree, state.sources, bool(self._bot.build))
        tools = tuple(
            f"{os.path.dirname(path)}/"
            for path in now
            if path.endswith(("/CACHEDIR.TAG", "/pyvenv.cfg"))
        )
        written = [
            path
            for path, stamp in now.items()
            if stamp and stamp != state.as_built.get(path) and not path.startswith(tools)
        ]
        names = [os.path.relpath(path, self.frozen.folder).replace("../", "_/") for path in written]
        try:
            for path, name in zip(written, names, strict=True):
                _move_without_loss(self.tree + path, folder / name)
        except OSError as error:
            warn(f"can't move what {self._bot.name} wrote from {self.tree} to {folder}: {error}")
        else:
            if written:
                inform(
                    f"{self._bot.name} wrote {listed(sorted(names))}, now in {folder}. What it "
                    "should keep between runs belongs in $TWENTYNINE_DATA"
                )


def build_text(frozen: Frozen) -> str:
    """The build's line, with the scripts and the Makefile that it runs."""
    bot = frozen.bot
    if not bot.build:
        return ""
    paths = [each.path for each in named_paths(bot) if each.origin == "build"]
    if re.search(r"\bmake\b", bot.build):
        paths.append(f"{bot.dir}/Makefile")
    scripts = (frozen.files[path].source for path in paths if path in frozen.files)
    return "\n".join([bot.build, *(os.fsdecode(kinds.start_of(each, 2**16)) for each in scripts)])


def _is_unchanged(file: File) -> bool:
    with suppress(OSError):
        status = os.stat(file.source)
        if stamp_of(status) == stamp_of(file.status) or hash_of(file.source) == file.digest:
            file.status = status
            return True
    return False


def _move_without_loss(source: str, target: Path) -> None:
    """Move a file. Another that has its place gets a number, as in `notes.txt.~1~`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_file() and os.path.isfile(source) and filecmp.cmp(source, target, shallow=False):
        target.unlink()
    elif os.path.lexists(target):
        backups = (Path(f"{target}.~{number}~") for number in count(1))
        target.rename(next(backup for backup in backups if not os.path.lexists(backup)))
    shutil.move(source, target)
