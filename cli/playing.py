"""What the commands that play share: where the run is kept, what is printed, and how to resume."""

import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import TypeVar

import click

from twentynine.cli.flags import Flags
from twentynine.cli.output.console import duration, note, show_note
from twentynine.cli.output.plan import (
    comparison_extent,
    ladder_extent,
    print_estimate,
    print_plan,
    print_round,
    tuning_extent,
)
from twentynine.cli.output.progress import ProgressDisplay
from twentynine.cli.signals import pause_workers_on_ctrl_z
from twentynine.protocol.errors import Interrupted
from twentynine.protocol.text import counted
from twentynine.results import Run
from twentynine.results.store.reader import Store, is_blank
from twentynine.results.store.schema import FILE_NAME
from twentynine.results.text.formats import values_text
from twentynine.tournaments import (
    BotProgress,
    Event,
    Note,
    Progress,
    RunError,
    TuningProgress,
    Workload,
)
from twentynine.tournaments.run.folder import LOGS, new_folder

_EXTENTS = {"comparison": comparison_extent, "tuning": tuning_extent}

_Result = TypeVar("_Result")


@contextmanager
def kept_folder(flags: Flags, kind: str) -> Iterator[Path]:
    """`--out`, or else a new folder under `runs/`, which is removed if no run begins in it."""
    if "out" in flags or flags.get("dry_run"):
        yield flags.get("out", Path("runs", kind))
        return
    had_runs = Path("runs").exists()
    folder = new_folder(kind)
    try:
        yield folder
    finally:
        if _is_empty(folder):
            shutil.rmtree(folder, ignore_errors=True)
            if not had_runs:
                with suppress(OSError):
                    Path("runs").rmdir()


def _is_empty(folder: Path) -> bool:
    """Whether no run began in a folder, and it has no log that an error may have pointed to."""
    if not (folder / FILE_NAME).exists():
        return True
    return is_blank(folder) and not any(folder.glob(f"{LOGS}/*"))


def how_to_resume(out: Path | None, **changed: int) -> str:
    """The command as typed, less `--fresh`, with `--out` if given and these flags changed."""
    flags = {f"--{name.replace('_', '-')}": str(value) for name, value in changed.items()}
    words, typed = ["twentynine"], iter(sys.argv[1:])
    for word in typed:
        if word in flags:
            next(typed)  # its value
        elif word != "--fresh" and word.partition("=")[0] not in flags:
            words.append(word)
    added = {"--out": str(out), **flags} if out else flags
    return f"To resume: {shlex.join([*words, *(word for both in added.items() for word in both)])}"


def play_ladder(
    play: Callable[..., Run | Workload],
    flags: Flags,
    format: str,
    kept_in: Path | None = None,
    render: Callable[[Path, str], str] = lambda folder, format: Run(folder).table(format),
) -> None:
    """Call `run_ladder` or the like, showing the plan, the progress and then the results.

    `kept_in` is the folder of a command that starts afresh each time. `render` writes out a
    folder's results in a format.
    """
    began, follower = monotonic(), _Follower()
    resume = how_to_resume(None if "out" in flags else kept_in)
    pause_workers_on_ctrl_z()
    try:
        with follower.display:
            run = play(**{"out": kept_in, **flags}, progress=follower.show)
    except (Interrupted, RunError) as stop:
        if follower.folder and not flags.get("dry_run"):
            click.echo(render(follower.folder, format))
            if isinstance(stop, RunError):  # the same command may start afresh
                raise RunError(f"{stop}\n{resume}") from None
        if isinstance(stop, Interrupted):
            note(f"Stopped after {follower.played()}, all kept. {resume}")
        raise
    if isinstance(run, Workload):
        print_estimate(run)
        return
    last = follower.progress
    is_cut_short = last.stored < last.planned
    done = f"Played {follower.played()} in {duration(monotonic() - began)}"
    if follower.is_tuning and last.starting_share is not None:
        done += f", with {last.starting_share:.0%} of the time spent starting bots"
    note(f"{done}.\n" if last.played or is_cut_short else "Nothing is left to play.\n")
    click.echo(render(run.folder, format))
    if is_cut_short:
        note(f"\nStopped by --max-time. {resume}")
    elif kept_in:
        note(f"\nThe run is kept in {kept_in}")
    if "shard" in flags:
        note("\nThese are the standings of one shard. `twentynine merge` gives the whole run's.")


class _Follower:
    """Shows a ladder's events, and keeps what the closing lines need."""

    def __init__(self) -> None:
        self.display = ProgressDisplay()
        self.folder: Path | None = None
        self.progress = Progress(0, 0, 0)
        self._round = ""
        self.is_tuning = False
        self._unit, self._matches_each = ("match", "matches"), 1

    def show(self, event: Event) -> None:
        if isinstance(event, Note):
            show_note(event)
        elif isinstance(event, BotProgress):
            self.display.show_bots(event)
        elif isinstance(event, Workload):
            if not self.folder:
                self._begin(event)
            elif event.round != self._round:
                print_round(event)
            self._round = event.round
        elif isinstance(event, Progress):
            self.progress = event
            if not self.is_tuning:
                self._show_bar()
        elif isinstance(event, TuningProgress):
            self._show_bar(f"{event.stage}: {values_text(event.options)}")

    def _show_bar(self, detail: str = "") -> None:
        last, each = self.progress, self._matches_each
        counts = last.stored // each, last.planned // each, last.played // each
        self.display.show_matches(*counts, self._unit[1], detail)

    def _begin(self, workload: Workload) -> None:
        terms, self.folder = workload.plan.terms, workload.plan.folder
        if terms.scoring == "duplicate":
            self._unit, self._matches_each = ("trial", "trials"), 2
        self.is_tuning = terms.kind == "tuning"
        print_plan(workload, _EXTENTS.get(terms.kind, ladder_extent)(workload))

    def played(self) -> str:
        return counted(self.progress.played // self._matches_each, *self._unit)


def stored_result(
    folder: Path,
    read: Callable[[Store, str], _Result | None],
    render: Callable[[_Result, str], str],
) -> Callable[[Path, str], str]:
    """What `play_ladder` prints in place of standings. It names `folder` as the user did."""

    def rendered(_: Path, format: str) -> str:
        with Store.open(folder) as store:
            found = read(store, str(folder))
        assert found
        return render(found, format)

    return rendered
