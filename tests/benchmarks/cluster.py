"""Throughput on a Dask cluster against local workers, with bots that think 5 ms a move.

    python tests/benchmarks/cluster.py [MATCHES [ROUNDS [THINK_MS]]]

Both sides have two workers and are timed as whole commands, so the cluster pays for importing
Dask, connecting, shipping and greeting. It needs the extra [cluster], and a quiet machine.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.bots import FOLDER
from support.cluster import Cluster
from support.command import twentynine, write_ladder
from twentynine.results.store.reader import Store

THINKER = """
import time
from good import answer, requests

for request in requests():
    until = time.process_time() + {think_ms} / 1000
    while time.process_time() < until:
        pass
    answer(request)
"""


def decisions_a_second(ladder, *flags):
    began = time.perf_counter()
    twentynine("run", ladder, "--fresh", *flags)
    seconds = time.perf_counter() - began
    with Store.open(ladder.parent / "runs/ladder") as store:
        figures = store.bot_stats().values()
    assert not any(each.faults for each in figures)
    return sum(each.decisions for each in figures) / seconds


def main(matches=24, rounds=3, think_ms=5):
    with tempfile.TemporaryDirectory() as scratch, Cluster(Path(scratch, "cluster")) as cluster:
        cluster.add_workers("a", "b")
        club = Path(scratch, "club")
        club.mkdir()
        (club / "bot.py").write_text(THINKER.format(think_ms=think_ms))
        (club / "good.py").write_text((FOLDER / "good.py").read_text())
        bots = [{"name": name, "command": "$PYTHON -S bot.py"} for name in "ab"]
        ladder = write_ladder(club, bots, matches=matches, workers=2)
        ratios = []
        for _ in range(rounds):  # the two take turns, so that a machine that drifts moves both
            local = decisions_a_second(ladder)
            remote = decisions_a_second(ladder, "--scheduler", cluster.address)
            ratios.append(remote / local)
            print(f"{remote:.0f} / {local:.0f} decisions a second", flush=True)
    print(f"the cluster / local workers: {statistics.median(ratios):.2f} (mark: at least 0.9)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
