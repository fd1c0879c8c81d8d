import os
import re

import pytest

from support.command import COMMAND, screen_of


@pytest.mark.parametrize("colour", [True, False])
@pytest.mark.slow
def test_a_terminal_gets_the_plan_then_a_bar_in_colour_unless_told(colour):
    args = ("match", "greedy", "random", "--matches", 60, "--workers", os.cpu_count() + 1)
    screen = screen_of([COMMAND, *args], TERM="xterm-256color", NO_COLOR="" if colour else "1")
    assert screen.index("pairings") < screen.rindex("━") < screen.index("contracts")
    assert re.search(r"\d+/60 matches", screen)
    assert bool(re.search(r"\x1b\[(\d+;)*3\d[;m]", screen)) == colour
