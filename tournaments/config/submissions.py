"""Entering a folder of submissions with `each`. Their files are written by strangers."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from twentynine.game.spelling import suggest
from twentynine.protocol.errors import InputError
from twentynine.protocol.notes import inform, warn
from twentynine.protocol.text import one_line, visible
from twentynine.results.store.models import Exclusion
from twentynine.tournaments.config.document import Node, quoted, read_document
from twentynine.tournaments.config.model import BotConfig, unused_name
from twentynine.tournaments.config.patterns import find, split_pattern
from twentynine.tournaments.config.written import SUBMISSION, checked_name

_SLOW_TO_READ = 100
"""So many submissions get a note before they are read."""


class Roster:
    """Gives each name to one bot or team. `disqualified` has the organiser's reasons, by name."""

    def __init__(self, disqualified: Mapping[str, str], all_must_start: bool) -> None:
        self.disqualified = disqualified
        self.all_must_start = all_must_start
        self.excluded = {name: Exclusion(name, reason) for name, reason in disqualified.items()}
        self._places: dict[str, str] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def claim(self, name: str, node: Node) -> None:
        """Give a name to the entrant at this node. Raises InputError if the name is taken."""
        if name in self._places:
            raise node.error(
                f"duplicate name {quoted(name)}, first used at {self._places[name]}; "
                "give each bot and team its own"
            )
        self._places[name] = node.where

    def exclude(self, exclusion: Exclusion) -> None:
        """Leave an entrant out. If it is disqualified too, the organiser's reason is kept."""
        self._places.setdefault(exclusion.name, "")
        self.excluded.setdefault(exclusion.name, exclusion)

    def plays(self, name: str, node: Node) -> bool:
        """Return False if this entrant was left out. Raises InputError for an unknown name."""
        if name not in self._places:
            raise node.error(f"no entrant is named {quoted(name)}; {suggest(name, self._places)}")
        return name not in self.excluded


class Submissions:
    """Enters what each pattern finds on the roster, as a bot or as left out.

    `folders` gathers every one that was found.
    """

    def __init__(self, base: Path, roster: Roster) -> None:
        self.folders: list[str] = []
        self._errors: list[str] = []
        self._base = base
        self._roster = roster
        self._lacking: dict[Path, str] = {}

    def enter(self, pattern: str, node: Node) -> list[BotConfig]:
        """The bots whose files match the pattern, and are in order."""
        found_in, parts, files = _find(pattern, self._base, node)
        if found_in != self._base:  # whose folders are of every kind
            self._lacking |= dict.fromkeys(_folders_without(files, found_in, parts), parts[-1])
        if len(files) >= _SLOW_TO_READ:
            inform(f"Found {len(files):,} submissions")
        bots = []
        # Of two folders that spell one name, as "ann" and " ann" do, the exact one gets it.
        for file in sorted(files, key=lambda file: not _is_named_exactly(file.parent)):
            if not _passes_link(file, found_in):
                self.folders.append(os.path.realpath(file.parent))
            try:
                bot = _read(file, found_in)
                if bot.name in self._roster:
                    raise _refusal(file, f"duplicate name {quoted(bot.name)}; rename its folder")
                self._roster.claim(bot.name, node)
                bots.append(bot)
            except InputError as error:
                # The reason may be published, so it has no path of the organiser's.
                reason = one_line(str(error).removeprefix(f"{_shown(file.parent)}/"))
                if self._exclude(file.parent, reason) not in self._roster.disqualified:
                    self._errors.append(str(error))
        return bots

    def finish(self, bots: Sequence[BotConfig]) -> None:
        """Report the broken submissions. Raises InputError if these bots can't play on."""
        self._exclude_folders_without_a_file(bots)
        if self._errors and self._roster.all_must_start:
            advice = "To play on without broken submissions, set on_start_failure: exclude."
            raise InputError("\n".join([*self._errors, advice]))
        if not bots:
            raise InputError("\n".join([*self._errors, "No bot is left to play."]))
        for message in self._errors:
            warn(f"left out: {message}")

    def _exclude_folders_without_a_file(self, bots: Sequence[BotConfig]) -> None:
        """Leave out the folders that no pattern found a file in, unless a bot is listed there."""
        used = {Path(folder) for folder in (*self.folders, *(bot.dir for bot in bots)) if folder}
        used |= {above for folder in used for above in folder.parents}
        for folder, file_name in self._lacking.items():
            if folder.is_symlink() or (real := Path(os.path.realpath(folder))) not in used:
                if not folder.is_symlink():
                    self.folders.append(str(real))
                lack = _describe_missing(folder, file_name)
                if self._exclude(folder, f"its folder {lack}") not in self._roster.disqualified:
                    warn(f"{_shown(folder)} {lack}, so it doesn't enter")

    def _exclude(self, folder: Path, reason: str) -> str:
        """Leave a folder out, and return its name, which is `parent/name` if `name` is taken."""
        folder = Path(os.path.abspath(folder))
        try:
            name = checked_name(folder.name)
        except ValueError:
            name = visible(os.fsencode(folder.name))
        if name in self._roster:
            name = unused_name(visible(os.fsencode(Path(*folder.parts[-2:]))), self._roster)
        self._roster.exclude(Exclusion(name, reason, is_broken=True))
        return name


