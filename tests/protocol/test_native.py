"""The C extension: it is built, it reads as msgspec does, and it changes no result."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import msgspec
import pytest

from support.command import twentynine, untimed, write_ladder
from support.native import CAN_BUILD, SWITCHED_OFF, least_growth, needs_native, traffic
from twentynine.protocol import native
from twentynine.protocol.messages import Act, Message
from twentynine.protocol.native import core
from twentynine.protocol.wire import encode_line

decode = msgspec.json.Decoder(Message).decode
LINES = [encode_line(message)[:-1] for message in traffic(100)]
ACTS = [line for line in LINES if line.startswith(b'{"type":"act"')]


@pytest.fixture
def pipe():
    ends = os.pipe()
    yield ends
    for end in ends:
        os.close(end)


@pytest.mark.skipif(SWITCHED_OFF or not CAN_BUILD, reason="needs a C compiler and Python.h")
def test_it_is_in_use_where_it_can_be_built():
    assert core, "install again with pip -v, to see the compiler's errors"


@needs_native
def test_a_build_from_other_sources_is_left_unused(tmp_path):
    for part in "game", "protocol":
        shutil.copytree(Path(native.__file__).parents[2] / part, tmp_path / "twentynine" / part)
    (tmp_path / "twentynine/__init__.py").touch()
    argv = [sys.executable, "-c", "from twentynine.protocol.native import core; print(bool(core))"]
    assert subprocess.check_output(argv, cwd=tmp_path) == b"True\n"
    with (tmp_path / "twentynine/protocol/native/kit.c").open("a") as source:
        source.write("\n")
    assert subprocess.check_output(argv, cwd=tmp_path) == b"False\n"


@needs_native
def test_it_reads_every_request_and_leaves_every_notice():
    for line in LINES:
        message = decode(line)
        assert repr(core.read_act(line)) == repr(message if isinstance(message, Act) else None)


@needs_native
def test_a_bot_that_changes_its_view_does_not_change_the_next():
    line = max(ACTS, key=len)
    view = core.read_act(line).view
    for part in view.hand, view.auction, view.tricks[0].cards, view.trick.cards, view.points:
        part[:] = ["spoilt"]
    del view, part
    assert core.read_act(line) == decode(line)
    core.read_act(line).view.tricks[1].cards[3] = "spoilt"
    assert core.read_act(line) == decode(line)


@needs_native
@pytest.mark.parametrize("keep", [lambda trick: trick, lambda trick: trick.cards])
def test_a_trick_that_a_bot_keeps_is_not_shared_with_the_next_view(keep):
    line = max(ACTS, key=len)
    kept = keep(core.read_act(line).view.tricks[0])
    core.read_act(line).view.tricks[0].cards.reverse()
    assert kept == keep(decode(line).view.tricks[0])
    assert core.read_act(line) == decode(line)


def garbled(random):
    line = random.choice(ACTS)
    at = random.randrange(len(line))
    scraps = [b"", b"0", b"-", b"9" * 20, b".5", b"null", b"true", b'"', b"\\", b"\\u0041", b"\xff"]
    scraps += [b"\0", b" ", b",", b"[", b"]", b"{", b"}", b'"JH",' * 40, line[:at], b"\n"]
    ending = random.choice([line[at:], line[at + 1 :], line[at + random.randrange(9) :], b""])
    return line[:at] + random.choice(scraps) + ending


@needs_native
def test_what_it_reads_of_a_garbled_line_is_what_msgspec_does():
    random, taken = Random(29), 0
    for _ in range(30_000):
        line = garbled(random)
        if (act := core.read_act(line)) is not None:
            assert repr(act) == repr(decode(line)), line
            taken += 1
    assert 500 < taken < 10_000


@needs_native
def test_reading_keeps_nothing():
    random = Random(29)
    lines = ACTS[:1000] + [garbled(random) for _ in range(1000)]

    def read():
        for line in lines:
            core.read_act(line)

    assert least_growth(read) < 10_000


@needs_native
@pytest.mark.parametrize("data", [ACTS[0], ACTS[0] + b"\n\n", (ACTS[0] + b"\n") * 2, b"\n"])
def test_it_receives_all_but_one_whole_request_as_it_came(pipe, data):
    os.write(pipe[1], data)
    assert core.receive(pipe[0]) == data
    os.write(pipe[1], ACTS[0] + b"\n")
    assert core.receive(pipe[0]) == decode(ACTS[0])


@needs_native
def test_it_sends_plain_words_and_leaves_other_actions(pipe):
    for action in 16, None, 'a"b', "é", "\n", "x" * 63, type("Word", (str,), {})("9H"):
        assert not core.send_action(pipe[1], 7, action)
    assert not core.send_action(pipe[1], 2**64, "9H")
    for number, action in (7, "9H"), (-(2**63), "x" * 62):
        assert core.send_action(pipe[1], number, action)
        assert (
            os.read(pipe[0], 1000) == msgspec.json.encode({"id": number, "action": action}) + b"\n"
        )


@needs_native
@pytest.mark.slow
def test_a_run_gives_the_same_records_without_it(tmp_path):
    ladder = write_ladder(tmp_path, ["greedy", "random"], rules="advanced", matches=4)
    for switch in "01":
        env = os.environ | {"TWENTYNINE_NATIVE": switch}
        twentynine("run", ladder, "--out", tmp_path / switch, "--workers", 1, env=env)
    with_it = untimed(tmp_path / "1")
    assert with_it == untimed(tmp_path / "0")
    assert [record["end"] for record in with_it] == ["score"] * 4
