"""A bot at a git revision: its entry there, and its files, with those that git doesn't hold."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from twentynine.protocol.errors import InputError, NoVerdict
from twentynine.protocol.notes import inform, listening
from twentynine.protocol.text import clean, listed
from twentynine.tournaments.cache import Places, remove_tree
from twentynine.tournaments.config.load import load_entrants
from twentynine.tournaments.config.model import BotConfig, Config
from twentynine.tournaments.frozen import kinds
from twentynine.tournaments.frozen.checkout import Checkout, find_commit, repository_of
from twentynine.tournaments.frozen.copy import INSTALLS_PYTHON, build_text
from twentynine.tournaments.frozen.entry import (
    is_within,
    lineage,
    path_test,
    removed_by,
    started_scripts,
)
from twentynine.tournaments.frozen.files import Others, Uncopyable, WorkingTree
from twentynine.tournaments.frozen.version import Frozen, digest_of, freeze
from twentynine.tournaments.git import GitError, git

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1"
_USE_TODAYS = "If today's entry will do for both sides, pass --baseline-config today"


class _Packages(NamedTuple):
    """How the bots of one language, whose files have these `endings`, get their packages."""

    endings: tuple[str, ...]
    lists: re.Pattern[str]
    installs: re.Pattern[str]
    example: str


_PACKAGES = (
    _Packages(
        (".py",),
        re.compile(
            r"(?!.*(dev|test|doc|lint))(.*requirements.*|constraints)\.(txt|in)|pyproject\.toml"
            r"|(uv|poetry|pdm|Pipfile)\.lock|Pipfile|pylock.*\.toml|environment\.ya?ml"
        ),
        re.compile(rf"{INSTALLS_PYTHON.pattern}|\buv run\b|\b(conda|mamba) .*(-p|--prefix)\b"),
        "pip install -r requirements.txt",
    ),
    _Packages(
        (".js", ".mjs", ".cjs", ".ts"),
        re.compile(r"package(-lock)?\.json|(yarn|bun)\.lockb?|pnpm-lock\.yaml"),
        re.compile(r"\b(p?npm|bun) (ci|i|install)\b|\byarn\b"),
        "npm ci",
    ),
    _Packages(
        (".rb",), re.compile(r"Gemfile(\.lock)?"), re.compile(r"\bbundle\b"), "bundle install"
    ),
)


class MissingBaseline(InputError):
    """The bot is new: the revision doesn't have it. `reason` says how that shows."""

    def __init__(self, reason: str = "") -> None:
        super().__init__(
            f"--baseline-ref: {reason}; commit it first, name a BASELINE instead, or pass "
            "--allow-broken-baseline to let a new bot through"
        )
        self.reason = reason


