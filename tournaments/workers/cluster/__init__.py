"""Playing on a Dask cluster. Only `link` and `site` know of Dask."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from twentynine.protocol.errors import MissingExtra
from twentynine.tournaments.config.model import Config
from twentynine.tournaments.frozen.copy import Copy
from twentynine.tournaments.workers.tasks import ExitWait, Workers


def check_address(address: str) -> None:
    """Raises InputError if Dask is missing, or the address is malformed."""
    if not find_spec("distributed"):
        raise MissingExtra.of("--scheduler", "Dask, here and on the workers", "cluster")
    from twentynine.tournaments.workers.cluster.link import check

    check(address)


def open_cluster(
    address: str, config: Config, copies: Mapping[str, Copy], logs: Path | None, exit_wait: ExitWait
) -> Workers:
    """The workers of the scheduler at a checked address. Their bots' logs come back to `logs`."""
    from twentynine.tournaments.workers.cluster.coordinator import ClusterWorkers
    from twentynine.tournaments.workers.cluster.link import Link

    return ClusterWorkers(Link(address), config, copies, logs, exit_wait)
