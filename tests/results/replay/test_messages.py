"""The rebuilt lines, against what real processes wrote down."""

import json
import subprocess
import sys
from collections import defaultdict
from itertools import dropwhile
from pathlib import Path

import pytest

from support.bots import own
from support.command import COMMAND, twentynine, write_ladder
from twentynine.protocol.wire import encode_line
from twentynine.results.replay.messages import Traffic
from twentynine.results.store.reader import Store

RECORDER = """
import json, os, sys, time
from good import IS_PROBED, answer, say

name, every = sys.argv[1], int(sys.argv[2])
kind = "asked" if IS_PROBED else "heard"
data = os.environ["TWENTYNINE_DATA"]
with open(f"{data}/{name}.{time.time_ns()}.{kind}", "wb", buffering=0) as heard:
    for line in sys.stdin.buffer:
        heard.write(line)
        message = json.loads(line)
        if message["type"] == "hello":
            if os.path.exists("broken"):
                sys.exit(1)
            say(id=1)
        elif "id" in message and every and message["seed"] % every == 0:
            if "break" in sys.argv:
                open("broken", "w").close()
            say(id=message["id"], action="nonsense") if message["seed"] % 2 else sys.exit(3)
        elif "id" in message:
            time.sleep(0.002 * (message["seed"] % 8 == 0))
            answer(message)
"""


def recorded_run(folder, every, *more, command=("run",), **settings):
    def recorder(name, *args, **own_settings):
        command = ["$PYTHON", "-S", "bot.py", name, *map(str, args)]
        return own(folder, name, RECORDER, command=command, **own_settings)

    bots = [
        recorder("ann", every, *more, options={"z": "ঊনত্রিশ", "a": [1.5, None]}),
        recorder("bob", 0, limits={"deal_time": "15s"}),
    ]
    rules = {"preset": "advanced", "max_deals": 4}
    config, out = write_ladder(folder, bots, rules=rules, workers=1, **settings), folder / "run"
    twentynine(*command, config, "--out", out)
    return out


def heard(folder):
    """All that each bot's processes read in each seat, without the greetings before the run."""
    streams = defaultdict(bytes)
    for name in ("ann", "bob"):
        lives = map(Path.read_bytes, sorted(folder.glob(f"run/bot-data/{name}/*.heard")))
        for data in dropwhile(lambda data: data.count(b"\n") == 1, lives):
            streams[name, json.loads(data.splitlines()[0])["seat"]] += data
    return dict(streams)


def rebuilt(run):
    streams = defaultdict(bytes)
    with Store.open(run) as store:
        for summary in (match for pair in store.pairs() for match in pair.tables):
            for seat in range(4):
                traffic = Traffic(store, summary.match, seat)
                lines = [encode_line(sent.message) for sent in traffic.messages()]
                key = traffic.bot.name, seat
                still_running = b"match_end" in streams[key][-100:]
                streams[key] += b"".join(lines[still_running:])
    return {key: stream for key, stream in streams.items() if stream}


def faults_of(run):
    with Store.open(run) as store:
        return [(summary, fault) for summary in store.summaries() for fault in summary.faults]


@pytest.mark.slow
@pytest.mark.parametrize("on_fault, every", [("substitute", 13), ("forfeit", 45)])
def test_the_lines_are_the_bytes_that_each_process_read(tmp_path, on_fault, every):
    run = recorded_run(tmp_path, every, on_fault=on_fault, matches=8)
    faults = faults_of(run)
    assert {fault.kind for _, fault in faults} == {"crash", "illegal"}
    assert any(summary.end == "forfeit" for summary, _ in faults)
    assert any(max(summary.first_ids) > 2 for summary, _ in faults)
    assert b'"deal_ms":14' in heard(tmp_path)["bob", 1]
    assert rebuilt(run) == heard(tmp_path)


@pytest.mark.slow
def test_the_lines_of_a_shadow_table_are_the_bytes_that_its_processes_read(tmp_path):
    gate = ["gate", "ann", "bob", "--scoring", "duplicate", "--max-pairs", 8]
    gate += ["--max-faults", "none"]
    run = recorded_run(tmp_path, 45, command=[*gate, "--on-inconclusive", "pass", "--config"])
    with Store.open(run) as store:
        ends = {tuple(table.end == "forfeit" for table in pair.tables) for pair in store.pairs()}
    assert {(True, False), (False, True)} <= ends
    assert rebuilt(run) == heard(tmp_path)


@pytest.mark.slow
def test_a_bot_that_wont_start_again_was_sent_hello_alone(tmp_path):
    run = recorded_run(tmp_path, 13, "break", on_fault="substitute", matches=4)
    assert sum(fault.when == "hello" for _, fault in faults_of(run)) >= 3
    assert rebuilt(run) == heard(tmp_path)


def test_the_command_in_a_fault_report_makes_the_bot_fail_again(tmp_path):
    run = recorded_run(tmp_path, 10, matches=2)
    report = twentynine("matches", run, "--fault", "crash", "--reports", "--limit", 1).stdout
    words = report.splitlines()[-1].split()
    lines = subprocess.run([COMMAND, *words[1:]], capture_output=True, check=True).stdout
    assert lines in [path.read_bytes() for path in run.glob("bot-data/ann/*.heard")]

    bot = [sys.executable, "bot.py", "again", "10"]
    env = own(tmp_path, "ann", RECORDER)["env"] | {"TWENTYNINE_DATA": str(tmp_path)}
    again = subprocess.run(bot, input=lines, cwd=tmp_path / "ann", env=env, capture_output=True)
    assert again.returncode == 3
    assert len(again.stdout.splitlines()) == lines.count(b'"id":') - 1
