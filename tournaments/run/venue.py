"""Where a run is played: its locked folder, its store and its workers."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from twentynine.protocol.notes import inform
from twentynine.protocol.process.log import list_owners, rotate_full_logs
from twentynine.results.store.schema import FILE_NAME
from twentynine.results.store.writer import StoreWriter
from twentynine.tournaments.config.model import Config
from twentynine.tournaments.run.caller import Caller, Stopped
from twentynine.tournaments.run.folder import LOGS, locked, move_aside
from twentynine.tournaments.run.invocation import Invocation
from twentynine.tournaments.versions.manifest import Footprint
from twentynine.tournaments.workers.cluster import open_cluster
from twentynine.tournaments.workers.pool import LocalWorkers
from twentynine.tournaments.workers.tasks import ExitWait, Workers


class Venue(NamedTuple):
    """What preparing and playing both use. `deadline` is by `time.monotonic`."""

    folder: Path
    store: StoreWriter
    workers: Workers
    on_cluster: bool
    caller: Caller
    deadline: float | None
    footprint: Footprint | None
    """None if the folder is temporary. No later run will reuse it, so no evidence is taken."""


@contextmanager
def open_store(folder: Path, invocation: Invocation) -> Iterator[StoreWriter]:
    """Lock the folder and open its store. `fresh` takes effect once in an invocation."""
    with locked(folder):
        if invocation.fresh and (aside := move_aside(folder)):
            inform(f"The earlier results are now in {aside}")
        invocation.fresh = False
        with StoreWriter.create(folder) as store:
            yield store


@contextmanager
def open_venue(config: Config, folder: Path, invocation: Invocation) -> Iterator[Venue]:
    """Lock the folder and open the store. When the block ends, no worker or bot is left."""
    with ExitStack() as stack:
        logs = None if invocation.dry_run else folder / LOGS
        if invocation.dry_run and (invocation.fresh or not (folder / FILE_NAME).exists()):
            store = stack.enter_context(StoreWriter.create(None))
        else:
            store = stack.enter_context(open_store(folder, invocation))
            if logs:
                rotate_full_logs(logs)
                list_owners(logs, (bot.name for bot in config.bots))
        address = invocation.scheduler
        exit_wait = ExitWait(config.longest_exit_seconds(), invocation.caller.is_stopping)
        workers = (
            open_cluster(address, config, folder, logs, exit_wait)
            if address
            else LocalWorkers(logs, exit_wait)
        )
        stack.push(lambda error_type, *_: workers.close(at_once=error_type is Stopped))
        caller, deadline = invocation.caller, invocation.deadline
        yield Venue(folder, store, workers, bool(address), caller, deadline, invocation.footprint)
