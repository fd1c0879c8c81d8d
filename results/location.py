"""Which folder a RUN stands for, and the names of what it holds."""

from datetime import datetime
from pathlib import Path

from twentynine.protocol.errors import InputError
from twentynine.protocol.text import clean, counted
from twentynine.results.store.schema import ALL_FILES, FILE_NAME

RUNS = "runs"
LATEST = "latest"
LOCK, LOGS, WRITTEN, BOT_DATA, EARLIER = ".lock", "logs", "written", "bot-data", "earlier"
ARTIFACT = "artifact"
RUN_PARTS = (*ALL_FILES, LOCK, LOGS, WRITTEN, BOT_DATA, EARLIER, ARTIFACT)

_MOST_LISTED = 10


def run_folder(path: Path) -> Path:
    """The folder that RUN stands for: itself, that of its store, or that of a config's run.

    `FOLDER/latest` is the run in FOLDER that was written to last, and `latest` is `runs/latest`,
    unless there is a file of that name.
    """
    if path.is_dir():
        if not (path / FILE_NAME).exists() and (inside := _runs_in(path)):
            raise InputError(_choose_from(path, inside))
        return path
    if path.exists():
        return path.parent if path.name == FILE_NAME else folder_of_config(path)
    if path.name != LATEST:
        raise InputError(f"{path} doesn't exist; give a run's folder, or the config that made it")
    parent = path.parent if len(path.parts) > 1 else Path(RUNS)
    if inside := _runs_in(parent):
        return inside[0][1]
    raise InputError(f"there is no run in {parent}, so none is the latest")


def folder_of_config(path: Path) -> Path:
    return path.parent / RUNS / path.stem


def _runs_in(parent: Path) -> list[tuple[float, Path]]:
    """The runs directly inside a folder, each with when it was last written to, latest first."""
    found = []
    for store in parent.glob(f"*/{FILE_NAME}"):
        written = store.stat().st_mtime
        log = store.with_name(f"{FILE_NAME}-wal")  # takes the writes while a run goes on
        if log.exists() and log.stat().st_size:
            written = max(written, log.stat().st_mtime)
        found.append((written, store.parent))
    return sorted(found, reverse=True)


def _choose_from(parent: Path, runs: list[tuple[float, Path]]) -> str:
    lines = [f"{parent} holds {counted(len(runs), 'run')}. Name one, or give {parent / LATEST}:"]
    for written, folder in runs[:_MOST_LISTED]:
        lines.append(f"  {datetime.fromtimestamp(written):%Y-%m-%d %H:%M}  {clean(str(folder))}")
    if len(runs) > _MOST_LISTED:
        lines.append(f"  and {len(runs) - _MOST_LISTED:,} earlier")
    return "\n".join(lines)
