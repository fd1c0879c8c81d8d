"""However a run is stopped, nothing is lost, nobody is blamed and no process is left."""

import os
import resource
import signal
import time
from contextlib import suppress
from random import Random

import psutil
import pytest

from support.bots import eventually, marked, own, tiny
from support.command import standings, start, twentynine, untimed, write_ladder
from twentynine.protocol.errors import InputError
from twentynine.results.store.reader import Store

SHORT = {"max_deals": 3}
STUBBORN = """
import good, os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.system("sleep 1000 &")
good.play()
time.sleep(1000 * os.path.exists("../runs/ladder/go"))
"""


def stored(ladder):
    with suppress(InputError), Store.open(ladder.parent / "runs" / "ladder") as store:
        return sum(sum(pairing.counts) for pairing in store.pairings())
    return 0


@pytest.fixture
def running(tmp_path):
    """Starts a run, and returns it once it has stored a pair."""
    runs = []

    def begin(ladder, *flags):
        env = {**os.environ, "TEST_MARK": str(tmp_path)}
        runs.append(start("run", ladder, *flags, env=env, process_group=0))
        eventually(lambda: stored(ladder))
        (tmp_path / "runs/ladder/go").touch()
        return runs[-1]

    yield begin
    for run in runs:
        run.kill()
        run.communicate()
    eventually(lambda: not marked(tmp_path))


