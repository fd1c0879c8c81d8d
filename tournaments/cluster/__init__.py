"""Playing on a Dask cluster. Only `link` and `site` know of Dask."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from twentynine.protocol.errors import InputError

if TYPE_CHECKING:
    from twentynine.tournaments.config.model import Config
    from twentynine.tournaments.tasks import Workers


def open_cluster(address: str, config: "Config") -> "Callable[[Path], Workers]":
    """What connects to the scheduler, given the folder for the bots' logs."""
    if not find_spec("distributed"):
        raise InputError(
            "--scheduler needs Dask, here and on the workers: pip install 'twentynine[cluster]'"
        )
    from twentynine.tournaments.cluster.coordinator import ClusterWorkers
    from twentynine.tournaments.cluster.link import Link

    link = Link(address)
    return lambda logs: ClusterWorkers(link, config, logs)