class Revision(WorkingTree):
    """The revision `ref` of the repository that holds the entrant `candidate`.

    Making one only checks that it exists. `name` is the baseline's. Where the baseline can't be
    known, its methods raise NoVerdict.
    """

    def __init__(self, config: Config, candidate: str, ref: str) -> None:
        self.candidate = candidate
        self.ref = clean(ref)
        self._config = config
        self._today = {bot.name: bot for bot in config.bots}
        bots = [self._today[name] for name in config.partnerships()[candidate]]
        if not (folders := [bot.dir for bot in bots if bot.dir]):
            is_function = any(bot.function for bot in bots)
            what = "is a function, with no command" if is_function else "comes with twentynine"
            raise InputError(
                f"--baseline-ref needs a bot from your repository, and {candidate} {what}; "
                "name a BASELINE instead"
            )
        self.root = str(repository_of(Path(folders[0])))
        self.commit = find_commit(Path(self.root), ref)
        # With the commit in its name, a resumed gate never mixes two baselines.
        self.suffix = f"@{self.commit[:7]}"
        self.name = candidate + self.suffix
        self._tree = ""
        self._gaps: dict[Path, str] = {}
        self._lent: dict[str, str] = {}
        """Where today's file is for each path that git ignores, or that the user has given."""
        self._given: Mapping[str, str] = {}
        self._is_removed: Callable[[str], bool] = lambda _: False

    def check_out(self, places: Places, given: Mapping[str, str]) -> None:
        """Get the revision's files. `given` has the old file for some paths that git ignores."""
        home = places.claim(digest_of(["checkout", self.root]), self.root)
        self._tree, self._mark, self._given = f"{home}/tree", home / self.commit, given
        if not self._mark.exists():
            inform(f"Checking out {self.ref} ({self.commit[:7]}) for the baseline")
            for old in home.glob("[0-9a-f]" * 40 + "*"):
                old.unlink()
            remove_tree(Path(self._tree))
            self._gaps = Checkout(Path(self.root), self.commit, Path(self._tree + self.root)).gaps

    def changed_files(self) -> list[str]:
        """The files that git shows to differ from the revision's, or doesn't know."""
        tracked = git(
            Path(self.root), "diff", "-z", "--name-only", "--no-renames", self.commit, "--"
        )
        others = git(Path(self.root), "ls-files", "-z", "--others", "--exclude-standard")
        return sorted(filter(None, f"{tracked}\0{others}".split("\0")))

    # The entry.

    def entries(self, source: str | None) -> list[BotConfig]:
        """The baseline's two bots, from the revision's config unless `source` is "today".

        Raises MissingBaseline if that config shows the bot to be new.
        """
        today = [self._today[name] for name in self._config.partnerships()[self.candidate]]
        path = self._config.path
        if source == "ref" and not path:
            raise InputError("--baseline-config ref needs a config file; name it with --config")
        if source == "today" or not path:
            return today
        is_there = is_within(path, self.root) and os.path.isfile(self._tree + path)
        configs = [self._read(each) for each in ([path] if is_there else self._config_files())]
        if partners := self._identify(configs, today):
            return [
                self._with_todays_limits(old, new) for old, new in zip(partners, today, strict=True)
            ]
        if is_there or source == "ref":
            name = os.path.basename(path)
            raise MissingBaseline(f"{self.ref} has no {name} with {self.candidate} in it")
        return today

    def _config_files(self) -> list[str]:
        names = git(Path(self._tree + self.root), "ls-files", "-z", "*.yaml", "*.yml").split("\0")
        paths = (os.path.join(self.root, name) for name in names if name)
        return [path for path in paths if kinds.is_config(self._tree + path)]

    def _read(self, path: str) -> Config:
        """The bots and teams of one of the revision's configs, with their authors' paths."""
        try:
            with listening(lambda _: None):
                old = load_entrants(Path(self._tree + path))
        except InputError as error:
            cause = str(error).replace(f"{self._tree}{self.root}/", "").split("\n")[0]
            raise NoVerdict(
                f"the config in {self.ref} can't be read ({cause}). {_USE_TODAYS}"
            ) from None

        def own(folder: str | None) -> str | None:
            return folder and folder.removeprefix(self._tree)

        bots = (replace(bot, dir=own(bot.dir), submission=own(bot.submission)) for bot in old.bots)
        return replace(old, bots=tuple(bots), path=path)

    def _identify(self, configs: list[Config], today: list[BotConfig]) -> list[BotConfig] | None:
        """The bots of the one entrant that the candidate was, though it may have been renamed."""
        named, alike, gone = [], [], []
        for config in configs:
            bots = {bot.name: bot for bot in config.bots}
            is_replaced = config.path == self._config.path or not os.path.exists(config.path or "")
            for name, partners in config.partnerships().items():
                old = [bots[partner] for partner in partners]
                has_same_folder = [bot.dir for bot in old] == [bot.dir for bot in today]
                if name == self.candidate and (is_replaced or has_same_folder):
                    named.append(old)
                elif is_replaced and name not in self._names_today() and any(b.dir for b in old):
                    gone.append(name)
                    if [bot.command for bot in old] == [bot.command for bot in today]:
                        alike.append(old)
        found = named or alike
        if found and all(each == found[0] for each in found):
            return found[0]
        if found or gone:
            raise NoVerdict(
                f"it isn't clear which entry in {self.ref} is {self.candidate}'s"
                f"{f', since {listed(gone)} has gone' if gone else ''}. Rename or remove a bot or "
                f"its config in a change of its own. {_USE_TODAYS}"
            )
        return None

    def _names_today(self) -> set[str]:
        return {*self._today, *(team.name for team in self._config.teams)}

    def _with_todays_limits(self, old: BotConfig, today: BotConfig) -> BotConfig:
        """The revision's entry, with what it may need today: limits, search paths and `watch`."""
        today = self._today.get(old.name, today)
        search_paths = {name: value for name, value in today.env.items() if name.endswith("PATH")}
        added = [pattern for pattern in today.watch or () if not pattern.startswith("!")]
        watch = tuple(dict.fromkeys([*(old.watch or ()), *added]))
        env = search_paths | old.env
        return replace(old, name=today.name, env=env, limits=today.limits, watch=watch)

    # The files.

    def locate(self, path: str) -> str:
        for above in lineage(path):
            if above in self._lent:
                return self._lent[above] + path.removeprefix(above)
        return self._tree + path if is_within(path, self.root) else path

    def children(self, path: str, source: str) -> dict[str, str]:
        found = super().children(path, source) | self._lent_in.get(path, {})
        return {
            name: place
            for name, place in found.items()
            if self._is_tracked(place) or not self._is_removed(os.path.join(path, name))
        }

    def _is_tracked(self, source: str) -> bool:
        return source.startswith(self._tree)

    def freeze(self, bot: BotConfig, today: Frozen, others: Others) -> tuple[Frozen, list[str]]:
        """The bot at the revision, and the ignored files that its build must make for itself.

        `today` is the candidate. Raises MissingBaseline if the bot is new.
        """
        assert bot.dir
        self._lend(today.folder, bot.submission or bot.dir)
        self._is_removed = removed_by(today.bot)
        if not os.path.isdir(self._tree + bot.dir):
            raise self._missing(
                f"{today.bot.name}'s folder, {bot.dir}, is not in {self.ref}", today
            )
        try:
            old = freeze(replace(bot, revision=self.commit), others, self)
        except Uncopyable as why:
            raise NoVerdict(f"{bot.name} can't be copied: {why}") from None
        for script in started_scripts(bot):
            if (
                script in today.files
                and script not in old.files
                and bot.command == today.bot.command
            ):
                raise self._missing(f"{today.files[script].name} is not in {self.ref}", today)
        if not any(file.counts and self._is_tracked(file.source) for file in old.files.values()):
            raise self._missing(f"{self.ref} has none of {today.bot.name}'s files", today)
        if old.own_path:
            raise NoVerdict(
                f"in {self.ref}, {old.own_path}, so the baseline would use today's files. Write "
                "that path relative to the bot's folder or to that file, and commit it first"
            )
        self._refuse_gaps(old, today)
        self._refuse_other_packages(old, today)
        newer = self._newer_files(old, today.bot)
        if not bot.build or any(old.files[path].in_place for path in newer):
            self.refuse_unknown_files(newer)
        old.files = {path: file for path, file in old.files.items() if path not in newer}
        return old, newer

    def _lend(self, folder_today: str, folder_then: str) -> None:
        """Have what git ignores stand in the revision too, and move with the bot's folder."""
        self._lent, waiting = {}, list(_ignored(self.root))
        while waiting:
            today = waiting.pop()
            is_moved = is_within(today, folder_today)
            path = folder_then + today.removeprefix(folder_today) if is_moved else today
            if os.path.isdir(self._tree + path) and os.path.isdir(today):
                waiting += (os.path.join(today, name) for name in os.listdir(today))
            elif not os.path.lexists(self._tree + path):
                self._lent[path] = today
        self._lent |= self._given
        self._lent_in: dict[str, dict[str, str]] = {}
        for path, source in self._lent.items():
            parent, name = os.path.split(path)
            self._lent_in.setdefault(parent, {})[name] = source
            if is_within(parent, folder_then) and os.path.isdir(self._tree + folder_then):
                with suppress(OSError):  # git keeps no folder that has only ignored files
                    os.makedirs(self._tree + parent, exist_ok=True)

    def _missing(self, reason: str, today: Frozen) -> Exception:
        """The error for a bot that the revision seems to lack. It may only have been moved."""
        endings = {os.path.splitext(path)[1] for path, file in today.files.items() if file.counts}
        tracked = git(Path(self._tree + self.root), "ls-files", "-z").split("\0")
        gone = [name for name in tracked if not os.path.lexists(os.path.join(self.root, name))]
        if gone := [name for name in gone if os.path.splitext(name)[1] in endings]:
            return NoVerdict(
                f"{reason}, but the bot may only have been moved, since {listed(gone)} has gone. "
                "Gate it by its name in a config that both sides have, or name a BASELINE"
            )
        return MissingBaseline(reason)

    def _refuse_gaps(self, old: Frozen, today: Frozen) -> None:
        """Refuse an empty submodule or a Git LFS pointer that no build will fill."""
        for copy, cause in self._gaps.items():
            if cause and str(copy).removeprefix(self._tree) in old.files:
                raise NoVerdict(cause)
        remedies = {
            "the working tree": (today, "run `git lfs pull`, or give actions/checkout `lfs: true`"),
            self.ref: (old, f"install git-lfs and run `git lfs fetch origin {self.commit}`"),
        }
        for where, (frozen, remedy) in remedies.items():
            for file in () if "git lfs" in build_text(frozen) else frozen.files.values():
                is_small = file.counts and not file.environment and file.status.st_size < 1024
                if is_small and kinds.start_of(file.source, 100).startswith(_LFS_POINTER):
                    raise NoVerdict(
                        f"{file.name} is a Git LFS pointer in {where}, and not the file; {remedy}"
                    )
        if not self._gaps:
            self._mark.touch()  # the next gate may use this checkout as it is

    def _refuse_other_packages(self, old: Frozen, today: Frozen) -> None:
        """Refuse to give the baseline today's packages, if it needs others."""
        steps = f"{build_text(old)}\n{' '.join(old.bot.command)}"
        if old.installed and not INSTALLS_PYTHON.search(steps):
            raise NoVerdict(
                f"{old.installed[0]} is installed in the bot's Python, so both sides could import "
                "today's code. Uninstall it, and give the bot `build: pip install .`"
            )
        own = {
            file.name
            for each in (old, today)
            for file in each.files.values()
            if not file.environment
        }
        above = [path for path in lineage(today.folder) if is_within(path, self.root)]
        names = own | {
            os.path.relpath(os.path.join(folder, name), today.folder)
            for folder in above
            for place in (folder, self._tree + folder)
            for name in (os.listdir(place) if os.path.isdir(place) else ())
        }
        is_compiled = (
            bool(old.bot.build) and "/" in old.bot.command[0] and not started_scripts(old.bot)
        )
        is_compiled = is_compiled and not any(file.environment for file in old.files.values())
        for packages in () if is_compiled else _PACKAGES:
            if packages.installs.search(steps) or not any(
                n.endswith(packages.endings) for n in own
            ):
                continue
            for name in sorted(n for n in names if packages.lists.fullmatch(os.path.basename(n))):
                then = self.locate(os.path.normpath(os.path.join(old.folder, name)))
                if _requirements(then) != _requirements(os.path.join(today.folder, name)):
                    raise NoVerdict(
                        f"{name} differs from that of {self.ref}, whose packages aren't installed. "
                        f"Have the bot's `build` install its own, as with `{packages.example}`."
                        f" Commit that first, or pass --baseline-config today"
                    )

    def _newer_files(self, old: Frozen, today: BotConfig) -> list[str]:
        """The files that aren't from git, and changed after the sides' histories parted."""
        is_shared = path_test(today.dir or "", today.shared)
        lent = {
            path: file
            for path, file in old.files.items()
            if not self._is_tracked(file.source) and not file.environment
        }
        parted_ns = self._parting_time() * 10**9
        # A folder's time shows that a file was removed from it, or that it was moved into place.
        newer = {path for path, file in lent.items() if file.status.st_ctime_ns >= parted_ns}
        settled = {path for path in lent if path in self._given or is_shared(path)}
        newer -= {folder for path in settled for folder in lineage(path)}
        return [
            path
            for path, file in lent.items()
            if file.kind != "folder" and (file.counts or file.kind == "link")
            if not newer.isdisjoint(lineage(path)) and settled.isdisjoint(lineage(path))
        ]

    def _parting_time(self) -> int:
        """When the last commit that both sides have was made, or 0 if there is none to be found."""
        try:
            base = git(Path(self.root), "merge-base", "HEAD", self.commit)
            return int(
                git(Path(self.root), "log", "-1", "--no-show-signature", "--format=%ct", base)
            )
        except GitError:
            return 0

    def refuse_unknown_files(self, paths: Iterable[str]) -> None:
        """Raise NoVerdict if there are any such files, whose old contents nobody has."""
        if names := sorted(os.path.relpath(path) for path in paths):
            raise NoVerdict(
                f"git doesn't hold {listed(names)}, which changed after {self.ref} and today's "
                f"history parted, so the baseline's can't be known. Give the old one with "
                f"--baseline-file {names[0]}=OLD. Or in the bot's entry, list it in `shared` if "
                'both sides are meant to have today\'s, or in `watch` as "!PATH" if the bot '
                "doesn't use it"
            )


