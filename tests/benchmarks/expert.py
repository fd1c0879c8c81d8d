"""`expert` against the last release's, and both against bots that no training met.

python tests/benchmarks/expert.py [ROW ...] [--scale 1] [--out FOLDER] [--old PYTHON]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.released import FIRST, LATEST, install_released
from twentynine.results.text.formats import render_table
from twentynine.results.text.gate import elo_text
from twentynine.tournaments import run_gate

TEN_DEALS = {"match_points": 1000, "max_deals": 10}
ROWS = {
    "standard": (None, "standard", 100),
    "advanced": (None, "advanced", 50),
    "smartbots": (None, "smartbots", 50),
    "search": ("search", TEN_DEALS, 150),
    "python": ("python", TEN_DEALS, 150),
    "first": ("first", TEN_DEALS | {"preset": "smartbots"}, 150),
}
"""For each row, the bot that both meet, the rules and the number of trials."""
STARTERS = {
    "search": ("node bot.js", ["--lang", "javascript", "--search"]),
    "python": ("$PYTHON bot.py", []),
}
ENDLESS = {"elo0": 0, "elo1": 0.001}
"""Bounds so close that the gate plays all its trials."""


def released(release, folder):
    python = folder / release / "venv/bin/python"
    if not python.exists():
        install_released(release, folder / release, "numba")
    return python


def expert(name, python):
    command = [str(python), "-P", "-m", "twentynine.bots.expert"]
    return {"name": name, "command": command, "options": {"samples": 32}}


def opponent(name, folder):
    """The first release's `expert`, or a starter."""
    if name == "first":
        return expert(name, released(FIRST, folder))
    command, flags = STARTERS[name]
    if not (folder / name).exists():
        new = [Path(sys.executable).with_name("twentynine"), "new", name, *flags]
        subprocess.run(new, cwd=folder, check=True, capture_output=True)
    return {"name": name, "dir": name, "command": command}


def measure(row, folder, old, scale, seed):
    against, rules, trials = ROWS[row]
    bots = [{"name": "new", "builtin": "expert", "options": {"samples": 32}}, expert("old", old)]
    bots += [opponent(against, folder)] if against else []
    config = folder / f"{row}.yaml"
    limits = {"startup_time": "200s", "move_time": "10s"}
    config.write_text(yaml.safe_dump({"rules": rules, "limits": limits, "bots": bots}))
    keywords = {"config": config, "seed": seed, "out": folder / f"{row}-{seed}", **ENDLESS}
    keywords |= {"max_pairs": max(1, round(trials * scale)), "against": against}
    gate = run_gate("new", "old", scoring="duplicate", **keywords)
    return [row, f"{gate.pairs}", elo_text(gate)]


def main(rows, scale, seed, out, old):
    with tempfile.TemporaryDirectory() as scratch:
        folder = (out or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        old = old or released(LATEST, folder)
        table = [measure(row, folder, old, scale, seed) for row in rows or ROWS]
    print(render_table(["row", "trials", "lead in Elo"], table, "markdown"))
    print("\nMarks: no loss under a preset, and a gain against each other bot")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--scale", type=float, default=1, help="times the number of trials")
    parser.add_argument("--seed", type=int, default=29)
    parser.add_argument("--out", type=Path, help="keep the releases and the runs here, to resume")
    parser.add_argument("--old", help="a Python whose `expert` plays in place of the release's")
    main(**vars(parser.parse_args()))
