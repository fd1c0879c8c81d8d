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

from support.released import LATEST, install_released
from twentynine.results.text.formats import render_table
from twentynine.results.text.gate import elo_text
from twentynine.tournaments import run_gate

SHORT = {"match_points": 1000, "max_deals": 3}
"""Both sides win nearly every long match against a weak bot, which then can't part them."""
ROWS = {
    "standard": (None, "standard", 200),
    "python": ("python", SHORT | {"preset": "smartbots"}, 2000),
    "search": ("search", SHORT, 1000),
}
"""For each row, the bot that both meet, the rules and the number of trials."""
STARTERS = {
    "search": ("node bot.js", ["--lang", "javascript", "--search"]),
    "python": ("$PYTHON bot.py", []),
}
ENDLESS = {"elo0": 0, "elo1": 0.001}
"""Bounds so close that the gate plays all its trials."""


def starter(name, folder):
    command, flags = STARTERS[name]
    if not (folder / name).exists():
        new = [Path(sys.executable).with_name("twentynine"), "new", name, *flags]
        subprocess.run(new, cwd=folder, check=True, capture_output=True)
    return {"name": name, "dir": name, "command": command}


def measure(row, folder, old, scale, seed):
    against, rules, trials = ROWS[row]
    command = [str(old), "-P", "-m", "twentynine.bots.expert"]
    bots = [{"name": "new", "builtin": "expert"}, {"name": "old", "command": command}]
    bots = [bot | {"options": {"samples": 8}} for bot in bots]
    bots += [starter(against, folder)] if against else []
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
        python = old or folder / LATEST / "venv/bin/python"
        if not old and not python.exists():
            install_released(LATEST, folder / LATEST, "numba")
        table = [measure(row, folder, python, scale, seed) for row in rows or ROWS]
    print(render_table(["row", "trials", "lead in Elo"], table, "markdown"))
    print("\nMarks: no loss under standard, and a gain against each other bot")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--scale", type=float, default=1, help="times the number of trials")
    parser.add_argument("--seed", type=int, default=29)
    parser.add_argument("--out", type=Path, help="keep the release and the runs here, to resume")
    parser.add_argument("--old", help="a Python whose `expert` plays in place of the release's")
    main(**vars(parser.parse_args()))