def _ignored(work_tree: str) -> Iterator[str]:
    """What git ignores in a work tree and its submodules, and any untracked environments."""

    def listing(*which: str) -> list[str]:
        names = git(Path(work_tree), "ls-files", "-z", *which).split("\0")
        return [os.path.join(work_tree, name).rstrip("/") for name in names if name]

    untracked = ("--others", "--exclude-standard", "--directory")
    ignored = set(listing(*untracked, "--ignored"))
    # Git also lists a folder in which all happens to be ignored, and then what is in it.
    yield from (path for path in ignored if ignored.isdisjoint(lineage(os.path.dirname(path))))
    for path in listing(*untracked):
        if os.path.isdir(path) and kinds.is_environment(os.path.basename(path), os.listdir(path)):
            yield path
    if os.path.exists(f"{work_tree}/.gitmodules"):
        for path in listing("--cached"):
            if os.path.exists(f"{path}/.git"):
                yield from _ignored(path)


def _requirements(path: str) -> object:
    """The part of a file that asks for packages, so that a new comment or title is no change."""
    text = os.fsdecode(kinds.start_of(path, 2**26))
    with suppress(ValueError, AttributeError):
        table: dict[str, Any]
        if path.endswith("pyproject.toml"):
            table = tomllib.loads(text)
            tables = table.get("project", {}), table.get("tool", {}).get("poetry", {})
            return [each.get("dependencies") or None for each in tables]
        if path.endswith("package.json"):
            return json.loads(text or "{}").get("dependencies") or None
    return re.sub(r"(?m)(^|\s)#.*", "", text).split()
