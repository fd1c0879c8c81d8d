"""A bot's files: `watch`, or else its sources and what its command and options name."""

import glob
import logging
import os
from itertools import islice
from pathlib import Path

from twentynine.tournaments.bot_files import kinds
from twentynine.tournaments.bot_files.imports import Imports
from twentynine.tournaments.bot_files.named import Named, named_by
from twentynine.tournaments.bot_files.walk import MAX_ENTRIES, find_repository, ignored, walk
from twentynine.tournaments.config.model import BotConfig, Config

_log = logging.getLogger("twentynine")


def bot_files(bot: BotConfig, config: Config, run_folder: Path) -> dict[str, Path]:
    """Each file under the name that it is hashed and shown by."""
    selection = _Selection(bot, config, run_folder)
    files = selection.default() if bot.watch is None else selection.watched(bot.watch)
    return {selection.name(file): file for file in files if selection.may_count(file)}


class _Selection:
    def __init__(self, bot: BotConfig, config: Config, run_folder: Path) -> None:
        self._bot = bot
        self._config = config
        self._folder = Path(bot.dir or ".").absolute()
        self._run = Path(os.path.realpath(run_folder))
        self._config_file = config.path and Path(os.path.realpath(config.path))
        self._others = [other for other in config.bots if other.dir and other.name != bot.name]
        self._repository = find_repository(
            Path(bot.submission).parent if bot.submission else self._folder
        )

    def name(self, file: Path) -> str:
        """An absolute path stays so, or the name would change when the bot's folder moved."""
        spelled = str([self._bot.command, self._bot.options, self._bot.watch, self._bot.build])
        absolute = any(f"{quote}{file.parent}/" in spelled for quote in "'\"= :")
        if absolute and not file.is_relative_to(self._folder):
            return str(file)
        return os.path.relpath(file, self._folder)

    def may_count(self, file: Path) -> bool:
        real = Path(os.path.realpath(file))
        if self._bot.submission and not real.is_relative_to(self._bot.submission):
            return False
        if real.is_relative_to(self._run):
            if not self._folder.is_relative_to(self._run):
                return False
            # With `--out .`, the bot lies in the run's folder.
            if real.relative_to(self._run).parts[0].startswith(("results.db", "logs")):
                return False
        return real != self._config_file and not real.is_relative_to("/proc")

    def watched(self, patterns: tuple[str, ...]) -> set[Path]:
        files: set[Path] = set()
        for pattern in patterns:
            found = glob.iglob(pattern, root_dir=self._folder, recursive=True)
            paths = {Path(os.path.normpath(self._folder / p)) for p in islice(found, MAX_ENTRIES)}
            if not paths:
                _log.warning("%s: watch pattern %r matches no file", self._bot.name, pattern)
            if os.path.isdir(whole := self._folder / pattern):
                paths.update(walk(Path(os.path.normpath(whole)), bool, kinds.is_tool_folder).files)
            files |= {p for p in paths if os.path.isfile(p) and "__pycache__" not in p.parts}
        return files

    def default(self) -> set[Path]:
        named = named_by(self._bot)
        own = set(filter(self.may_count, named.files))
        if self._bot.build:  # an ignored script that the command runs was made by the build
            inside = [f for f in own if kinds.is_source(f) and f.is_relative_to(self._folder)]
            made = ignored(inside, self._repository)
            if made and self._sources(named, self._repository)[0]:
                own -= made
        sources, complete = self._sources(named, self._repository)
        if not sources and self._repository:  # the whole folder is ignored
            sources, complete = self._sources(named, None)
        if not complete:
            for folder in {file.parent for file in own}:
                sources.update(walk(folder, kinds.is_source, bool).files)
        files = own | self._without_other_bots(sources, own, named, complete)
        for folder in filter(self.may_count, named.folders):
            files.update(walk(folder, _is_source_or_model, self._holds_nothing_of_its_own).files)
        # With no source at all, the build only readies a program that came whole.
        return files or set(filter(os.path.isfile, named.products))

    def _sources(self, named: Named, repository: Path | None) -> tuple[set[Path], bool]:
        def skipped(folder: Path) -> bool:
            if self._holds_nothing_of_its_own(folder) or folder in named.products:
                return True
            runs_from_it = any(file.is_relative_to(folder) for file in named.files)
            return not runs_from_it and kinds.in_output_folder(folder, self._folder)

        trusted = not self._bot.submission
        files, complete = walk(self._folder, kinds.is_source, skipped, repository, trusted)
        return set(filter(self.may_count, files)) - named.products, complete

    def _holds_nothing_of_its_own(self, folder: Path) -> bool:
        return (
            folder == self._run
            or str(folder) in self._config.submissions
            or any(other.dir == str(folder) for other in self._others)
            or kinds.is_tool_folder(folder)
        )

    def _without_other_bots(
        self, sources: set[Path], own: set[Path], named: Named, complete: bool
    ) -> set[Path]:
        """The sources, less other programs and what only they use.

        Beside a script, another program is known by its text, whether or not the config lists
        it, so that entering or removing it changes no version but its own.
        """
        imports = Imports(self._folder, sources)
        starts = own | _by_stem(sources, named)
        if self._bot.build:
            starts |= {f for f in sources if kinds.is_manifest(f) and f.parent == self._folder}
        used = imports.reach(starts, " ".join([*named.words, *self._bot.env.values()]))
        traced = (
            any(file.suffix in kinds.SCRIPTS | kinds.SHELL or not file.suffix for file in own)
            and any(file.suffix in kinds.SCRIPTS for file in used)
            and not any(map(imports.loads_unnamed, filter(kinds.is_source, used)))
        )
        if not complete:
            if self._config.path:
                _log.warning(
                    "%s: its folder has over %s entries, so its version may miss a file; "
                    "list its files in watch",
                    self._bot.name,
                    f"{MAX_ENTRIES:,}",
                )
            return used & sources
        theirs: set[Path] = set()
        for other in self._others:
            if not other.submission and self._folder.is_relative_to(other.dir or ""):
                other_named = named_by(other)
                theirs |= other_named.files | other_named.products
                if other.dir == str(self._folder):
                    theirs |= _by_stem(sources, other_named)
        if traced:
            languages = kinds.SCRIPTS | kinds.SHELL
            unused = (f for f in sources - used if not self._bot.build or f.suffix in languages)
            theirs |= set(filter(imports.is_program, unused))
        theirs = (theirs & sources) - used
        foreign = imports.reach(theirs) if traced else theirs
        if starts:
            mine = {self._folder, *(folder for file in used for folder in file.parents)}
            homes = {folder for file in theirs for folder in file.parents} - mine
            homes = {home for home in homes if traced or home.name not in ("src", "lib", "cmd")}
            foreign |= {file for file in sources if not homes.isdisjoint(file.parents)}
        return sources - (foreign - used)


def _by_stem(sources: set[Path], named: Named) -> set[Path]:
    """`make alice`, `java Alice` and `./alice` each point at a source file without naming it."""
    stems = {word.removeprefix("./") for word in named.words}
    return {file for file in sources if file.stem in stems}


def _is_source_or_model(file: Path) -> bool:
    return kinds.is_source(file) or kinds.is_model(file) or file.suffix == ".class"