@pytest.fixture
def endless(tmp_path):
    bots = [own(tmp_path, "stubborn", STUBBORN), tiny("good")]
    return write_ladder(tmp_path, bots, matches=1_000_000, rules=SHORT, workers=2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_prints_the_standings_and_how_to_resume(running, endless, tmp_path, number):
    run = running(endless, "--fresh")
    os.killpg(run.pid, number)
    output, errors = run.communicate(timeout=60)
    assert run.returncode == 128 + number
    assert "stubborn" in output
    kept = f"Stopped after {2 * stored(endless):,} matches, all kept."
    assert errors.endswith(f"{kept} To resume: twentynine run {endless}\n")
    assert not any(row["faults"] for row in standings(endless).values())
    eventually(lambda: not marked(tmp_path), seconds=20)


def test_sigterm_to_every_process_at_once_books_no_fault(running, endless, tmp_path):
    run = running(endless)
    # The run comes first whatever its number, since a pause here must not leave it without bots.
    for process in sorted(marked(tmp_path), key=lambda each: each.pid != run.pid):
        with suppress(psutil.Error):
            process.terminate()
    assert run.wait(60) == 143
    assert not any(row["faults"] for row in standings(endless).values())


def test_kill_9_of_the_main_process_leaves_no_bot_even_one_that_hangs(running, tmp_path):
    code = STUBBORN.replace(
        "good.play()",
        "for r in good.requests():\n"
        "    time.sleep(1000 * os.path.exists('../runs/ladder/go')); good.answer(r)",
    )
    bots = [own(tmp_path, "stubborn", code), tiny("good")]
    run = running(write_ladder(tmp_path, bots, matches=100_000), "--move-time", "none")
    os.killpg(run.pid, signal.SIGKILL)
    assert eventually(lambda: not marked(tmp_path), seconds=20)


@pytest.mark.slow
def test_a_dead_worker_is_replaced_and_its_pair_replayed(running, tmp_path):
    # A process that has played a match waits in its next, so the run can't end before the kill.
    code = f"""if True:
        import good, os, time
        has_played = False
        for message in good.messages():
            has_played |= message["type"] == "match_end"
            if "id" in message:
                while has_played and not os.path.exists("{tmp_path}/killed"):
                    time.sleep(0.02)
                good.answer(message)
    """
    bots = [tiny("leaves_grandchildren"), own(tmp_path, "waits", code)]
    ladder = write_ladder(tmp_path, bots, matches=300, rules=SHORT, workers=2)
    run = running(ladder)
    psutil.Process(run.pid).children()[0].kill()
    (tmp_path / "killed").touch()
    assert "another takes over" in run.communicate(timeout=200)[1]
    assert run.returncode == 0
    twentynine("run", ladder, "--out", tmp_path / "unbroken")
    assert untimed(ladder) == untimed(tmp_path / "unbroken")


def test_a_bot_that_keeps_killing_its_worker_stops_the_run_with_a_reason(tmp_path):
    code = "import good, os\nfor _ in good.requests(): os.kill(os.getppid(), 9)"
    ladder = write_ladder(tmp_path, [own(tmp_path, "killer", code), "random"])
    assert "3 workers died while playing pair 1" in twentynine("run", ladder, status=4).stderr


@pytest.mark.slow
def test_a_second_run_is_refused_while_standings_work(running, endless):
    run = running(endless)
    assert f"another run (process {run.pid})" in twentynine("run", endless, status=2).stderr
    assert standings(endless)["good"]["matches"] >= 2


@pytest.mark.parametrize("whole_machine", [False, True])
@pytest.mark.slow
def test_a_pause_longer_than_the_move_time_is_charged_to_nobody(running, tmp_path, whole_machine):
    code = "import good, time\nfor r in good.requests(): time.sleep(0.005); good.answer(r)"
    bots = [own(tmp_path, name, code) for name in "ab"]
    ladder = write_ladder(tmp_path, bots, matches=1000, rules={"max_deals": 1}, workers=1)
    run = running(ladder, "--move-time", "1s")
    frozen = marked(tmp_path) if whole_machine else [psutil.Process(run.pid)]
    for process in frozen:
        with suppress(psutil.NoSuchProcess):  # one that is probed soon ends
            process.send_signal(signal.SIGSTOP if whole_machine else signal.SIGTSTP)
    eventually(lambda: psutil.Process(run.pid).status() == psutil.STATUS_STOPPED)
    time.sleep(1.5)
    before = stored(ladder)
    for process in frozen:
        with suppress(psutil.NoSuchProcess):
            process.resume()
    eventually(lambda: stored(ladder) > before + 2)
    run.terminate()
    run.wait()
    with Store.open(tmp_path / "runs/ladder") as store:
        for figures in store.bot_stats().values():
            assert figures.faults == {}
            assert figures.think_max_us < 1_000_000


@pytest.mark.slow
def test_a_worker_that_hears_of_ctrl_z_and_fg_at_once_plays_on(running, endless):
    main = psutil.Process(running(endless, "--workers", 1).pid)
    [worker] = main.children()
    worker.suspend()  # as if a busy machine gave it no turn between the two
    eventually(lambda: worker.status() == psutil.STATUS_STOPPED)
    main.send_signal(signal.SIGTSTP)
    eventually(lambda: main.status() == psutil.STATUS_STOPPED)
    main.resume()
    time.sleep(0.5)
    before = stored(endless)
    worker.resume()
    eventually(lambda: stored(endless) > before + 1)


@pytest.mark.slow
def test_max_time_stops_cleanly(endless):
    assert "Stopped by --max-time" in twentynine("run", endless, "--max-time", "1s").stderr
    assert not any(row["faults"] for row in standings(endless).values())


@pytest.mark.slow
def test_a_full_disk_is_a_clear_error_and_the_store_stays_whole(tmp_path):
    ladder = write_ladder(tmp_path, ["greedy", "random"], matches=20)
    twentynine("run", ladder)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    done = twentynine("run", ladder, "--matches", 100_000, status=4, preexec_fn=small_disk)
    assert "If the disk is full" in done.stderr
    assert f"To resume: twentynine run {ladder} --matches 100000\n" in done.stderr
    kept = stored(ladder)
    twentynine("verify", "-", input=twentynine("export", ladder).stdout)
    twentynine("run", ladder, "--matches", 2 * kept + 10)
    assert stored(ladder) == kept + 5 >= 15


@pytest.mark.slow
def test_twenty_kills_at_random_moments_lose_and_double_nothing(tmp_path):
    # Until the last run it dawdles, so that no machine is quick enough to finish between kills.
    code = """if True:
        import good, os, time
        for request in good.requests():
            time.sleep(0.002 * ("TEST_MARK" in os.environ))
            good.answer(request)
    """
    bots = ["greedy", "random", own(tmp_path, "slow", code)]
    ladder = write_ladder(tmp_path, bots, matches=300, rules=SHORT, workers=2)
    random = Random(29)
    for _ in range(20):
        before = stored(ladder)
        run = start("run", ladder, env={**os.environ, "TEST_MARK": str(tmp_path)})
        if random.random() < 0.6:  # during play; the rest land in start-up, planning or play
            eventually(lambda: stored(ladder) > before)  # noqa: B023
        time.sleep(random.uniform(0, 0.4))
        run.send_signal(random.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
        run.communicate()
        assert run.returncode != 0
        assert stored(ladder) >= before
    assert 0 < stored(ladder) < 450
    twentynine("run", ladder)
    twentynine("run", ladder, "--out", tmp_path / "unbroken")
    assert untimed(ladder) == untimed(tmp_path / "unbroken")
    assert standings(ladder)["slow"]["wins"] == standings(tmp_path / "unbroken")["slow"]["wins"]
    eventually(lambda: not marked(tmp_path))
