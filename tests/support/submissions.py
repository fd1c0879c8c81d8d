"""A folder of sandboxed submissions, for a contest that takes a moment."""

import shutil
import zipfile

import yaml

from support.bots import FOLDER
from support.command import write_ladder

PLAY = "from good import play\nplay()\n"
STAMPED = {
    "command": "$PYTHON -S build/bot.py",
    "build": 'mkdir build && cp *.py build && echo "AT = $(date +%s%N)" > stamp.py && echo made',
}
"""A build that can run only once in a folder, and that writes another source each time."""


def submit(root, name, code=PLAY, **entry):
    """Unpack an entry, in place of any earlier one."""
    folder = root / "entries" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "bot.py").write_text(code)
    (folder / "bot.yaml").write_text(yaml.safe_dump({"command": "$PYTHON -S bot.py", **entry}))
    shutil.copy(FOLDER / "good.py", folder)
    return folder


def zipped(folder, prefix="", separator="/"):
    """Put a zip in a folder's place, with `prefix` before each path."""
    path = folder.with_name(f"{folder.name}.zip")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, f"{prefix}{file.relative_to(folder)}".replace("/", separator))
    shutil.rmtree(folder)
    return path


def contest(root, others=("random",), **settings):
    usual = {"sandbox": True, "on_start_failure": "exclude", "workers": 1}
    bots = [{"each": "entries/*/bot.yaml"}, *others]
    return write_ladder(root, bots, **usual | {"rules": {"max_deals": 1}} | settings)


def builds_of(run, name):
    """How many times a `STAMPED` build has run, going by its log."""
    return (run.folder / f"logs/{name}.log").read_text().count("[build] made")


def versions(run):
    return {row.name: (row.version, row.matches, row.faults) for row in run.standings()}
