"""The bridge and a contest-style server, run for real."""

import json
import os
import shutil
import socket
import subprocess
from functools import cache
from importlib.resources import files
from random import Random

import psutil
import pytest
import yaml
from msgspec.structs import replace

from support.bots import FOLDER, eventually, marked, tiny
from support.command import records, twentynine, write_ladder
from support.selfplay import dealt
from twentynine.bots.smartbots.launch import bridged
from twentynine.bots.smartbots.network import Ports
from twentynine.game.deal import Deal
from twentynine.game.rules import PRESETS
from twentynine.protocol.errors import RunError
from twentynine.protocol.faults import BotFault
from twentynine.protocol.launch import Launch, Limits, Sandbox
from twentynine.protocol.messages import Act, Hello, Time
from twentynine.protocol.process.bot import BotProcess, retire
from twentynine.protocol.wire import encode_line

RULES = PRESETS["smartbots"]
PATIENT = Limits(move_ms=60_000, startup_ms=60_000)
OWN_NETWORK = (shutil.which("bwrap") or "bwrap", "--dev-bind", "/", "/", "--unshare-net")


@cache
def has_bubblewrap():
    return shutil.which("bwrap") and not subprocess.run([*OWN_NETWORK, "true"]).returncode


@pytest.fixture
def bubblewrap():
    if not has_bubblewrap():
        pytest.skip("needs a working bubblewrap")


def entry(*habits, **settings):
    return tiny("contest_server", *habits, protocol="smartbots", **settings)


def launch_of(mark, *habits, limits=PATIENT, **env):
    command = tuple(entry(*habits)["command"])
    env = {"TEST_MARK": str(mark), **env}
    return bridged(Launch("entry", command, str(FOLDER), env=env, limits=limits), RULES)


@pytest.fixture
def started(tmp_path):
    """Starts a launch, and checks that nothing of it is left after."""
    seats = []

    def start(launch):
        seats.append(BotProcess(launch, 0, RULES, tmp_path))
        seats[-1].start()
        return seats[-1]

    yield start
    retire(seats)
    eventually(lambda: not marked(tmp_path))


def first_lead():
    deal = Deal(RULES, 3, dealt(Random(29)))
    for action in ("16", "pass", "pass", "pass", "S"):
        deal.apply(action)
    return deal


def lead(seat, move_ms=60_000):
    deal = first_lead()
    action, _, _ = seat.ask(deal.phase, deal.legal, 0, Time(move_ms, None), deal.view(0))
    return action


def fault_of(call, *args):
    with pytest.raises(BotFault) as caught:
        call(*args)
    return caught.value


def test_copies_share_port_8001_in_networks_of_their_own(bubblewrap, started, tmp_path):
    seats = [started(launch_of(tmp_path, "forks")) for _ in range(2)]
    assert [lead(seat) for seat in seats] == [first_lead().legal[-1]] * 2
    servers = [p for p in marked(tmp_path) if p.cmdline()[1:3] == ["-S", "contest_server.py"]]
    networks = {os.readlink(f"/proc/{p.pid}/ns/net") for p in [*servers, psutil.Process()]}
    assert (len(servers), len(networks)) == (4, 3)
    groups = {os.getpgid(process.pid) for process in marked(tmp_path)}
    assert len(groups) == 2
    assert {os.getsid(process.pid) for process in servers} == {os.getsid(0)}


def test_in_the_sandbox_the_bridge_uses_the_network_that_it_is_given(bubblewrap, started):
    launch = Launch("entry", tuple(entry("forks")["command"]), str(FOLDER), limits=PATIENT)
    seats = [started(bridged(replace(launch, sandbox=Sandbox()), RULES)) for _ in range(2)]
    assert all(map(lead, seats * 2))  # paused in between


@pytest.mark.parametrize("bwrap", [None, "#!/bin/sh\necho 'No permissions' >&2; exit 1\n"])
def test_without_bubblewrap_each_copy_gets_a_free_port(started, tmp_path, bwrap):
    if bwrap:
        (tmp_path / "bwrap").write_text(bwrap)
        (tmp_path / "bwrap").chmod(0o755)
    seats = [started(launch_of(tmp_path, "reads_port", PATH=str(tmp_path))) for _ in range(2)]
    assert all(map(lead, seats))
    assert len({process.environ().get("PORT") for process in marked(tmp_path)} - {None}) == 2


def test_without_bubblewrap_a_fixed_port_is_explained(bubblewrap, started, tmp_path):
    launch = launch_of(tmp_path, PATH="")  # the outer network keeps 8001 off this machine
    fault = fault_of(started, replace(launch, command=(*OWN_NETWORK, *launch.command)))
    assert fault.detail == "at start, it listens on port 8001, and not on $PORT"
    assert "bubblewrap (bwrap) is not installed" in fault.evidence.cause


