"""What every command and library function costs on a big run, as ratios in one run.

    python tests/benchmarks/big_runs.py [PART ...] [--scale 1]

It needs Linux, a C compiler, two cores and a quiet machine. A new command or function gets a row.
"""

import filecmp
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import pyarrow.parquet as pq
from contest import BIG, SMALL, contest
from speed import COMMAND, CORES, compare, cost, pinned, read_arguments, scaled, set_up

from support.released import LATEST, install_released
from twentynine.results.text.formats import render_table

MATCHES = (200, 2_000, 20_000)
LADDER = "seed: 29\nbots: [{name: a, dir: bot, command: ./instant}, {name: b, dir: bot, command: ./instant}]\n"  # noqa: E501
SHORT = LADDER + "rules: {max_deals: 1}\n"
IMPORTS = "from twentynine.tournaments import *; from twentynine.results import *; "

# Rows that play {n} matches of one deal each, into a new folder. A trial counts as two matches.
PLAYING = {
    "match": "match a random --config short.yaml --matches {n} --out new",
    "gate": "gate a random --config short.yaml --max-pairs {pairs} --elo0 -0.01 --elo1 0 "
    "--on-inconclusive pass --out new",
    "compare": "compare a random --config short.yaml --pairs {tenth} --out new",
    "tune": "tune greedy --config short.yaml --param level=1:2 --pairs {pairs} --confirm 4 "
    "--out new",
    "deals": "deals --deals {n}",
    "run_ladder()": "run_ladder('short.yaml', matches={n}, out='new')",
    "run_match()": "run_match('a', 'random', config='short.yaml', matches={n}, out='new')",
    "run_gate()": "run_gate('a', 'random', config='short.yaml', max_pairs={pairs}, elo0=-0.01, "
    "elo1=0, out='new')",
    "run_comparison()": "run_comparison('a', 'random', config='short.yaml', pairs={tenth}, "
    "out='new')",
    "run_tuning()": "run_tuning('greedy', config='short.yaml', param='level=1:2', pairs={pairs}, "
    "confirm=4, out='new')",
}
# Rows for a run of whole matches, which the first row plays.
READING = {
    "run": "run {config} --out {run}",
    "run, with nothing to play": "run {config} --out {run}",
    "merge": "merge {run} --out new",
    "standings": "standings {run}",
    "matches": "matches {run}",
    "replay": "replay {run} 1",
    "review": "review {run}",
    "review --matches all": "review {run} --matches all",
    "report": "report {run} --out new/",
    "report --per-entrant": "report {run} --per-entrant new",
    "export": "export {run} --out records.jsonl",
    "export --views": "export {run} --views",
    "export --views, Parquet": "export {run} --views --out new/play.parquet",
    "verify": "verify records.jsonl",
    "merge_runs()": "merge_runs('{run}', out='new')",
    "write_report()": "write_report('{run}', out='new/')",
    "open_run()": "open_run('{run}')",
    "Run.standings()": "open_run('{run}').standings()",
    "Run.bots()": "open_run('{run}').bots()",
    "Run.stages()": "open_run('{run}').stages()",
    "Run.excluded()": "open_run('{run}').excluded()",
    "Run.table()": "open_run('{run}').table()",
    "Run.matches()": "open_run('{run}').matches()",
    "Run.records()": "all(open_run('{run}').records())",
    "Run.decisions()": "all(open_run('{run}').decisions())",
}
# Rows whose work has no size.
FIXED = {
    "demo": "demo --out new",
    "play": "play random --seed 29",
    "new": "new new --lang python",
    "check": "check a --config short.yaml",
    "rules": "rules",
    "schema": "schema config",
}


def measure(label, template, **values):
    text = template.format(**values)
    argv = (
        [sys.executable, "-c", IMPORTS + text] if "()" in label else [COMMAND, *shlex.split(text)]
    )
    try:
        return cost(*argv, stdin=b"quit\n")
    except subprocess.CalledProcessError:
        sys.exit(f"{text}: {Path('stderr.log').read_text()}")
    finally:
        shutil.rmtree("new", ignore_errors=True)


