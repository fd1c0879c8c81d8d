"""A bot that computes off its turn is paused, and gains nothing by its opponent's timeouts."""

import pytest

from support.bots import own
from support.command import standings, twentynine, write_ladder
from support.sandbox import needs_bubblewrap

pytestmark = pytest.mark.slow

BOT = """
import json, os, sys, threading, time

def spin(seconds=999):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass

{at_start}
for line in sys.stdin:
    if "id" in (message := json.loads(line)):
        {on_turn}
        action = message.get("legal", [""])[{pick}]
        print(json.dumps(dict(id=message["id"], action=action)), flush=True)
"""
IN_A_THREAD = "threading.Thread(target=spin, daemon=True).start()"
# To depend on no machine's speed, the victim misses its time if the burner's file grows meanwhile.
AT_THE_TABLE = """
PID, trail = os.getpid(), open(f"{os.environ['TRAIL']}{os.getsid(0)}", "ab", buffering=0)

def scribble():
    while os.path.exists(f"/proc/{PID}"):
        spin(0.002)
        trail.write(b".")
"""
STARVED = (
    "time.sleep(0.03); "  # a pause takes effect only once the burner's main thread gets a core
    "size = trail.seek(0, 2); time.sleep(0.03); "
    "'legal' in message and trail.seek(0, 2) > size and time.sleep(99)"
)


def bot(folder, name, at_start="", on_turn="pass", pick=-1):
    code = BOT.format(at_start=at_start, on_turn=on_turn, pick=pick)
    return own(folder, name, code, env={"TRAIL": str(folder / "trail")})


def paused_in(said):
    return [line.split()[1] for line in said.splitlines() if "isn't its turn" in line]


@pytest.mark.parametrize(
    ("habit", "sandbox", "named"),
    [
        (IN_A_THREAD, False, ["burner"]),
        ("os.fork() or spin()", False, ["burner"]),
        pytest.param(IN_A_THREAD, True, [], marks=needs_bubblewrap),
    ],
)
def test_a_burner_is_named_and_a_bot_that_thinks_on_its_turn_is_not(
    tmp_path, habit, sandbox, named
):
    bots = [
        bot(tmp_path, "burner", habit, "spin(0.01)"),
        bot(tmp_path, "thinker", "", "spin(0.01)"),
    ]
    ladder = write_ladder(
        tmp_path, bots, rules={"max_deals": 1}, matches=6, workers=1, sandbox=sandbox
    )
    assert paused_in(twentynine("run", ladder).stderr) == named


@pytest.mark.parametrize(
    ("habit", "settings"),
    [
        ("threading.Thread(target=scribble, daemon=True).start()", {}),
        ("os.fork() or scribble()", {"on_fault": "abort", "workers": 2}),
        ("os.fork() or (os.setsid(), scribble())", {"on_fault": "substitute", "restart": "match"}),
        ("os.fork() or (os.setpgrp(), os.fork() and os._exit(0), scribble())", {}),
    ],
)
def test_no_timeout_that_a_burner_caused_is_stored(tmp_path, habit, settings):
    burner = bot(tmp_path, "burner", AT_THE_TABLE + habit)
    bots = [burner, bot(tmp_path, "victim", AT_THE_TABLE, STARVED, 0)]
    terms = {"rules": {"max_deals": 1}, "matches": 4, "workers": 1, "limits": {"move_time": "2s"}}
    ladder = write_ladder(tmp_path, bots, **terms | settings)
    assert paused_in(twentynine("run", ladder).stderr) == ["burner"]
    victim = standings(ladder)["victim"]
    assert (victim["matches"], victim["faults"]) == (4, 0)


def test_a_burner_that_takes_nearly_all_of_a_match_on_its_turns_is_seen_too(tmp_path):
    bots = [bot(tmp_path, "burner", IN_A_THREAD, "spin(0.03)"), "greedy"]
    ladder = write_ladder(tmp_path, bots, rules={"max_deals": 1}, matches=4, workers=1)
    assert paused_in(twentynine("run", ladder).stderr) == ["burner"]


def test_a_bots_own_timeouts_stand_and_its_opponent_is_not_paused(tmp_path):
    hangs = bot(tmp_path, "hangs", "", "'legal' in message and spin()")
    hangs["limits"] = {"move_time": "100ms"}
    ladder = write_ladder(tmp_path, [hangs, bot(tmp_path, "thinker", "", "spin(0.1)")], workers=1)
    assert paused_in(twentynine("run", ladder).stderr) == []
    assert standings(ladder)["hangs"]["faults"] == 2
