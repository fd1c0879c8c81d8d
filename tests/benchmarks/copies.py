"""What bots' private copies cost: an untouched ladder, and a build after a one-line edit.

    python tests/benchmarks/copies.py [PART ...] [--scale 1]

It needs 5 GB of disk, cargo and CMake. The copies go to a cache of their own.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import speed
from speed import COMMAND, compare, scaled, show

from support.toolchains import offline_environment
from twentynine.bots.starters.scaffold import STARTERS, write_starter
from twentynine.tournaments import run_match

BOT = Path(__file__).parents[1] / "data/bots/good.py"
EDITS = count()


def seconds_for(*argv, **keywords):
    began = time.perf_counter()
    done = subprocess.run(argv, capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - began


def ten_bots():
    """One has an environment of 120 MB in 10,000 files, and one has 2 GB of weights."""
    entries = []
    for number in range(10):
        Path(f"bot{number}").mkdir()
        Path(f"bot{number}/bot.py").write_text(BOT.read_text())
        python = "$PYTHON" if number else ".venv/bin/python"
        entries.append(f"  - {{name: bot{number}, dir: bot{number}, command: {python} bot.py}}")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bot0/.venv"], check=True)
    [packages] = Path("bot0/.venv").glob("lib/*/site-packages")
    for number in range(scaled(10_000)):
        (folder := packages / f"package{number // 200}/part{number // 10}").mkdir(0o755, True, True)
        (folder / f"module{number}.py").write_bytes(os.urandom(12_600))
    with Path("bot1/weights.bin").open("wb") as weights:
        for _ in range(scaled(2048)):
            weights.write(os.urandom(2**20))
    Path("ladder.yaml").write_text(
        "\n".join(["matches: 2", "rules: {max_deals: 2}", "bots:", *entries])
    )


def untouched():
    ten_bots()
    first = seconds_for(COMMAND, "run", "ladder.yaml")
    again = statistics.median(seconds_for(COMMAND, "run", "ladder.yaml") for _ in range(scaled(5)))
    show(
        "seconds for an untouched ladder of ten bots",
        f"{again:.2f}",
        "under 3",
        f"{first:.1f} at first",
    )


def rebuilding(lang):
    """Ours is from the call to the end of the build, so it has the hashing and the copying too."""
    folder, starter = Path(lang).resolve(), STARTERS[lang]
    write_starter(folder, lang)
    os.environ.update(offline_environment(lang, Path(f"{lang}-tools").resolve()))
    del os.environ["CARGO_PROFILE_RELEASE_OPT_LEVEL"]
    for words in "init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm first":
        subprocess.run(["git", "-C", folder, *words.split()], check=True)

    def edit():
        with (folder / starter.files[0]).open("a") as source:
            source.write(f"// edit {next(EDITS)}\n")

    def in_place():
        edit()
        return 1000 * seconds_for("sh", "-c", starter.build, cwd=folder)

    def in_copy():
        edit()
        began, greeted = time.perf_counter(), []

        def note(event):
            if getattr(event, "step", "") == "greeting":
                greeted.append(time.perf_counter())

        run_match(lang, "random", config=folder / "ladder.yaml", matches=2, progress=note)
        return 1000 * (greeted[0] - began)

    in_place(), in_copy()
    compare(f"{lang}: a build in the copy / in place", "at most 1.3", "ms", in_copy, in_place, 5)


def rust():
    rebuilding("rust")


def cpp():
    rebuilding("cpp")


if __name__ == "__main__":
    chosen = speed.read_arguments(__doc__, (untouched, rust, cpp))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        show("what", "figure", "mark", "medians; range of the ratio")
        for part in chosen:
            part()
