"""One call of `run_ladder`, `run_gate` or the like: its keywords, checked."""

import atexit
import shutil
import tempfile
from collections.abc import Callable, Mapping
from datetime import timedelta
from numbers import Integral
from os import PathLike
from pathlib import Path
from time import monotonic, time_ns
from typing import Any, Self, TypedDict

from twentynine.game.rules import Rules
from twentynine.game.spelling import suggest
from twentynine.protocol.errors import InputError
from twentynine.protocol.faults import OnFault
from twentynine.protocol.launch import Restart
from twentynine.protocol.notes import listening
from twentynine.tournaments.config.flags import Overrides, read_time
from twentynine.tournaments.run.caller import Caller
from twentynine.tournaments.run.events import Event
from twentynine.tournaments.versions.manifest import Footprint
from twentynine.tournaments.workers.cluster import check_address

_Time = str | timedelta | None


class Keywords(TypedDict, total=False):
    """The flags of every command that plays, with underscores, and the callback for events."""

    out: str | PathLike[str] | None
    fresh: bool
    seed: int | str | None
    rules: str | Mapping[str, Any] | Rules | None
    workers: int | str | None
    cores: int | str | None
    on_fault: OnFault | None
    restart: Restart | None
    move_time: _Time
    deal_time: _Time
    startup_time: _Time
    build_time: _Time
    exit_time: _Time
    memory: str | None
    max_time: _Time
    scheduler: str | None
    show_files: bool
    progress: Callable[[Event], object] | None


class LadderKeywords(Keywords, total=False):
    matches: int | None


class Invocation:
    """Bad keywords are refused as it is made. Within `with`, notes go to its caller."""

    def __init__(self, keywords: Mapping[str, Any], allowed: type, dry_run: bool = False) -> None:
        for name in keywords.keys() - allowed.__annotations__.keys():
            raise TypeError(f'unknown keyword "{name}"; {suggest(name, allowed.__annotations__)}')
        self.dry_run = dry_run
        self.fresh = bool(keywords.get("fresh"))
        self.show_files = bool(keywords.get("show_files"))
        self.out = None if keywords.get("out") is None else path_of("out", keywords["out"])
        reports = (path_of("junit", keywords["junit"]),) if keywords.get("junit") else ()
        self.footprint: Footprint | None = Footprint(time_ns(), reports)
        """None once the run has been given a temporary folder."""
        self.scheduler: str | None = keywords.get("scheduler")
        if self.scheduler is not None:
            check_address(str(self.scheduler))
        max_ms = read_time("max_time", keywords.get("max_time"))
        self.deadline = None if max_ms is None else monotonic() + max_ms / 1000
        """When to stop playing, by `time.monotonic`."""
        self.override = Overrides(keywords).apply
        """Gives a config with the keywords in place of its own settings."""
        progress = keywords.get("progress")
        if progress is not None and not callable(progress):
            raise InputError("progress takes a function of one event, such as progress=print")
        self.caller = Caller(progress)
        self._listening = listening(self.caller.report)

    def __enter__(self) -> Self:
        self._listening.__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        self._listening.__exit__(*error)

    def folder(self, default: Path | None = None) -> Path:
        """The run's folder: `out`, or else `default`, or else one that lasts until Python exits."""
        if chosen := self.out or default:
            return chosen
        self.footprint = None
        temporary = tempfile.mkdtemp(prefix="twentynine-")
        atexit.register(shutil.rmtree, temporary, ignore_errors=True)
        return Path(temporary)


def path_of(keyword: str, value: object) -> Path:
    if not isinstance(value, str | PathLike):
        raise InputError(f"{keyword} takes a path, not {value!r:.60}")
    return Path(value)


def whole_number(keyword: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise refusal(keyword, value, f"a whole number from {least} to {most:,}")
    return int(value)


def refusal(keyword: str, value: object, takes: str) -> InputError:
    return InputError(f"--{keyword.replace('_', '-')} can't be {value!r:.60}; it takes {takes}")
