import os
import re
import sys

import pytest

from support.command import screen_of
from support.jobs import EAGER_COMMAND


@pytest.mark.parametrize("colour", [True, False])
@pytest.mark.slow
def test_a_terminal_gets_the_plan_then_a_bar_in_colour_unless_told(colour):
    args = ("match", "greedy", "random", "--matches", 60, "--workers", os.cpu_count() + 1)
    command = [sys.executable, "-c", EAGER_COMMAND, "fork", *args]
    screen = screen_of(command, TERM="xterm-256color", NO_COLOR="" if colour else "1")
    assert screen.index("pairings") < screen.rindex("━") < screen.index("contracts")
    assert "60/60 matches" in screen
    assert bool(re.search(r"\x1b\[(\d+;)*3\d[;m]", screen)) == colour