def _find(pattern: str, base: Path, node: Node) -> tuple[Path, tuple[str, ...], list[Path]]:
    """The folder that the pattern starts from, its parts from there, and the files that match."""
    fixed, parts = split_pattern(os.path.expanduser(pattern))
    start = base / fixed
    if not parts:
        start, parts = start.parent, (start.name,)
    try:
        files = find(start, parts)
    except RecursionError:
        raise node.error(
            f"the folders under {os.path.realpath(start)} are nested too deeply for "
            f"{quoted(pattern)}; write it without **, as in entries/*/bot.yaml"
        ) from None
    if all(map(os.path.isdir, files)):
        raise node.error(
            f"no file matches {quoted(pattern)} in {os.path.realpath(base)}; "
            "each takes a pattern such as entries/*/bot.yaml"
        )
    if len(parts) == 1 and len(files) > 1:
        raise node.error(
            f"{quoted(pattern)} matches several files in one folder, but a bot is named after "
            "its folder; give each its own, as in entries/*/bot.yaml"
        )
    return start, parts, files


def _folders_without(files: list[Path], start: Path, parts: tuple[str, ...]) -> list[Path]:
    """The folders in which the pattern looked for a file, and found none."""
    above = [*takewhile(lambda part: part != "**", parts[:-1])]
    if parts[0] == "**":
        above = ["*"]
    holding = {folder for file in files for folder in file.parents}
    found = find(start, above) if above else []
    return [folder for folder in found if folder not in holding and os.path.isdir(folder)]


def _describe_missing(folder: Path, file_name: str) -> str:
    """What is wrong with a folder in which no file was found, and what it has in its place."""
    try:
        names = sorted(os.listdir(folder))
        os.lstat(folder / ".." / folder.name)  # which fails if it can be listed but not entered
    except OSError as error:
        return f"can't be read ({error.strerror})"
    if file_name in names:
        return f"has a link that leads nowhere for its {file_name}"
    alike = [name for name in names if name.lower().startswith(f"{Path(file_name).stem}.y")]
    alike += [f"{name}/{file_name}" for name in names if os.path.isfile(folder / name / file_name)]
    only = f", only {_shown(Path(alike[0]))}" if alike else ""
    return f"has no {file_name}{only}"


def _is_named_exactly(folder: Path) -> bool:
    return folder.name == unicodedata.normalize("NFC", folder.name).strip()


def _passes_link(file: Path, found_in: Path) -> bool:
    """Whether a folder between `found_in` and the file is a link.

    Such a link could lead to a rival's folder. One at or above `found_in` is the organiser's own.
    """
    return any(map(os.path.islink, file.parents[: len(file.relative_to(found_in).parts) - 1]))


def _read(file: Path, found_in: Path) -> BotConfig:
    """Read an entrant's file. Raises InputError if it is broken or reaches out of its folder."""
    folder = os.path.realpath(file.parent)
    name = os.path.basename(os.path.abspath(file.parent))
    if re.search("[\udc80-\udcff]", name):
        raise _refusal(file, "its folder's name is not UTF-8; rename the folder")
    try:
        name = checked_name(name)
    except ValueError as error:
        raise _refusal(file, str(error)) from None
    if _passes_link(file, found_in):
        raise _refusal(file, "its folder is a link; put the files themselves there")
    if not _inside(folder, file.name) or not os.path.isfile(file):
        raise _refusal(file, "it must be a plain file in its own folder; replace the link")

    root = read_document(file, _shown(file))
    for key in ("limits", "builtin", "each"):
        if key in root.keys:
            raise root.keys[key].error(f"a submission can't set {key}; remove it")
    written = SUBMISSION.read(root, "a submission")
    if written.pop("name", name) != name:
        warn(f"{_shown(file)}: name is ignored; a submission is named after its folder")
    bot = BotConfig(name, submission=folder, **written)
    if not bot.command:
        raise root.error('a submission needs a command, such as "command: python3 bot.py"')
    start = os.path.realpath(os.path.join(folder, bot.dir or "."))
    named = [("dir", folder, bot.dir or ".")]
    named += [("watch", start, path) for path in bot.watch or ()]
    # An absolute word is taken for a tool of the system, which only the sandbox can keep from it.
    named += [("command", start, word) for word in bot.command if ".." in Path(word).parts]
    for key, origin, path in named:
        if not _inside(folder, os.path.join(origin, path)):
            raise root.at(key).error(f"{key} can't leave the bot's folder, as {quoted(path)} does")
    if not os.path.isdir(start):
        raise root.at("dir").error(f"there is no folder {quoted(bot.dir or '.')}")
    return replace(bot, dir=start)


def _inside(folder: str, path: str) -> bool:
    return Path(os.path.realpath(os.path.join(folder, path))).is_relative_to(folder)


def _refusal(file: Path, message: str) -> InputError:
    return InputError(f"{_shown(file)}: {message}")


def _shown(path: Path) -> str:
    return visible(os.fsencode(path))