def test_a_death_at_start_is_put_down_to_a_clash_only_if_its_port_is_in_use(started, tmp_path):
    fault = fault_of(started, launch_of(tmp_path, "reads_port", "listens_twice", PATH=""))
    assert "clash if each takes port 8001" in fault.evidence.cause
    assert not fault_of(started, launch_of(tmp_path, "dies_at_start", PATH="")).evidence.cause


def short_of_ports(launch):
    """The launch in a network of its own, which has the 20 ports that `takes_ports` takes."""
    narrow = 'echo 50000 50019 > /proc/sys/net/ipv4/ip_local_port_range && exec "$@"'
    own = (
        *OWN_NETWORK,
        "--unshare-user",
        "--uid",
        "0",
        "--cap-add",
        "ALL",
        "/bin/sh",
        "-c",
        narrow,
    )
    return replace(launch, command=(*own, "sh", *launch.command))


@pytest.mark.slow
def test_waiting_for_a_free_port_is_not_on_the_bots_clock(
    bubblewrap, started, tmp_path, notes, noted
):
    launch = launch_of(tmp_path, "reads_port", "takes_ports", PATH="", UNTIL=str(noted))
    seat = started(short_of_ports(launch))
    assert lead(seat, move_ms=1000)
    assert ["run out of ports" in note for note in notes] == [True]


def test_ports_that_never_come_free_stop_the_run(bubblewrap, started, tmp_path, monkeypatch):
    for name in "QUIET_SECONDS", "MOST_SECONDS":
        monkeypatch.setattr(f"twentynine.bots.smartbots.launch.{name}", 0.1)
    seat = started(short_of_ports(launch_of(tmp_path, "reads_port", "takes_ports", PATH="")))
    with pytest.raises(RunError, match="no free port"):
        lead(seat)
    seat.kill()


def test_a_connection_that_hangs_is_reported_as_a_wait_for_a_port():
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full:
        reports, port = [], full.getsockname()[1]

        def report(is_waiting):
            reports.append(is_waiting)
            full.accept()[0].close()

        with (
            socket.create_connection(("127.0.0.1", port)),
            Ports(report).connect("127.0.0.1", port),
        ):
            assert reports == [True, False]


@pytest.mark.slow
def test_a_bot_on_another_port_is_told_which(bubblewrap, fair_timeouts, started, tmp_path):
    launch = launch_of(tmp_path, "port_5000", limits=Limits(startup_ms=3000))
    assert "listens on port 5000, and not yet on 8001" in fault_of(started, launch).evidence.stderr


def test_the_contests_clock_is_not_suggested_to_a_bot_that_has_it():
    launch = Launch("entry", ("bot",), limits=Limits(move_ms=None, deal_ms=1500))
    assert "deal_time" not in bridged(launch, RULES).bridge.timeout_in_play


def test_a_bot_that_dies_before_listening_is_reported_at_once_with_its_stderr(started, tmp_path):
    fault = fault_of(started, launch_of(tmp_path, "dies_at_start", limits=Limits(startup_ms=None)))
    assert fault.kind == "crash"
    assert fault.detail == "at start, it ended with exit status 1 before it answered /hi"
    assert fault.evidence.stderr == "cannot find module lodash"


def test_a_missing_program_is_named(started):
    fault = fault_of(started, bridged(Launch("entry", ("./no-such-server",)), RULES))
    assert 'can\'t run "./no-such-server"' in fault.detail


def test_a_bot_that_is_still_loading_is_waited_for(started, tmp_path):
    assert lead(started(launch_of(tmp_path, "reads_port", "loads")))
    assert (tmp_path / "entry.log").read_text().count("] /hi") == 4


def test_waiting_for_hi_is_on_the_start_up_clock(started, tmp_path):
    launch = launch_of(tmp_path, "reads_port", "never_ready", limits=Limits(startup_ms=700))
    fault = fault_of(started, launch)
    assert (fault.kind, "start-up time" in fault.detail) == ("timeout", True)
    assert "GET /hi" in fault.evidence.cause


