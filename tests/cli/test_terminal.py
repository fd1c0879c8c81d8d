import os
import pty
import re
from contextlib import suppress

import pytest

from support.command import start


def on_a_terminal(tmp_path, *args, **env):
    ours, theirs = pty.openpty()
    plain = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    run = start(*args, cwd=tmp_path, stdout=theirs, stderr=theirs, env=plain | env)
    os.close(theirs)
    screen = b""
    with suppress(OSError):  # how a terminal ends on Linux
        while chunk := os.read(ours, 65536):
            screen += chunk
    os.close(ours)
    assert run.wait() == 0
    return screen.decode()


@pytest.mark.parametrize("colour", [True, False])
@pytest.mark.slow
def test_a_terminal_gets_the_plan_then_a_bar_in_colour_unless_told(tmp_path, colour):
    args = ("match", "greedy", "random", "--matches", 60, "--workers", os.cpu_count() + 1)
    screen = on_a_terminal(tmp_path, *args, TERM="xterm-256color", NO_COLOR="" if colour else "1")
    assert screen.index("pairings") < screen.rindex("━") < screen.index("Head to head")
    assert re.search(r"\d+/60 matches", screen)
    assert bool(re.search(r"\x1b\[(\d+;)*3\d[;m]", screen)) == colour
