"""Shell completion, set up in a real bash as the tutorial says."""

import subprocess

import pytest

from support.manual import user_environment

PRESS_TAB = """
eval "$(_TWENTYNINE_COMPLETE=bash_source twentynine)"
COMP_WORDS=(twentynine "$@"); COMP_CWORD=$#
_twentynine_completion twentynine
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ch", "check"),
        ("new bot --lang j", "javascript java"),
        ("check greedy --ru", "--rules"),
        ("schema re", "reply record"),
        ("standings no-such-run --format j", "json"),
    ],
)
def test_tab_completes_commands_options_and_choices(typed, offered, tmp_path):
    done = subprocess.run(
        ["bash", "-c", PRESS_TAB, "bash", *typed.split()],
        cwd=tmp_path,
        env=user_environment(),
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == (offered + "\n", "")
