"""`review`'s habits and outcomes, and `export --values`, on real runs."""

import json
import os
import re
import shlex

import pytest

from support.command import twentynine
from support.manual import ROOT, blocks, follow, output_of
from support.plants import PLANTS, habits_of, planted
from twentynine.bots import ACTIONS, Turn, advise, house_bot
from twentynine.results.review.model import saved_habits
from twentynine.results.store.reader import Store
from twentynine.tournaments.frozen.kinds import is_our_file

pytest.importorskip("numba")
pytestmark = pytest.mark.slow
PLAY = "match", "random", "greedy", "--matches", 4, "--seed", 29, "--move-time", "20s"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review") / "run"
    twentynine(*PLAY, "--out", folder)
    return folder


def reviewed(run, *flags, **more):
    return json.loads(twentynine("review", run, "--format", "json", *flags, **more).stdout)["bots"]


@pytest.mark.parametrize(
    "name, expected",
    [
        ("bids 3 too high", {"phase": "bid", "role": None, "chose": "bid", "better": "pass"}),
        ("always doubles", {"phase": "double", "chose": "double", "better": "pass"}),
        ("names the joker", {"phase": "trump", "chose": "joker"}),
        ("never asks", {"phase": "play", "position": "void", "better": "reveal"}),
        ("follows high", {"phase": "play", "position": "follow"}),
    ],
)
def test_a_planted_habit_comes_first(name, expected, tmp_path):
    plant = PLANTS[name]
    bot = planted(name, house_bot("greedy"))
    first = habits_of(bot, "greedy", tmp_path / "run", 8, rules=plant.rules, seed=29)["habits"][0]
    assert re.search(plant.sentence, first["text"]) and expected.items() <= first.items()
    assert 0 < first["low"] < first["cost"] < first["high"]


def test_expert_against_itself_has_no_habit(tmp_path):
    bot = habits_of(
        house_bot("expert", samples=0), "expert:samples=0", tmp_path / "run", 6, seed=29
    )
    assert bot["habits"] == [] and bot["loss"]["cost"] < 15


def test_the_manuals_example_tells_what_happens(tmp_path, monkeypatch):
    for role in "AUTHOR", "COMMITTER":
        monkeypatch.setenv(f"GIT_{role}_NAME", "a")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "a@example.org")
    page = ROOT / "docs" / "improving.md"
    outputs = follow(page, tmp_path)
    habits, lead = (block.text for block in blocks(page) if block.lang == "text")
    assert habits in output_of(outputs, "twentynine review")
    assert "my-bot passed 9 cases" in output_of(outputs, "git apply")
    assert lead in output_of(outputs, "my-bot@HEAD")
    assert int(re.search(r"\((\d+) to", lead)[1]) >= 40


def test_an_examples_command_shows_its_values(run):
    [bot] = reviewed(run, "--bot", "random")
    assert [habit["low"] for habit in bot["habits"]] == sorted(
        (habit["low"] for habit in bot["habits"]), reverse=True
    )
    example = bot["habits"][0]["examples"][0]
    shown = twentynine(*shlex.split(example["replay"])[1:], "--format", "json").stdout
    assert {row["action"]: row["value"] for row in json.loads(shown)} == example["values"]
    assert example["values"][example["better"]] > example["values"][example["chose"]]


def test_saved_examples_fail_the_bot_and_are_added_once(run, tmp_path):
    cases = tmp_path / "habits.jsonl"
    [bot] = reviewed(run, "--bot", "random", "--save", cases)
    saved = cases.read_text()
    assert saved.count("\n") == sum(len(habit["examples"]) for habit in bot["habits"]) > 3
    twentynine("review", run, "--bot", "random", "--save", cases)
    assert cases.read_text() == saved
    twentynine("check", "random", "--cases", cases, "--seeds", 9, status=1)
    twentynine("check", "expert:samples=400", "--cases", cases)


def test_a_file_that_holds_no_cases_is_refused_before_the_work(run, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine\n")
    done = twentynine("review", run, "--save", notes, status=2)
    assert "nothing was saved" in done.stderr and "Reviewing" not in done.stderr
    assert notes.read_text() == "mine\n"


def test_the_largest_review_is_kept_until_the_run_starts_again(tmp_path):
    def kept():
        with Store.open(tmp_path) as store:
            return {name: bot.matches for name, bot in saved_habits(store).items()}

    twentynine(*PLAY, "--out", tmp_path)
    for flags in ["--match", 3], ["--no-habits"]:
        twentynine("review", tmp_path, *flags)
    assert kept() == {}
    twentynine("review", tmp_path, "--bot", "random", "--matches", 2)
    twentynine("review", tmp_path, "--matches", 1)
    assert kept() == {"random": [1, 2], "greedy": [1]}
    twentynine(*PLAY, "--seed", 30, "--out", tmp_path, "--fresh")
    assert kept() == {}


def test_the_outcomes_need_no_extra(run, tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('no numba')")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = twentynine("review", run, env=env)
    assert ".[expert]" in done.stderr and re.search(r"(?m)^double +\d+ +\d+%", done.stdout)
    greedy, random = reviewed(run, env=env)
    assert greedy["habits"] is None and greedy["outcomes"][0].keys() == {
        "call", "times", "won", "opponents_times", "opponents_won",
    }  # fmt: skip
    assert [(row["times"], row["won"]) for row in greedy["outcomes"]] == [
        (row["opponents_times"], row["opponents_won"]) for row in random["outcomes"]
    ]
    for words in "review --format csv", "review --save cases.jsonl", "export --views --values":
        assert ".[expert]" in twentynine(*words.split(), run, env=env, status=2).stderr


def test_a_duplicate_run_counts_only_its_real_matches(tmp_path):
    twentynine(*PLAY, "--scoring", "duplicate", "--out", tmp_path)
    assert "Reviewing 2 of 2 matches." in twentynine("review", tmp_path, "--no-habits").stderr


def test_a_review_in_a_bots_folder_makes_no_new_version(run, tmp_path):
    for name, flags in {
        "review.txt": ["--top", "all"],
        "review.json": ["--format", "json"],
    }.items():
        (tmp_path / name).write_text(twentynine("review", run, *flags).stdout)
        assert is_our_file(str(tmp_path / name))


def test_exported_values_are_those_of_advise(run, tmp_path):
    flags = "export", run, "--views", "--values", "--bot", "random"
    rows = list(map(json.loads, twentynine(*flags).stdout.splitlines()))
    for row in rows[::25]:
        values = advise(Turn.from_json(row))
        assert row["values"] == [values.get(action) for action in ACTIONS]
    assert "values" not in json.loads(twentynine("export", run, "--views").stdout.split("\n")[0])
    assert "needs --views" in twentynine("export", run, "--values", status=2).stderr
    parquet = pytest.importorskip("pyarrow.parquet")
    twentynine(*flags, "--out", tmp_path / "play.parquet")
    column = parquet.read_table(tmp_path / "play.parquet")["values"].to_pylist()
    assert column == [pytest.approx(row["values"], abs=1e-6) for row in rows]
