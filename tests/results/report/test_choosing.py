"""The pages of a pick and of a history."""

import subprocess
import sys

import pytest

from support.changes import careless, greedy
from support.report_runs import PHONE, page_of
from twentynine.results.text import history, pick
from twentynine.tournaments import run_history, run_pick

pytestmark = pytest.mark.slow

QUICK = {"seed": 1, "move_time": "20s", "rules": {"max_deals": 3}, "workers": 1}
MARKUP = "<img src=x onerror=alert(1)>"
BOT = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        legal = message.get("legal", ["ready"])
        action = "BID" if "BID" in legal else legal[0]
        print(json.dumps({"id": message["id"], "action": action}), flush=True)
"""


def notes_of(page):
    return page.locator(".advice:visible").all_inner_texts()


def test_a_pick_has_its_intervals_and_says_what_to_do(visit):
    bots = {"old": careless(0.5), MARKUP: greedy, "bad": careless(1)}
    config = {"bots": [{"name": name, "function": act} for name, act in bots.items()]}
    run = run_pick(*bots, config=config, max_pairs=24, **QUICK)
    page = visit(run.folder, **PHONE)
    assert page.inner_text("#pick .lead") == pick.summary_of(run.result)
    assert notes_of(page) == [
        note.replace(run.result.out, "RUN") for note in pick.notes_on(run.result)
    ]
    assert page.locator("#pick .who bdi").all_inner_texts() == list(bots)
    places = [each.bounding_box()["x"] for each in page.locator("#pick .interval b").all()]
    assert places[2] < places[0] < places[1]
    assert (
        f"{round(run.result.bots[1].elo):+}" in page.locator("#pick tbody tr").nth(1).inner_text()
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_history_has_a_curve_with_the_commits_that_lost_and_gained(visit, tmp_path):
    def git(*words):
        subprocess.run(["git", "-C", tmp_path, *words], check=True, capture_output=True)

    git("init")
    (config := tmp_path / "ladder.yaml").write_text(
        f"bots:\n  - name: mine\n    command: [{sys.executable}, bot.py]\n  - builtin: random\n"
    )
    commits = {"first": "16", MARKUP: "28", "half a refactor": '"', "repair": "17"}
    for subject, bid in commits.items():
        (tmp_path / "bot.py").write_text(BOT.replace("BID", bid))
        git("add", "bot.py", "ladder.yaml")
        git("-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", subject)
    run = run_history("mine", config=config, pairs=32, out=tmp_path / "run", **QUICK)
    verdicts = [each.verdict for each in run.result.commits]
    assert verdicts == ["first", "lost", "broken", "gained"]

    page = visit(run.folder, **PHONE)
    assert page.inner_text("#history .lead") == history.summary_of(run.result)
    assert page.locator("#history .who bdi").all_inner_texts() == list(commits)
    assert page.locator("#history tbody td:last-child").all_inner_texts() == verdicts
    first, lost, broken, gained = (page.locator(f".point.{v}").bounding_box() for v in verdicts)
    assert first["x"] < lost["x"] < broken["x"] < gained["x"]
    assert lost["y"] > max(first["y"], gained["y"])
    assert page.locator("#history .band").bounding_box()["height"] > 0
    assert any(f"git show {run.result.commits[1].commit[:7]}" in each for each in notes_of(page))
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    cause = run.result.commits[2].cause
    assert cause not in page_of(run.folder) and str(tmp_path) not in page.content()
