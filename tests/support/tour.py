"""A short use of every dependency, for CI to run at the oldest and newest versions.

`pins` prints the lowest versions that we allow, and `play` uses whichever are installed.
"""

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

# It leaves the quick path in each way: by being late, with `info`, and after chatter.
BOT = """
import json, sys, time
for line in sys.stdin:
    if "id" in (message := json.loads(line)):
        reply = {"id": message["id"], "action": message.get("legal", [""])[0]}
        time.sleep(0.06 * (message["id"] == 2))
        if message["id"] == 3:
            print("thinking")
            reply["info"] = {"depth": 1}
        print(json.dumps(reply), flush=True)
"""
LADDER = """
rules: {max_deals: 2}
matches: 2
workers: 1
limits: {move_time: 20s, memory: 1GB}
bots:
  - {name: রহিম, dir: mine, command: $PYTHON -S bot.py, watch: ["**/*.py"]}
  - {name: broken, dir: mine, command: $PYTHON -S broken.py}
  - builtin: greedy
"""


def pins():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    for requirement in project["dependencies"]:
        name, lowest = requirement.split(">=")
        print(f"{name}=={lowest}")


def command(*words, status=0):
    program = Path(sys.executable).with_name("twentynine")
    done = subprocess.run([program, *words], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def play():
    from twentynine.protocol.launch import Launch
    from twentynine.protocol.sandbox.system import house_cache
    from twentynine.results import open_run
    from twentynine.tournaments import run_gate, run_match

    Path("mine").mkdir()
    Path("mine/bot.py").write_text(BOT)
    Path("mine/broken.py").write_text('input(); print(\'{"id":1}\\n{"id":\', flush=True); input()')
    Path("ladder.yaml").write_text(LADDER, "utf-8")
    assert "রহিম" in command("run", "ladder.yaml")
    faulty = {row.name for row in open_run("ladder.yaml").standings() if row.faults}
    assert faulty == {"broken"}, faulty
    Path("records.jsonl").write_text(command("export", "ladder.yaml"), "utf-8")
    command("verify", "records.jsonl")
    Path("records.jsonl").write_text("{")
    command("verify", "records.jsonl", status=2)
    command("replay", "ladder.yaml", "1")
    command("report", "ladder.yaml", "--out", "report.html")

    short = {"rules": {"max_deals": 2}, "move_time": "20s", "workers": 1}
    run = run_match(lambda turn: turn.legal[0], "random", matches=2, **short)
    assert [match.faults for match in run.records()] == [[], []]
    assert all("random" in run.table(format) for format in ("table", "markdown", "html", "csv"))
    assert run_gate("greedy", "random", max_pairs=2, **short).pairs == 2
    assert Path(house_cache(Launch("", (), build="true"))).is_relative_to(Path.cwd())
    print(f"A ladder, a gate, a function and a report work on Python {sys.version.split()[0]}.")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = folder
        {"pins": pins, "play": play}[sys.argv[1]]()
