"""The runner's speed, as ratios to baselines that are measured in the same run.

    python tests/benchmarks/speed.py [PART ...] [--scale 1]

It needs Linux, a C compiler, two cores and a quiet machine.
"""

import argparse
import os
import platform
import select
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.big_store import fill
from support.released import LATEST, install_released
from twentynine.bots.house import house_launch
from twentynine.game.rules import Rules
from twentynine.protocol.messages import Hello
from twentynine.protocol.native import core
from twentynine.protocol.wire import encode_line
from twentynine.results.store.reader import Store

COMMAND = str(Path(sys.executable).with_name("twentynine"))
CORES = sorted(os.sched_getaffinity(0))[-2:]
ROUNDS = 3
SCALE = 1
"""Set by --scale, which multiplies every size and every number of rounds."""
REQUEST = (
    b'{"type":"act","id":1234,"phase":"play","legal":["9C","TC","KC"],"seed":193488809,"view":"'
).ljust(647, b"x") + b'"}\n'


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def scaled(size, least=1):
    return max(least, round(size * SCALE))


@contextmanager
def pinned(cores):
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def cost(*argv, stdin=b""):
    """The peak is that of the largest process, read from a wrapper that is smaller than any."""
    with tempfile.NamedTemporaryFile() as peak:
        began = time.perf_counter()
        subprocess.run(["./peak", peak.name, *map(str, argv)], input=stdin, check=True)
        return Cost(time.perf_counter() - began, int(peak.read()) * 1024)


