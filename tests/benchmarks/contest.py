"""What a big field costs, as ratios that are measured in the same run.

    python tests/benchmarks/contest.py [PART ...] [--scale 1]

It needs Linux, a C compiler, bubblewrap and a quiet machine.
"""

import ctypes
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from speed import COMMAND, read_arguments, scaled, set_up, show

SOURCE = Path(__file__).resolve().with_name("instant.c")
SMALL, BIG = 72, 725
ROUNDS = 3
PR_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    silent_seconds: float
    """Until it first printed to stderr."""
    peak_bytes: int
    """Of its largest process."""
    output: bytes


def cpu_seconds_of_descendants():
    """Bubblewrap doesn't wait for what is inside, so those come to us as orphans."""
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cost(*words):
    with tempfile.TemporaryFile() as output:
        began, before = time.perf_counter(), cpu_seconds_of_descendants()
        argv = [COMMAND, *map(str, words)]
        with subprocess.Popen(argv, stdout=output, stderr=subprocess.PIPE) as process:
            said = bytearray(process.stderr.read(1))
            silent = time.perf_counter() - began
            reader = threading.Thread(target=lambda: said.extend(process.stderr.read()))
            reader.start()
            ended = None
            while ended != process.pid:
                ended, status, usage = os.wait4(-1, 0)
            reader.join()
        seconds = time.perf_counter() - began
        if status:
            sys.exit(said.decode())
        output.seek(0)
        cpu = cpu_seconds_of_descendants() - before
        return Cost(seconds, cpu, silent, usage.ru_maxrss * 1024, output.read())


def contest(entrants, *settings, sandbox=False, from_source=False):
    """The config of a new contest among instant bots, each a submission in its own folder."""
    folder = Path(tempfile.mkdtemp(dir="."))
    for number in range(scaled(entrants, least=2)):
        entry = folder / "entries" / f"bot{number:03}"
        entry.mkdir(parents=True)
        shutil.copy(SOURCE if from_source else "instant", entry)
        build = "build: cc -O2 -o instant instant.c\n" * from_source
        (entry / "bot.yaml").write_text(f"{build}command: ./instant\n")
    lines = ["seed: 29", "matches: 2", "bots: [{each: entries/*/bot.yaml}]", *settings]
    lines.append(f"sandbox: {sandbox}")
    (folder / "contest.yaml").write_text("\n".join(lines))
    return folder / "contest.yaml"


def show_ratio(what, mark, one, other):
    detail = f"{one.seconds:.1f} / {other.seconds:.1f} s"
    cpu = one.cpu_seconds / other.cpu_seconds
    show(what, f"{one.seconds / other.seconds:.2f}", mark, f"{detail}; in CPU time {cpu:.2f}")


def show_start_and_memory(what, run):
    show(f"{what}: seconds to the first line", f"{run.silent_seconds:.1f}", "under 2", "")
    show(f"{what}: MB", f"{run.peak_bytes / 1e6:.0f}", "under 500", "")


def median(costs):
    return sorted(costs)[len(costs) // 2]


def scale(sandbox=False):
    """Matches are short, so that whatever grows with the field stands out."""
    terms = ("opponents: 4", "rules: {match_points: 1}")
    configs = [contest(entrants, *terms, sandbox=sandbox) for entrants in (BIG, SMALL)]
    big, small = (cost("run", config) for config in configs)
    what = "run in the sandbox" if sandbox else "run"
    show_ratio(f"{what}, {BIG} entrants / {SMALL}", "at most 11", big, small)
    show_start_and_memory(f"{what}, {BIG}", big)
    for command in () if sandbox else ("standings", "report"):
        rounds = range(scaled(ROUNDS))
        big, small = (median([cost(command, each) for _ in rounds]) for each in configs)
        show_ratio(f"{command}, {BIG} entrants / {SMALL}", "at most 11", big, small)


def sandboxed_scale():
    scale(sandbox=True)


def round_robin():
    run = cost("run", contest(BIG), "--max-time", "60s")
    show_start_and_memory(f"a round robin of {BIG}", run)


def sandbox():
    configs = [contest(24, "opponents: 20", sandbox=is_on) for is_on in (True, False)]
    inside, outside = (cost("run", config) for config in configs)
    show_ratio("two matches a pairing, in the sandbox / outside", "at most 2.5", inside, outside)


def again():
    stages = "{opponents: 8, advance: 12}, {advance: 4}, {format: knockout, matches: 20}"
    config = contest(SMALL, f"stages: [{stages}]", sandbox=True, from_source=True)
    first = cost("run", config)
    built = {path: path.stat().st_mtime_ns for path in Path("cache").rglob("instant")}
    second = cost("run", config)
    assert second.output == first.output
    assert len(built) == scaled(SMALL, least=2)
    assert built == {path: path.stat().st_mtime_ns for path in Path("cache").rglob("instant")}
    show_ratio("a finished contest, run again / at first", "under 0.1", second, first)


PARTS = (again, sandbox, scale, sandboxed_scale, round_robin)

if __name__ == "__main__":
    chosen = read_arguments(__doc__, PARTS)
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    print(set_up())
    show("what", "figure", "mark", "")
    for part in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            os.environ["XDG_CACHE_HOME"] = os.path.abspath("cache")
            subprocess.run(["cc", "-O2", "-o", "instant", SOURCE], check=True)
            part()