def column(rows, **values):
    print(f"measuring {values}", file=sys.stderr, flush=True)
    return {label: measure(label, template, **values) for label, template in rows.items()}


def table():
    by_matches, by_entrants = [], []
    for size in MATCHES:
        n = 2 * scaled(size // 2, least=5)
        Path("whole.yaml").write_text(f"{LADDER}matches: {n}\n")
        found = column(READING, config="whole.yaml", run=f"run{size}")
        by_matches.append(found | column(PLAYING, n=n, pairs=n // 2, tenth=n // 10))
    by_matches[0] |= column(FIXED)
    for size in SMALL, BIG:
        config = contest(size, "opponents: 4")
        by_entrants.append(column(READING, config=config, run=f"field{size}"))

    def cells(label, columns):
        costs = [each[label] for each in columns if label in each]
        shown = [f"{each.seconds:.2f} s, {each.peak_bytes / 1e6:.0f} MB" for each in costs]
        growth = (
            [f"{max(b.seconds / a.seconds for a, b in pairwise(costs)):.1f}"] if costs[1:] else []
        )
        return (shown + growth + [""] * 4)[: len(columns) + 1]

    rows = [[f"`{k}`", *cells(k, by_matches), *cells(k, by_entrants)] for k in by_matches[0]]
    heads = [f"{each:,} matches" for each in MATCHES], [f"{each} entrants" for each in (SMALL, BIG)]
    print(render_table(["what", *heads[0], "growth", *heads[1], "growth"], rows, "markdown"))


def released():
    """Both read a store that the release made, and must give the same output."""
    theirs = (
        install_released(LATEST, Path("../released").resolve(), "numba", "pyarrow") / "twentynine"
    )
    for name, matches in ("small", 2), ("medium", scaled(200, 2)), ("large", scaled(2000, 2)):
        cost(theirs, "run", "ladder.yaml", "--matches", matches, "--out", name)
        cost(theirs, "export", name, "--out", f"{name}.jsonl")
    for command in theirs, COMMAND:  # each compiles its solver
        cost(command, "review", "small")
    for label, words, big, mark in [
        ("Parquet", "export {} --views --out $0.parquet", "large", "at least 4"),
        ("export --views", "export {} --views >$0.out", "large", "at least 1.8"),
        ("verify", "verify {}.jsonl >$0.out", "large", "at least 1.8"),
        ("review", "review {} --matches all --top all >$0.out", "medium", "at least 1.8"),
    ]:
        for run, aim, rounds in (big, mark, 3), ("small", "at least 1", 11):

            def timer(command, side, words=words.format(run)):  # noqa: B008
                line = f"rm -f $0.*; exec {shlex.quote(str(command))} {words}"
                return lambda: 1000 * cost("sh", "-c", line, side).seconds

            what = f"{label}, {run}: {LATEST} / today"
            compare(what, aim, "ms", timer(theirs, "old"), timer(COMMAND, "new"), rounds)
            if label == "Parquet":
                assert_same_table("old.parquet", "new.parquet")
            else:
                assert filecmp.cmp("old.out", "new.out", shallow=False)


def assert_same_table(*files):
    old, new = map(pq.ParquetFile, files)
    assert old.schema_arrow.equals(new.schema_arrow, check_metadata=True)
    for one, other in zip(old.iter_batches(8192), new.iter_batches(8192), strict=True):
        assert one.equals(other)


PARTS = (released, table)

if __name__ == "__main__":
    chosen = read_arguments(__doc__, PARTS)
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)
    sources = Path(__file__).resolve().parent
    with tempfile.TemporaryDirectory() as scratch, pinned(CORES):
        os.makedirs(f"{scratch}/work/bot")
        os.chdir(f"{scratch}/work")
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        for program in ("instant", "peak"):
            subprocess.run(["cc", "-O2", "-o", program, sources / f"{program}.c"], check=True)
        shutil.copy("instant", "bot")
        Path("ladder.yaml").write_text(LADDER)
        Path("short.yaml").write_text(SHORT)
        print(set_up())
        for part in chosen:
            part()