def bare_loop():
    """Round trips a second between Python and the instant bot, with nothing else done."""
    trips = scaled(300_000)
    with pinned(CORES[-1:]):
        bot = subprocess.Popen(["./instant"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        stdin, stdout = bot.stdin.fileno(), bot.stdout.fileno()
        poller = select.poll()
        poller.register(stdout, select.POLLIN)
        write, poll, read = os.write, poller.poll, os.read
        began = time.perf_counter()
        for _ in range(trips):
            write(stdin, REQUEST)
            poll(1000)
            read(stdout, 400)
        seconds = time.perf_counter() - began
    bot.communicate()
    return trips / seconds


def run(bot, matches, workers=1, command=COMMAND):
    """The whole command, confined to as many cores as it has workers. Returns its folder too."""
    folder = Path(tempfile.mkdtemp(dir="."))
    Path("ladder.yaml").write_text(f"bots: [{{name: a, {bot}}}, {{name: b, {bot}}}]\nseed: 29\n")
    with pinned(CORES[-workers:]):
        flags = ("--out", folder, "--matches", scaled(matches), "--workers", workers)
        return cost(command, "run", "ladder.yaml", *flags), folder


def run_functions(matches):
    """As `run` does for greedy on one worker, but from a script, with greedy as a function."""
    folder, matches = Path(tempfile.mkdtemp(dir=".")), scaled(matches)
    script = f"""if True:
        from twentynine.bots import house_bot
        from twentynine.tournaments import run_ladder
        bots = [{{"name": name, "function": house_bot("greedy")}} for name in "ab"]
        print(run_ladder({{"bots": bots}}, seed=29, matches={matches}, workers=1, out="{folder}"))
    """
    with pinned(CORES[-1:]):
        return cost(sys.executable, "-c", script), folder


def decisions_a_second(bot, matches, workers=1, command=COMMAND):
    return rate(*run(bot, matches, workers, command))


def rate(spent, folder):
    with Store.open(folder) as store:
        figures = store.bot_stats().values()
    assert not any(each.faults for each in figures)
    return sum(each.decisions for each in figures) / spent.seconds


INSTANT, GREEDY = "command: ./instant", "builtin: greedy"


def show(what, figure, mark, detail):
    print(f"{what:52}{figure:>9}   {mark:14}{detail}", flush=True)


def compare(what, mark, unit, measure, baseline, rounds=ROUNDS):
    """Each figure is held to the mean of the baselines before and after it, as machines drift."""
    pairs, before = [], baseline()
    for _ in range(scaled(rounds)):
        ours, after = measure(), baseline()
        pairs.append((ours, (before + after) / 2))
        before = after
    ratios = [ours / base for ours, base in pairs]
    ours, base = map(statistics.median, zip(*pairs, strict=True))
    detail = f"{ours:,.0f} / {base:,.0f} {unit}; {min(ratios):.2f} to {max(ratios):.2f}"
    show(what, f"{statistics.median(ratios):.2f}", mark, detail)


def decisions():
    ours = lambda: decisions_a_second(INSTANT, 2000)  # noqa: E731
    compare("one worker / the bare loop", "at least 0.5", "a second", ours, bare_loop)


def workers():
    two, one = (lambda n=n: decisions_a_second(INSTANT, 2000, n) for n in (2, 1))
    compare("two workers / one", "at least 1.8", "a second", two, one)


def kit():
    ours = lambda: decisions_a_second(GREEDY, 1000)  # noqa: E731
    compare("greedy against greedy / the bare loop", "at least 0.2", "a second", ours, bare_loop)


def function():
    ours, process = lambda: rate(*run_functions(2000)), lambda: decisions_a_second(GREEDY, 2000)
    compare("greedy as a function / as a process", "at least 1.5", "a second", ours, process)


def released():
    commands = COMMAND, install_released(LATEST, Path("../released").resolve()) / "twentynine"
    for name, bot, matches in ("the instant bot", INSTANT, 2000), ("greedy", GREEDY, 1000):
        ours, theirs = (partial(decisions_a_second, bot, matches, command=c) for c in commands)
        compare(f"{name} / under {LATEST}", "at least 0.9", "a second", ours, theirs)


def start():
    def ms(*argv, stdin=b""):
        return lambda: 1000 * cost(*argv, stdin=stdin).seconds

    python, hello = sys.executable, encode_line(Hello(1, 1, 0, Rules(), {}))
    with pinned(CORES[-1:]):
        click, msgspec = ms(python, "-c", "import click"), ms(python, "-c", "import msgspec")
        compare("--help / import click", "under 2", "ms", ms(COMMAND, "--help"), click, 21)
        for bot in ("greedy", "random"):
            greeted = ms(*house_launch(bot).argv(), stdin=hello)
            compare(f"{bot}'s start / import msgspec", "under 2", "ms", greeted, msgspec, 21)


def size():
    for name, bot in ("the instant bot", INSTANT), ("greedy", GREEDY):
        _, folder = run(bot, 400, len(CORES))
        with Store.open(folder) as store:
            deals = sum(match.deals for match in store.summaries())
            each = store.path.stat().st_size / deals
        show(f"bytes a deal, {name}", f"{each:.0f}", "under 250", f"{deals:,} deals")


def standings():
    Path("big").mkdir()
    fill(Path("big"), matches=scaled(100_000), bots=scaled(50, least=2))
    costs = [cost(COMMAND, "standings", "big") for _ in range(scaled(ROUNDS))]
    seconds = statistics.median(each.seconds for each in costs)
    show("seconds for standings, 100,000 matches, 50 bots", f"{seconds:.2f}", "under 2", "")


def scale():
    (small, few), (large, many) = run(INSTANT, 400), run(INSTANT, 4000)
    exports = cost(COMMAND, "export", few), cost(COMMAND, "export", many)
    for name, (one, ten) in ("run", (small, large)), ("export", exports):
        what = f"{name}, 4,000 matches / 400"
        detail = f"{ten.seconds:.1f} / {one.seconds:.1f} s"
        show(f"{what}: time", f"{ten.seconds / one.seconds:.2f}", "at most 11", detail)
        detail = f"{ten.peak_bytes >> 20} / {one.peak_bytes >> 20} MB"
        show(f"{what}: memory", f"{ten.peak_bytes / one.peak_bytes:.2f}", "at most 1.2", detail)


def set_up():
    python = f"Python {platform.python_version()} from {sys.base_prefix}"
    return f"{python}, {'with' if core else 'WITHOUT'} the C extension"


def read_arguments(description, parts):
    """The parts to measure, from the command line. Sets SCALE."""
    global SCALE
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(by_name))
    parser.add_argument("--scale", type=float, default=1, help="times the sizes and rounds")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(by_name):
        parser.error(f"no part {', '.join(unknown)}; choose from {', '.join(by_name)}")
    SCALE = arguments.scale
    if SCALE != 1:
        print(f"The sizes are {SCALE:g} × those named below, so the marks don't apply.")
    return [by_name[name] for name in arguments.parts or by_name]


PARTS = (decisions, workers, kit, function, released, start, size, standings, scale)

if __name__ == "__main__":
    chosen = read_arguments(__doc__, PARTS)
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)
    sources = Path(__file__).resolve().parent
    with tempfile.TemporaryDirectory() as scratch:
        os.mkdir(f"{scratch}/bots")
        os.chdir(f"{scratch}/bots")
        for program in ("instant", "peak"):
            subprocess.run(["cc", "-O2", "-o", program, sources / f"{program}.c"], check=True)
        print(set_up())
        show("what", "figure", "mark", "medians; range of the ratio")
        for part in chosen:
            part()
