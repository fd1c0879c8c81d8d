"""`expert` against the `expert` of release 0.1.0, both at 10 ms a move, by duplicate scoring.

python tests/benchmarks/expert.py [--presets standard] [--scale 1] [--out FOLDER] [--old PYTHON]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.released import FIRST, install_released
from twentynine.results.text.formats import render_table
from twentynine.results.text.gate import elo_text
from twentynine.tournaments import run_gate

TRIALS = {"standard": 240, "advanced": 60, "smartbots": 60}
ENDLESS = {"elo0": 0, "elo1": 0.001}
"""Bounds so close that the gate plays all its trials."""


def write_config(folder, python):
    command = [str(python), "-P", "-m", "twentynine.bots.expert"]
    bots = [{"name": "new", "builtin": "expert"}, {"name": "old", "command": command}]
    config = {
        "limits": {"startup_time": "200s", "move_time": "10s"},
        "bots": [bot | {"options": {"think_ms": 10}} for bot in bots],
    }
    path = folder / "experts.yaml"
    path.write_text(yaml.safe_dump(config))
    return path


def measure(config, preset, trials, seed):
    out = config.with_name(f"{preset}-{seed}")
    keywords = {"config": config, "rules": preset, "seed": seed, "out": out, **ENDLESS}
    keywords |= {"max_pairs": trials, "max_faults": "none"}
    gate = run_gate("new", "old", scoring="duplicate", **keywords)
    bots = {bot.name: bot for bot in gate.bots()}
    wins = {row.name: row.wins for row in gate.standings()}
    return [
        preset,
        f"{gate.pairs}",
        elo_text(gate),
        f"{wins['new']}–{wins['old']}",
        *(
            f"{bots['new'][key]:.1f}, {bots['old'][key]:.1f}"
            for key in ("think_mean_ms", "think_p99_ms")
        ),
        f"{gate.faults + gate.baseline_faults}",
    ]


def main(presets, scale, seed, out, old):
    with tempfile.TemporaryDirectory() as scratch:
        folder = (out or Path(scratch)).resolve()
        python = old or folder / "released/venv/bin/python"
        if not old and not python.exists():
            install_released(FIRST, folder / "released", "numba")
        config = write_config(folder, python)
        rows = [measure(config, each, round(TRIALS[each] * scale), seed) for each in presets]
    headers = [
        "preset",
        "trials",
        "lead in Elo",
        "real matches",
        "mean ms",
        "99th centile",
        "faults",
    ]
    print(render_table(headers, rows, "markdown"))
    print("\nMarks: +80 under standard, no loss under the others, and a 99th centile within 1.2 ×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--scale", type=float, default=1, help="times the number of trials")
    parser.add_argument("--seed", type=int, default=29)
    parser.add_argument("--out", type=Path, help="keep the release and the runs here, to resume")
    parser.add_argument("--old", help="a Python whose `expert` plays in place of the release's")
    main(**vars(parser.parse_args()))
