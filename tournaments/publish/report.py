"""Writing a run's public page and each entrant's folder, once or for as long as the run goes on."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from twentynine.protocol.errors import InputError, Interrupted, RunError
from twentynine.protocol.notes import Note, inform, listening, warn
from twentynine.protocol.text import clip, counted, file_stem
from twentynine.results.location import run_folder
from twentynine.results.report.entrant import LOG, PAGE, RECORDS, EntrantFiles
from twentynine.results.report.page import Edition, report
from twentynine.results.report.privacy import Censor
from twentynine.results.report.selection import Wanted, replay_count
from twentynine.results.run import Run
from twentynine.results.store.reader import Store, is_blank
from twentynine.results.store.schema import FILE_NAME
from twentynine.tournaments.publish.env_values import env_values
from twentynine.tournaments.publish.files import entrant_folders, page_file, replace_file
from twentynine.tournaments.run.folder import LOGS

FOLDER_LIST = "entrant-folders.txt"
"""A line for each entrant: its folder, a tab, and its name."""

_Place = str | PathLike[str]

_LOOK_EVERY_SECONDS = 1
_REST_FOR_EACH_SECOND = 3
"""After writing it rests this many times as long, to leave the run its cores."""


class Order(Struct, frozen=True):
    """What to write of the run in `folder`, and where. `config` is the file that RUN named."""

    folder: Path
    config: Path | None
    page: Path | None
    per_entrant: Path | None
    wanted: Wanted
    history: bool
    bot_output: bool

    @property
    def places(self) -> list[Path]:
        return [each for each in (self.page, self.per_entrant) if each]


def publish(
    order: Order,
    edition: Edition | None = None,
    track: Callable[[list[str]], Iterable[str]] = iter,
) -> None:
    """Write all that is ordered, from the run as it stands. `track` gets the names to do."""
    with Store.open(order.folder) as store:
        if order.page:
            _write_page(store, order, order.page, edition)
        if order.per_entrant:
            _write_entrants(store, order, order.per_entrant, track)


def _write_page(store: Store, order: Order, file: Path, edition: Edition | None) -> None:
    made = report(store, order.wanted, order.history, order.bot_output, edition)
    data = made.html.encode()
    replace_file(file, [data])
    listed = counted(made.matches, "match", "matches")
    inform(f"{listed}, {made.replays:,} with a replay, in {len(data) / 1e6:.1f} MB")


def _write_entrants(
    store: Store, order: Order, parent: Path, track: Callable[[list[str]], Iterable[str]]
) -> None:
    env = env_values(store, order.config)
    censor = Censor(store, env.secrets)
    files = EntrantFiles(store, order.history, censor, order.folder / LOGS, set(env.unknown))
    folders = entrant_folders(parent, files.names)
    names = files.owners_of(order.wanted.bots) or files.names
    for name in track(names):
        folder, log = folders[name], files.log(name)
        replace_file(folder / RECORDS, files.records(name), "--per-entrant")
        replace_file(folder / LOG, [log.encode()], "--per-entrant")
        page = files.page(name, log, order.wanted.replays)
        replace_file(folder / PAGE, [page.encode()], "--per-entrant")
    listing = "".join(
        f"{file_stem(name)}\t{name}\n" for name in files.names if folders[name].exists()
    )
    replace_file(parent / FOLDER_LIST, [listing.encode()], "--per-entrant")
    inform(f"{counted(len(names), 'entrant')}, each with a page, its records and its log")
    logged = {bot for name in names for bot in files.bots_with_logs(name)}
    _warn_of_logs(
        sorted(logged.intersection(env.unknown)), sorted(logged.intersection(env.changed))
    )


def _warn_of_logs(unknown: list[str], changed: list[str]) -> None:
    if unknown:
        warn(
            f"the logs of {clip(', '.join(unknown), 200)} are withheld: the config no longer has "
            "the settings that they played with, so `env` values can't be masked. Give the config "
            "as it was, as RUN"
        )
    if changed:
        warn(
            f"{clip(', '.join(changed), 200)} had other settings before. If an earlier `env` "
            "value was printed, it is in the log unmasked: read that before you send it"
        )


def write_report(
    run: Run | _Place,
    *,
    out: _Place | None = None,
    per_entrant: _Place | None = None,
    no_bot_output: bool = False,
    replays: int | str | None = None,
    match: Iterable[int] = (),
    bot: str | Iterable[str] = (),
    history: bool = False,
    watch: bool = False,
    progress: Callable[[Note], object] = lambda _: None,
) -> list[Path]:
    """Write a run's page, each entrant's folder or both, and return where they are.

    The keywords are the flags of `report`. With `watch`, the call ends only with Ctrl-C.
    """
    try:
        count = None if replays is None else replay_count(str(replays))
    except ValueError as error:
        raise InputError(f"--replays: {error}") from None
    wanted = Wanted(count, tuple(match), (bot,) if isinstance(bot, str) else tuple(bot))
    path = run.folder if isinstance(run, Run) else Path(run)
    order = order_for(path, out, per_entrant, wanted, history, not no_bot_output, watch)
    with listening(progress):
        (keep_current if watch else publish)(order)
    return order.places


def order_for(
    run: Path,
    out: _Place | None,
    per_entrant: _Place | None,
    wanted: Wanted,
    history: bool,
    bot_output: bool,
    watch: bool,
) -> Order:
    """What the flags ask for. Beside `per_entrant`, the public page needs a flag of its own.

    Otherwise a page that was written without the bots' output would be replaced by one with it.
    """
    folder, page = run_folder(run), None
    if out or not per_entrant or not bot_output or wanted.matches:
        page = page_file(os.fspath(out or folder / "report.html"))
    if watch and page and page.exists() and not page.is_file():
        raise InputError(f"--watch writes {page} again and again, so it must be a plain file")
    config = run if run.is_file() and run.name != FILE_NAME else None
    folders = Path(per_entrant) if per_entrant else None
    return Order(folder, config, page, folders, wanted, history, bot_output)


def keep_current(order: Order, on_first: Callable[[], object] = lambda: None) -> None:
    """Write the pages whenever the store has changed, until Ctrl-C or a signal is raised.

    On the way out it writes the public page once more, as one that follows nothing.
    `on_first` is called once the pages are there.
    """
    if not _has_begun(order.folder):
        inform(f"Waiting for a run to begin in {order.folder}")
    inform("Ctrl-C ends the watch")
    written = None
    try:
        while True:
            began, state = time.process_time(), _state(order.folder)
            if state != written and _has_begun(order.folder):
                try:
                    _publish_edition(order, following=True)
                except (InputError, RunError) as error:
                    if written is None:
                        raise
                    warn(f"{error}. It will be tried again when the run moves on")
                if written is None:
                    on_first()
                written = state
            time.sleep(_LOOK_EVERY_SECONDS + _REST_FOR_EACH_SECOND * (time.process_time() - began))
    except (KeyboardInterrupt, Interrupted):
        if order.page and _has_begun(order.folder):
            _publish_edition(replace(order, per_entrant=None), following=False)
        raise


def _publish_edition(order: Order, following: bool) -> None:
    """Write the pages, and then the beacon: the script that tells an open page to reload."""
    if not order.page:
        publish(order)
        return
    beacon = order.page.with_name(f"{order.page.name}.latest.js")
    number = time.time_ns() // 10**6
    publish(order, Edition(number, beacon.name) if following else None)
    replace_file(beacon, [b"window.latestEdition = %d;\n" % number])


def _has_begun(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file() and not is_blank(folder)


def _state(folder: Path) -> list[tuple[int, int]]:
    """What changes whenever the store is written to."""
    found = []
    for name in FILE_NAME, f"{FILE_NAME}-wal":
        with suppress(FileNotFoundError):
            if (status := (folder / name).stat()).st_size:
                found.append((status.st_size, status.st_mtime_ns))
    return found
