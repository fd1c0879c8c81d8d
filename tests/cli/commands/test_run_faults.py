"""A ladder with broken bots in it."""

import os
import time
from contextlib import suppress

import psutil
import pytest

from support.bots import eventually, marked, own, tiny
from support.command import records, standings, start, twentynine, write_ladder

SHORT = {"max_deals": 2}


@pytest.mark.slow
def test_faults_are_reported_once_and_the_other_matches_go_on(tmp_path):
    bad = [tiny("hangs", limits={"move_time": "100ms"}), tiny("endless_line"), tiny("deep_json")]
    ladder = write_ladder(tmp_path, [*bad, tiny("floods_stderr"), "greedy"], rules=SHORT)
    run = start("run", ladder, env={**os.environ, "TEST_MARK": str(tmp_path)})
    most = 0
    while run.poll() is None:
        with suppress(psutil.Error):
            main = psutil.Process(run.pid)
            most = max(most, sum(p.memory_info().rss for p in [main, *main.children()]))
        time.sleep(0.05)
    _, errors = run.communicate()
    assert run.returncode == 0
    assert most < 200 * 2**20
    assert errors.count("endless_line, in seat") == 1
    assert "--lines" in errors
    rows = standings(ladder)
    assert (rows["greedy"]["matches"], rows["greedy"]["faults"]) == (8, 0)
    assert rows["floods_stderr"]["faults"] == 0
    assert sum(row["faults"] for row in rows.values()) == 18
    eventually(lambda: not marked(tmp_path))


@pytest.mark.slow
def test_bots_that_cannot_start_are_reported_together_or_left_out(tmp_path):
    broken = [
        tiny("crashes_at_start"),
        {"name": "absent", "command": "./nowhere"},
        {"name": "unbuilt", "command": "./a.out", "build": "echo syntax error; exit 1"},
        {"name": "slow", "command": "true", "build": "sleep 100", "limits": {"build_time": "50ms"}},
        {"name": "mute", "command": "sleep 100", "limits": {"startup_time": "50ms"}},
    ]
    ladder = write_ladder(tmp_path, ["greedy", "random", *broken])
    errors = twentynine("run", ladder, status=4).stderr
    for words in ("5 bots", "no model file", "./nowhere", "syntax error", "build_time", "startup_"):
        assert words in errors
    write_ladder(tmp_path, ["greedy", "random", *broken], on_start_failure="exclude")
    assert twentynine("run", ladder).stderr.count("is left out") == 5
    assert set(standings(ladder)) == {"greedy", "random"}


def test_abort_stops_the_run_at_the_first_fault(tmp_path):
    ladder = write_ladder(tmp_path, [tiny("illegal"), "greedy"], on_fault="abort")
    assert '"2H" is not a legal action' in twentynine("run", ladder, status=4).stderr
    assert records(ladder) == []


@pytest.mark.slow
def test_a_bot_that_stops_starting_forfeits_loudly_and_is_played_last(tmp_path):
    once = "import os, good\nos.mkdir('started')\ngood.play()"
    bots = [own(tmp_path, "a", once), tiny("good", name="b"), tiny("good", name="c")]
    ladder = write_ladder(tmp_path, bots, rules=SHORT, matches=12, on_fault="substitute")
    assert "a IS FAILING EVERY MATCH" in twentynine("run", ladder).stderr
    row = standings(ladder)["a"]
    assert (row["losses"], row["faults"]) == (24, 24)
    twentynine("verify", "-", input=twentynine("export", ladder).stdout)


@pytest.mark.slow
def test_chatter_goes_to_the_log_with_one_warning(tmp_path):
    talks = "import good\nfor r in good.requests(): print('hmm'); good.answer(r, info='x' * 3000)"
    ladder = write_ladder(tmp_path, [own(tmp_path, "talks", talks), "greedy"], matches=4)
    errors = twentynine("run", ladder, "--workers", 2).stderr
    assert errors.count("talks prints lines that aren't replies") == 1
    assert errors.count("talks sent an `info` of over 2 KB") == 1
    assert "[match 1 seat 1 stdout] hmm\n" in (tmp_path / "runs/ladder/logs/talks.log").read_text()
    assert standings(ladder)["talks"]["faults"] == 0


@pytest.mark.slow
def test_start_up_is_not_move_time_and_the_bank_runs_down_within_a_deal(tmp_path):
    code = """
import good, time
time.sleep(0.3)
for request in good.requests():
    time.sleep(0.002)
    good.answer(request, info=request["time"])
"""
    bots = [own(tmp_path, "slow", code, limits={"deal_time": "9s"}), "greedy"]
    ladder = write_ladder(tmp_path, bots, rules=SHORT)
    twentynine("run", ladder)
    for deal in [deal for record in records(ladder) for deal in record["deals"]]:
        spent = [0] * 4
        for turn, sent in deal["info"]:
            seat, left = deal["actions"][turn][0], sent["deal_ms"]
            assert sent["move_ms"] == left == (9_000_000 - spent[seat]) // 1000
            spent[seat] += deal["think_us"][turn]
        assert max(spent) >= 4000


@pytest.mark.slow
def test_a_worker_holds_eight_processes_and_seldom_starts_them(tmp_path):
    code = f"""
import fcntl, good, os
def take_a_place():
    for number in range(99):
        place = open("{tmp_path}/place" + str(number), "a")
        try:
            fcntl.flock(place, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return place
        except OSError:
            pass
place = take_a_place()
print(file=place, flush=True)
good.play()
"""
    bots = [own(tmp_path, name, code) for name in "abcd"]
    twentynine("run", write_ladder(tmp_path, bots, rules={"max_deals": 1}, matches=6, workers=1))
    places = list(tmp_path.glob("place*"))
    assert len(places) == 8
    # A greeting and two probes each, and two blocks for each pairing, as the first is short.
    assert sum(len(place.read_text()) for place in places) <= 4 * 3 + 2 * 6 * 8


def test_more_workers_than_cores_get_a_warning(tmp_path):
    ladder = write_ladder(tmp_path, ["random", "greedy"], workers=os.cpu_count() + 1)
    assert "may time out" in twentynine("run", ladder).stderr