def test_a_bot_on_ipv6_loopback_is_found(started, tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6")
    assert lead(started(launch_of(tmp_path, "reads_port", "ipv6")))


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("habit", "kind", "detail", "reply"),
    [
        ("http_500", "protocol", "it answered /play with HTTP 500", "500 no such key"),
        ("drops", "crash", "it dropped the connection during /play", None),
        ("not_json", "protocol", "its reply to /play is not a JSON object", "200 undefined"),
        ("illegal", "illegal", "its card is not legal", '200 {"card":"2S"}'),
        slow("http_404", "protocol", "it answered /play with HTTP 404", "404"),
        slow("cut_short", "crash", "it dropped the connection during /play", None),
        slow("cut_chunk", "crash", "it dropped the connection during /play", None),
        slow("not_http", "protocol", "its reply to /play is not HTTP", '{"card":"JS"}'),
        slow("deep", "protocol", "its reply to /play is not a JSON object", "200 [[["),
        slow("huge", "protocol", "its reply to /play is over 1 MiB", "200"),
        slow("no_card", "protocol", 'its reply to /play has no string as "card"', "200 {}"),
    ],
)
def test_a_fault_names_its_cause_and_shows_the_http(started, tmp_path, habit, kind, detail, reply):
    fault = fault_of(lead, started(launch_of(tmp_path, "reads_port", habit)))
    assert (fault.kind, fault.detail) == (kind, detail)
    assert fault.evidence.reply.startswith(reply) if reply else fault.evidence.reply is None
    assert json.loads(fault.evidence.request.removeprefix("POST /play"))["trumpSuit"] == "S"


def test_a_bot_that_dies_in_play_is_a_crash_with_its_stderr(started, tmp_path):
    fault = fault_of(lead, started(launch_of(tmp_path, "reads_port", "dies")))
    assert (fault.kind, fault.detail.endswith("during /play")) == ("crash", True)
    assert fault.evidence.stderr.endswith("out of cards")


def test_a_leak_in_a_child_of_the_bot_is_a_memory_fault(started, tmp_path):
    limits = replace(PATIENT, memory_bytes=140 * 2**20)
    seat = started(launch_of(tmp_path, "reads_port", "forks", "leaks", limits=limits))
    fault = fault_of(lead, seat)
    assert (fault.kind, "a leak" in fault.evidence.cause) == ("memory", True)


def test_a_hang_is_a_timeout_with_advice_for_a_contest_bot(started, tmp_path):
    fault = fault_of(lead, started(launch_of(tmp_path, "reads_port", "hangs")), 200)
    assert (fault.kind, "timeRemaining" in fault.evidence.cause) == ("timeout", True)


@pytest.mark.parametrize("hanging", [False, True])
def test_the_bot_ends_with_a_referee_that_was_killed(tmp_path, hanging):
    launch, deal = launch_of(tmp_path, "reads_port", "forks", "hangs"), first_lead()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    bridge = subprocess.Popen(launch.argv(), cwd=launch.dir, env=launch.environment(), **pipes)
    with bridge:
        bridge.stdin.write(encode_line(Hello(1, 1, 0, RULES, {})) + b'{"type":"new_notice"}\n')
        if hanging:
            request = Act(2, "play", deal.legal, 0, Time(None, None), deal.view(0))
            bridge.stdin.write(encode_line(request))
        bridge.stdin.flush()
        assert bridge.stdout.readline() == b'{"id":1}\n'
        assert not hanging or any(line.startswith(b"/play") for line in bridge.stderr)
    eventually(lambda: not marked(tmp_path))


@pytest.mark.slow
def test_the_example_config_plays_on_the_contests_terms(tmp_path):
    example = files("twentynine.tournaments") / "examples" / "smartbots.yaml"
    config = yaml.safe_load(example.read_text())
    config["bots"][0] |= entry("reads_port", name="entry")
    config["rules"] = {"preset": config["rules"], "max_deals": 4}
    (tmp_path / "smartbots.yaml").write_text(yaml.safe_dump(config))
    done = twentynine("run", "smartbots.yaml", "--matches", 2, "--workers", 1, cwd=tmp_path)
    assert "move_time" not in done.stderr
    faults = [fault for match in records(tmp_path / "runs/smartbots") for fault in match["faults"]]
    assert all(fault["kind"] == "timeout" for fault in faults)  # a swamped machine can cause those
    log = (tmp_path / "runs/smartbots/logs/entry.log").read_text().splitlines()
    told = [json.loads(line[line.index("{") :])["timeRemaining"] for line in log if "{" in line]
    assert min(told) < max(told) == 1497


def test_rules_that_cannot_be_expressed_stop_the_run_at_its_start(tmp_path):
    ladder = write_ladder(tmp_path, [entry(), "greedy"], rules="advanced")
    assert "can't express max_bid: 29" in twentynine("run", ladder, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["smartbots", "standard"])
def test_unmodified_bots_play_one_another_in_parallel(bubblewrap, tmp_path, rules):
    bots = [entry(name="one"), entry("forks", name="two")]
    ladder = write_ladder(tmp_path, bots, rules=rules, matches=4, workers=2)
    twentynine("run", ladder)
    assert [(match["end"], match["faults"]) for match in records(ladder)] == [("score", [])] * 4


@pytest.mark.slow
def test_check_walks_a_contest_bot_through_the_rare_positions(tmp_path):
    ladder = write_ladder(tmp_path, [entry("reads_port")], rules="smartbots")
    assert "its own reveal" in twentynine("check", "contest_server", "--config", ladder).stdout
