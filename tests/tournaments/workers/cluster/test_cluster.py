"""The real command on a real Dask cluster, on loopback."""

import asyncio
import json
import logging
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.bots import FOLDER, eventually, is_alive
from support.cluster import Cluster
from support.command import records, standings, start, twentynine, untimed, write_ladder
from support.library import QUICK, first_legal, plays
from support.manual import ROOT
from support.repos import write
from support.sandbox import needs_bubblewrap
from support.stale import RUINED, Workshop
from support.submissions import STAMPED, contest, submit
from twentynine.protocol.errors import InputError
from twentynine.tournaments import run_comparison, run_gate, run_ladder, run_match
from twentynine.tournaments.run.events import Workload
from twentynine.tournaments.workers import cluster as package

pytest.importorskip("distributed", reason="needs the extra [cluster]")
dask = pytest.importorskip("dask")

SHORT = {"preset": "standard", "max_deals": 2}
# It says where it plays, and waits in each deal for as long as the test keeps the file `HOLD`.
BOT = """
import os, sys, time
from good import IS_PROBED, answer, messages, play
if IS_PROBED:
    sys.exit(play())
machine = os.environ.get("MACHINE")
place = os.getcwd().replace("/", "|")
print("started on", machine, os.getpid(), "in", place, file=sys.stderr, flush=True)
print("debugging")
for message in messages():
    if "id" in message:
        hold = os.environ.get("HOLD", "")
        while os.path.exists(hold):
            open(f"{hold}-{machine}", "w").close()
            time.sleep(0.02)
        answer(message)
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_workers("a", "b")
        yield cluster


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path / "cluster") as cluster:
        yield cluster


def ladder(tmp_path, code=BOT, bot=None, rival="random", **settings):
    folder = tmp_path / "club/mine"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bot.py").write_text(code)
    shutil.copy(FOLDER / "good.py", folder)
    mine = {"name": "mine", "command": "$PYTHON -S bot.py", "dir": "mine"}
    mine |= {"env": {"HOLD": str(tmp_path / "hold")}, **(bot or {})}
    mine["watch"] = [*mine.get("watch", ()), f"!{tmp_path}/hold", f"!{tmp_path}/lucky"]
    settings = {"rules": SHORT, "matches": 12, "limits": {"move_time": "2m"}} | settings
    return write_ladder(tmp_path / "club", [mine, rival], **settings)


def barred(path):
    """A path as `BOT` prints it, since a log would show the author's path for the copy's."""
    return str(path).replace("/", "|")


def log_of(config):
    return (config.parent / "runs/ladder/logs/mine.log").read_text()


def local_records(config):
    twentynine("run", config, "--out", config.parent / "local", "--workers", 1)
    return untimed(config.parent / "local")


@contextmanager
def running(config, cluster, *flags):
    """The run, with `said` for its stderr so far."""
    stderr = config.parent.parent / "stderr"
    with stderr.open("w") as file:
        run = start("run", config, "--scheduler", cluster.address, *flags, stderr=file)
    run.said = stderr.read_text
    try:
        yield run
    finally:
        run.kill()
        run.communicate()
    assert "Traceback" not in run.said()


def held_on(tmp_path, *machines):
    eventually(lambda: all((tmp_path / f"hold-{machine}").exists() for machine in machines))


@pytest.mark.slow
def test_a_warning_comes_while_its_pair_is_still_held_up(tmp_path, shared):
    config = ladder(tmp_path, limits={"move_time": "none"})
    (tmp_path / "hold").touch()
    with running(config, shared) as run:
        eventually(lambda: "mine has taken 10 seconds" in run.said())


@pytest.mark.slow
def test_a_dry_run_names_no_log(tmp_path, shared):
    said = twentynine("run", ladder(tmp_path), "--dry-run", "--scheduler", shared.address).stderr
    assert "they are ignored" in said and ".log" not in said


@pytest.mark.slow
def test_the_records_equal_a_local_runs_and_logs_come_back(tmp_path, shared):
    config = ladder(tmp_path, bot={"build": "echo building"})
    (tmp_path / "hold").touch()
    with running(config, shared) as run:
        held_on(tmp_path, "a", "b")
        (tmp_path / "hold").unlink()
        assert run.wait() == 0, run.said()
    log = log_of(config)
    assert f"they go to {config.parent}/runs/ladder/logs/mine.log" in run.said()
    assert log.count("[build] building") == 2
    # Each machine greets it once, and then keeps one process for each seat through six pairs.
    starts = re.findall(r"started on (\w) \d+ in (.*)", log)
    assert sorted(machine for machine, _ in starts) == ["a"] * 5 + ["b"] * 5
    assert all(place.startswith(barred(shared.folder / machine)) for machine, place in starts)
    eventually(lambda: not shared.descendants())
    assert untimed(config) == local_records(config)


@pytest.mark.slow
def test_a_function_plays_on_a_cluster_from_inside_an_event_loop(shared):
    async def as_in_a_notebook():
        return run_match(first_legal, "random", scheduler=shared.address, **QUICK)

    level = logging.getLogger("asyncio").level
    assert plays(asyncio.run(as_in_a_notebook())) == plays(
        run_match(first_legal, "random", **QUICK)
    )
    assert logging.getLogger("asyncio").level == level


@pytest.mark.slow
def test_a_duplicate_gate_has_the_same_llr_as_here(shared):
    keywords = {"scoring": "duplicate", "max_pairs": 6, "seed": 1, "rules": SHORT}
    there = run_gate(first_legal, "greedy", scheduler=shared.address, move_time="2m", **keywords)
    here = run_gate(first_legal, "greedy", move_time="2m", **keywords)
    assert (there.pairs, there.llr, plays(there)) == (6, here.llr, plays(here))


@pytest.mark.slow
def test_both_bots_of_a_hybrid_are_shipped(tmp_path, shared):
    config = ladder(tmp_path)
    keywords = {"config": config, "pairs": 2}
    there = run_comparison("random", "mine", scheduler=shared.address, **keywords)
    log = (there.folder / "logs/mine.log").read_text()
    assert log.count("started on") > 16
    assert log.count(f" in {barred(shared.folder)}") == log.count("started on")
    assert plays(there) == plays(run_comparison("random", "mine", **keywords))


@pytest.mark.slow
def test_another_run_has_new_processes_and_no_new_build(tmp_path, shared):
    config = ladder(tmp_path, bot={"build": "echo building"}, matches=2)
    logs = []
    for _ in range(3):
        twentynine("run", config, "--fresh", "--scheduler", shared.address)
        logs.append(log_of(config))
    pids = re.findall(r"started on \w (\d+)", "".join(logs))
    assert len(set(pids)) == len(pids) >= 3 * 5
    assert "".join(logs).count("[build] building") <= 2


@pytest.mark.slow
def test_faults_come_back_with_their_evidence(tmp_path, shared):
    config = ladder(tmp_path, (FOLDER / "crashes_mid_deal.py").read_text(), matches=2)
    done = twentynine("run", config, "--scheduler", shared.address)
    assert standings(config)["mine"]["faults"] == 2
    assert "out of ideas" in done.stderr and "out of ideas" in log_of(config)


@pytest.mark.slow
def test_a_bot_that_does_not_build_is_reported(tmp_path, shared):
    config = ladder(tmp_path, bot={"build": "echo no compiler; exit 1"})
    done = twentynine("run", config, "--scheduler", shared.address, status=4)
    assert "mine: on " in done.stderr and "no compiler" in done.stderr


@pytest.mark.slow
def test_a_machine_on_which_a_bot_cannot_start_is_left_out(tmp_path, shared):
    lucky = tmp_path / "lucky"
    test = f"test -e {lucky} || echo $MACHINE >{lucky}; grep -q $MACHINE {lucky}"
    bot = {"command": ["sh", "-c", f"{test} && exec {sys.executable} -S bot.py"]}
    config = ladder(tmp_path, bot=bot)
    (tmp_path / "hold").touch()
    with running(config, shared) as run:
        eventually(lambda: "mine can't start there" in run.said())
        (tmp_path / "hold").unlink()
        assert run.wait() == 0, run.said()
    row = standings(config)["mine"]
    assert (row["matches"], row["faults"]) == (12, 0)


@pytest.mark.slow
def test_a_build_whose_process_dies_is_tried_again(tmp_path, shared):
    build = f"if mkdir {tmp_path}/died; then kill -9 $PPID; fi"
    config = ladder(tmp_path, bot={"build": build}, matches=2)
    twentynine("run", config, "--scheduler", shared.address)
    assert (tmp_path / "died").exists() and standings(config)["mine"]["matches"] == 2


@pytest.mark.slow
def test_a_machine_that_comes_back_with_an_empty_cache_is_sent_the_bot_again(tmp_path, cluster):
    config = ladder(tmp_path, matches=2)
    [first] = cluster.add_workers("a")
    (tmp_path / "hold").touch()
    with running(config, cluster) as run:
        held_on(tmp_path, "a")
        cluster.kill(first)
        eventually(lambda: "is gone" in run.said())
        shutil.rmtree(cluster.folder / "a")
        (tmp_path / "hold").unlink()
        cluster.add_workers("a")
        assert run.wait() == 0, run.said()
    row = standings(config)["mine"]
    assert (row["matches"], row["faults"]) == (2, 0)


@pytest.mark.slow
@needs_bubblewrap
def test_a_source_that_is_not_shipped_is_built_again_and_must_be_the_same(tmp_path, cluster):
    source, stale = tmp_path / "elsewhere/core.py", tmp_path / "stale.py"
    source.parent.mkdir()
    for file in source, stale:
        file.write_text(BOT)
    own_copy = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--bind", stale, source]
    cluster.add_workers("a")
    cluster.add_workers("b", under=own_copy)
    bot = {"build": f"cat {source} > made.py", "command": "$PYTHON -S made.py"}
    config = ladder(tmp_path, bot=bot, matches=4)
    assert "left out" not in twentynine("run", config, "--scheduler", cluster.address).stderr
    source.write_text(BOT.replace("started", "began"))
    (hold := tmp_path / "hold").touch()  # or a could play both pairs before b has joined
    with running(config, cluster, "--fresh") as run:
        eventually(lambda: f"{source}, which is missing or different there" in run.said())
        hold.unlink()
        assert run.wait() == 0, run.said()
    assert "began on a" in log_of(config) and "started" not in log_of(config)
    stale.write_text(source.read_text())
    hold.touch()
    with running(config, cluster, "--fresh") as run:
        held_on(tmp_path, "b")
        hold.unlink()
        assert run.wait() == 0, run.said()
    assert "left out" not in run.said()
    assert "began on b" in log_of(config) and "started" not in log_of(config)


@pytest.mark.slow
@needs_bubblewrap
def test_the_sandbox_holds_on_a_worker(tmp_path, shared):
    look = "import glob, sys; print('sees', len(glob.glob(PLACES)), file=sys.stderr)\n"
    look = f"PLACES = '{shared.folder}/*/twentynine/*/*/*'\n{look}"
    config = ladder(tmp_path, look + BOT, {"build": "touch made"}, sandbox=True, matches=2)
    twentynine("run", config, "--scheduler", shared.address)
    assert standings(config)["mine"]["faults"] == 0
    assert set(re.findall(r"sees (\d+)", log_of(config))) == {"1"}, "its own copy alone"
    assert "started on None" in log_of(config)


@pytest.mark.slow
@needs_bubblewrap
def test_no_idle_bot_is_kept_on_a_cluster(tmp_path, shared):
    config, events = ladder(tmp_path, sandbox=True, matches=2), []
    run_ladder(config, scheduler=shared.address, progress=events.append)
    assert {each.plan.idle_bytes for each in events if isinstance(each, Workload)} == {0}


@pytest.mark.slow
@needs_bubblewrap
def test_a_submission_is_built_once_from_clean_files(tmp_path, shared, own_cache):
    build = f"{STAMPED['build']} && test -e .env && ls {tmp_path}/tools/it"
    (submit(tmp_path, "ann", **STAMPED | {"build": build}) / ".env").touch()
    (tmp_path / "tools").mkdir()
    config = contest(tmp_path, sandbox={"mounts": ["tools"]})
    twentynine("run", config, "--scheduler", shared.address, status=4)
    (tmp_path / "tools/it").touch()
    twentynine("run", config, "--scheduler", shared.address)
    assert (standings(config)["ann"]["matches"], standings(config)["ann"]["faults"]) == (2, 0)
    for _ in range(2):
        again = twentynine("run", config, "--scheduler", shared.address).stderr
        assert "Nothing is left to play" in again
    log = (tmp_path / "runs/ladder/logs/ann.log").read_text()
    assert log.count(f"[build] {tmp_path}/tools/it") <= 2, "once on each machine"


@pytest.mark.slow
def test_a_submission_that_is_too_large_to_ship_stops_no_other(tmp_path, shared):
    with (submit(tmp_path, "huge") / "data").open("wb") as file:
        file.truncate(2**40)
    config = contest(tmp_path, ["greedy", "random"], sandbox=False)
    assert "holds over 4 GB" in twentynine("run", config, "--scheduler", shared.address).stdout


@pytest.mark.slow
def test_a_gate_ships_its_baseline(tmp_path, shared):
    config = ladder(tmp_path)
    git = ["git", "-C", config.parent, "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "first"]:
        subprocess.run([*git, *words], check=True)
    (config.parent / "mine/bot.py").write_text(BOT.replace("started", "began"))
    flags = ("--baseline-ref", "HEAD", "--max-pairs", 3, "--format", "json", "--out", "gate")
    flags += ("--config", config, "--scheduler", shared.address)
    done = twentynine("gate", "mine", *flags, cwd=tmp_path, status=None)
    assert json.loads(done.stdout)["pairs"] == 3, done.stderr
    logs = {path.name[:5]: path.read_text() for path in tmp_path.glob("gate/logs/*")}
    assert "began on" in logs["mine."] and "started on" in logs["mine_"]
    assert barred(shared.folder) in logs["mine_"]


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_coordinator_leaves_nothing_on_the_workers(tmp_path, shared, number):
    config = ladder(tmp_path)
    (tmp_path / "hold").touch()
    with running(config, shared) as run:
        held_on(tmp_path, "a", "b")
        bots = shared.descendants()
        run.send_signal(number)
        assert run.wait() == {signal.SIGINT: 130, signal.SIGKILL: -9}[number]
    eventually(lambda: not any(map(is_alive, bots)))
    assert records(config) == []


@pytest.mark.slow
def test_workers_may_come_late_fail_to_build_and_be_killed(tmp_path, cluster):
    config = ladder(tmp_path, bot={"build": 'echo building; test "$MACHINE" != broken'})
    (tmp_path / "hold").touch()
    with running(config, cluster) as run:
        eventually(lambda: "Waiting for a worker" in run.said())
        [first] = cluster.add_workers("first")
        held_on(tmp_path, "first")
        bots = cluster.descendants()
        cluster.add_workers("broken", threads=3)
        eventually(lambda: "mine doesn't build there" in run.said())
        cluster.add_workers("late", "late")
        held_on(tmp_path, "late")
        cluster.kill(first)
        eventually(lambda: "is gone" in run.said() and not any(map(is_alive, bots)))
        (tmp_path / "hold").unlink()
        assert run.wait() == 0, run.said()
    assert log_of(config).count("[build] building") == 3
    assert untimed(config) == local_records(config)


@pytest.mark.slow
def test_a_dead_process_on_a_worker_is_replaced(tmp_path, shared):
    config = ladder(tmp_path)
    (tmp_path / "hold").touch()
    with running(config, shared) as run:
        held_on(tmp_path, "a", "b")
        shared.descendants()[0].kill()
        eventually(lambda: "played again" in run.said())
        (tmp_path / "hold").unlink()
        assert run.wait() == 0, run.said()
    row = standings(config)["mine"]
    assert (row["matches"], row["faults"]) == (12, 0)


@pytest.mark.slow
def test_a_lost_scheduler_is_a_clear_error_and_the_run_resumes(tmp_path, cluster, shared):
    config = ladder(tmp_path, matches=4)
    cluster.add_workers("a")
    twentynine("run", config, "--matches", 2, "--scheduler", cluster.address)
    (tmp_path / "hold").touch()
    with running(config, cluster) as run:
        held_on(tmp_path, "a")
        bots = cluster.descendants()
        cluster.kill(cluster.scheduler)
        assert run.wait() == 4
    assert f"lost the Dask scheduler at {cluster.address}" in run.said()
    eventually(lambda: not any(map(is_alive, bots)))
    (tmp_path / "hold").unlink()
    assert "Played 2 matches" in twentynine("run", config, "--scheduler", shared.address).stderr
    assert untimed(config) == local_records(config)


@pytest.mark.slow
def test_ctrl_c_ends_the_wait_and_a_worker_with_other_code_is_refused(tmp_path, cluster):
    config = ladder(tmp_path)
    with running(config, cluster) as run:
        eventually(lambda: "Waiting for a worker" in run.said())
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    other = tmp_path / "other/twentynine"
    for part in ("bots", "game", "protocol", "results", "tournaments"):
        shutil.copytree(Path(package.__file__).parents[3] / part, other / part)
    with (other / "game/scoring.py").open("a") as file:
        file.write("# the same release, with a change\n")
    cluster.add_workers("a", env={"PYTHONPATH": str(other.parent)})
    done = twentynine("run", config, "--scheduler", cluster.address, status=4)
    assert len(set(re.findall(r"\(code (\w+)\)", done.stderr))) == 2
    assert "Install the same there" in done.stderr


@pytest.mark.slow
def test_tls_is_set_up_as_the_manual_says(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    script = re.search(r"```sh\n(tls=.*?)```", (ROOT / "docs/cluster.md").read_text(), re.S)[1]
    show = f"{sys.executable} -c 'import json, os; print(json.dumps(dict(os.environ)))'"
    home = os.environ | {"HOME": str(tmp_path)}
    made = subprocess.run(["bash", "-ec", script + show], env=home, capture_output=True)
    env = json.loads(made.stdout)
    config = ladder(tmp_path, matches=2)
    with Cluster(tmp_path / "cluster", "--protocol", "tls", env=env) as cluster:
        assert cluster.address.startswith("tls://")
        cluster.add_workers("a")
        refused = twentynine("run", config, "--scheduler", cluster.address, status=4)
        assert "TLS" in refused.stderr
        twentynine("run", config, "--scheduler", cluster.address, env=env)
    assert standings(config)["mine"]["matches"] == 2


@pytest.mark.slow
def test_a_scheduler_that_is_not_there_is_a_clear_error(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        done = twentynine("run", ladder(tmp_path), "--scheduler", address, status=4)
    assert f"can't reach a Dask scheduler at {address}" in done.stderr


@pytest.mark.parametrize(
    "address", ["host", "tcp://:1", "http://host:8787", "host:port", "a:99999"]
)
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="not an address such as"):
        package.check_address(address)


def test_an_empty_address_is_refused_before_a_folder_is_made(tmp_path):
    done = twentynine("match", "random", "greedy", "--scheduler", "", cwd=tmp_path, status=2)
    assert "not an address such as" in done.stderr
    assert not any(tmp_path.iterdir())


def test_a_tls_file_that_is_not_there_is_named(tmp_path):
    with (
        dask.config.set({"distributed.comm.tls.client.key": str(tmp_path / "ky.pem")}),
        pytest.raises(InputError, match=r"ky\.pem, which Dask's .*client\.key names"),
    ):
        package.check_address("tls://127.0.0.1:1")


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\.\[cluster\]"):
        package.check_address("127.0.0.1:1")


@pytest.mark.slow
def test_a_version_is_the_same_there_as_here_and_follows_the_weights(tmp_path, shared):
    shop = Workshop(tmp_path)
    assert shop.run() == 4
    shop.keywords |= {"scheduler": shared.address, "workers": 2}
    assert shop.run() == 0
    shop.weights.write_text(RUINED)
    assert shop.run() == 4 and "What changed: data/net.dat" in shop.said
    del shop.keywords["scheduler"]
    assert shop.run() == 0


@pytest.mark.slow
def test_a_machine_is_sent_the_files_that_count_and_each_only_once(tmp_path, cluster):
    club, weights = tmp_path / "club", os.urandom(2**23 + 5)
    bot = {"watch": ["../common", "!notes.txt"], "options": {"net": f"{club}/mine/net.bin"}}
    config = ladder(tmp_path, bot=bot, matches=2)
    behind = ".git/HEAD", "README.md", "notes.txt", ".venv/pyvenv.cfg", "../other/a.dat"
    sent = ".env", "node_modules/left/index.js", "../common/a.dat"
    write(club / "mine", {name: name for name in (*behind, *sent)} | {"empty": ""})
    (club / "mine/net.bin").write_bytes(weights)
    (club / "mine/net.bin").chmod(0o755)
    (club / "mine/latest").symlink_to("net.bin")
    cluster.add_workers("a")

    def shipped():
        said = twentynine("run", config, "--scheduler", cluster.address).stderr
        return re.findall(r"Shipping mine to .*: (.*)", said)

    assert shipped() == ["7 files, 8.0 MB"]
    [copy] = cluster.folder.glob(f"a/twentynine/copies/*/tree{club}/mine")
    assert [name for name in (*behind, *sent) if (copy / name).exists()] == [*sent]
    assert (copy / "latest").read_bytes() == weights and os.access(copy / "net.bin", os.X_OK)
    assert shipped() == []
    (club / "mine/bot.py").write_text(BOT.replace("started", "began"))
    assert shipped() == ["1 file, 0.1 MB"] and "began on a" in log_of(config)


@pytest.mark.slow
def test_a_worker_that_joins_after_an_edit_plays_the_version_that_the_run_began_with(
    tmp_path, cluster
):
    club = tmp_path / "club"
    config = ladder(tmp_path, bot={"command": f"$PYTHON -S {club}/mine/bot.py"}, matches=2)
    with running(config, cluster) as run:
        eventually(lambda: "Waiting for a worker" in run.said())
        shutil.rmtree(club / "mine")
        cluster.add_workers("a")
        assert run.wait() == 0, run.said()
    assert standings(config)["mine"]["faults"] == 0


@pytest.mark.slow
def test_an_environment_that_is_named_by_an_absolute_path_is_the_workers_own(tmp_path, shared):
    venv = tmp_path / "club/mine/.venv"
    config = ladder(tmp_path, bot={"command": f"{venv}/bin/python bot.py"}, matches=2)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    twentynine("run", config, "--scheduler", shared.address)
    assert standings(config)["mine"]["faults"] == 0
