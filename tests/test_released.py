"""What each release stored, and what was written against it, works in this one."""

import json
import re
import subprocess
import sys

import pytest

from support.bots import FOLDER, own
from support.command import records, twentynine, untimed, write_ladder
from support.released import RELEASES, install_released, is_in_history
from support.sandbox import needs_bubblewrap
from support.submissions import contest, submit

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("released")]

FLAKY = """
import good
for request in good.requests():
    if request["seed"] % 41 == 0:
        raise SystemExit(1)
    good.answer(request, info={"seed": request["seed"]})
"""


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    if not is_in_history(request.param):
        pytest.skip(f"needs {request.param} in git's history")
    return install_released(request.param, tmp_path_factory.mktemp("released"))


@pytest.fixture
def old(released):
    def run(*words, cwd=None):
        argv = [released / "twentynine", *map(str, words)]
        return subprocess.run(argv, cwd=cwd, capture_output=True, text=True, check=True).stdout

    return run


def has_all_of(new, old):
    """Whether this JSON is the old, with at most some keys added."""
    if isinstance(old, dict):
        return all(key in new and has_all_of(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(has_all_of, new, old))
    return new == old


def unpadded(text):
    """The releases' replays gave a Bengali vowel sign no column, and wcwidth gives it one."""
    return re.sub("রহিম +", "রহিম ", text)


def without_evidence(matches):
    return [{**m, "faults": [{**f, "evidence": None} for f in m["faults"]]} for m in matches]


def test_its_ladder_reads_the_same_resumes_with_nothing_to_play_and_plays_the_same(old, tmp_path):
    bots = [own(tmp_path, "রহিম", FLAKY, watch=["**/*.py"]), own(tmp_path, "b", FLAKY), "greedy"]
    teams = [{"name": "mixed", "bots": ["b", "greedy"]}]
    rules = {"preset": "advanced", "max_deals": 5}
    ladder = write_ladder(tmp_path, bots, teams=teams, rules=rules, on_fault="substitute")
    old("run", ladder)
    for words in (
        ("export",),
        ("standings",),
        ("matches", "--reports"),
        *(("replay", match) for match in (1, 6, 12)),
        *(("replay", 3, "--seat", seat, "--lines") for seat in range(4)),
    ):
        words = (words[0], ladder, *words[1:])
        assert unpadded(twentynine(*words).stdout) == unpadded(old(*words)), words
    for command in "standings", "matches":
        words = command, ladder, "--format", "json"
        assert has_all_of(json.loads(twentynine(*words).stdout), json.loads(old(*words)))
    before = list(map(json.loads, old("export", ladder, "--views").splitlines()))
    assert has_all_of(records(ladder, "--views"), before)
    assert "Nothing is left to play" in twentynine("run", ladder).stderr
    twentynine("run", ladder, "--out", tmp_path / "new")
    assert without_evidence(untimed(tmp_path / "new")) == without_evidence(untimed(ladder))
    assert any(record["faults"] for record in untimed(ladder))


@needs_bubblewrap
def test_the_results_of_submissions_that_it_built_in_place_stand(old, tmp_path, own_cache):
    submit(tmp_path, "stamped", build='echo "AT = $(date +%s%N)" > stamp.py')
    submit(tmp_path, "unpacked", **(entry := {"build": "mkdir build && echo 'N = 1' > made.py"}))
    ladder = contest(tmp_path, [])
    old("run", ladder)
    submit(tmp_path, "unpacked", **entry)
    for _ in range(2):
        assert "Nothing is left to play" in twentynine("run", ladder).stderr


def test_its_gate_resumes_to_the_same_verdict_with_nothing_to_play(old, tmp_path):
    (tmp_path / "bot.py").write_text((FOLDER / "good.py").read_text())
    git = ["git", "-C", tmp_path, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "A bot"]:
        subprocess.run([*git, *words], check=True)
    (tmp_path / "bot.py").write_text((FOLDER / "good.py").read_text() + "# edited\n")
    gate = ("gate", "python3 -S bot.py", "--baseline-ref", "HEAD", "--elo0", -200, "--seed", 1)
    gate += ("--move-time", "20s", "--out", "runs/gate", "--format", "json")
    verdict = json.loads(old(*gate, cwd=tmp_path))
    stored = old("export", "runs/gate", "--history", cwd=tmp_path)
    assert has_all_of(json.loads(twentynine(*gate, cwd=tmp_path).stdout), verdict)
    assert twentynine("export", "runs/gate", "--history", cwd=tmp_path).stdout == stored


def test_every_command_flag_and_kit_name_remains(old, released):
    commands = re.findall(r"(?m)^  ([a-z]+) ", old("--help"))
    assert len(commands) >= 16
    for command in commands:
        flags = set(re.findall(r"--[a-z][\w-]+", old(command, "--help")))
        assert flags <= set(re.findall(r"--[a-z][\w-]+", twentynine(command, "--help").stdout))
    code = "from twentynine.bots import *; print(*dir(), *dir(Turn), *dir(Bot), *dir(View))"
    was, now = (
        set(subprocess.check_output([python, "-P", "-c", code], text=True).split())
        for python in (released / "python", sys.executable)
    )
    assert {name for name in was - now if not name.startswith("_")} == set()
