"""Who is left out of a run is stored, and shown with the reason."""

import json
import os

import pytest

from support.bots import tiny
from support.command import twentynine, write_ladder
from twentynine.results import open_run
from twentynine.results.store.reader import Store
from twentynine.tournaments import InputError, run_ladder
from twentynine.tournaments.config.load import load_config

SETTINGS = {"rules": {"max_deals": 1}, "workers": 1, "on_start_failure": "exclude"}
EACH = {"each": "entries/*/bot.yaml"}


def submit(root, name, text, file="bot.yaml"):
    path = root / "entries" / name / file
    path.parent.mkdir(parents=True)
    path.write_text(text)


def reasons(config):
    return {each.name: each.reason for each in config.excluded}


def test_everyone_who_is_left_out_is_stored_and_shown_with_the_reason(tmp_path):
    submit(tmp_path, os.fsdecode(b"Jos\xe9"), "command: x")
    submit(tmp_path, "late", "command: x\nbuild: touch built")
    submit(tmp_path, "typo", "comand: x")
    submit(tmp_path, "zipped", "command: x", "zipped/bot.yml")
    submit(tmp_path, "করিম", "command: x\nbuild: echo $((6 * 7))nd line; exit 3")
    teams = [{"bots": ["greedy", "করিম"]}, {"bots": ["greedy", "late"]}]
    more = {"teams": teams, "anchor": {"করিম": 0}, "disqualify": {"late": "sent <too>\nlate"}}
    ladder = write_ladder(tmp_path, [EACH, "greedy", "random"], **SETTINGS, **more)
    done = twentynine("run", ladder)
    assert 'the anchor "করিম" was left out' in done.stderr
    assert not (tmp_path / "entries/late/built").exists()

    run = open_run(ladder)
    shown = json.loads(run.table("json"))
    assert shown["excluded"] == run.excluded()
    assert {each.name: each.reason for each in run.excluded()} == {
        "Jos\\xe9": "bot.yaml: its folder's name is not UTF-8; rename the folder",
        "greedy+late": 'its bot "late" was left out',
        "greedy+করিম": 'its bot "করিম" was left out',
        "late": "sent <too> late",
        "typo": 'bot.yaml:1: unknown key "comand"; did you mean "command"?',
        "zipped": "its folder has no bot.yaml, only zipped/bot.yml",
        "করিম": "its build, `echo $((6 * 7))nd line; exit 3`, failed (exit status 3)",
    }
    assert all(each.reason in done.stdout for each in run.excluded())
    assert shown["excluded_anchor"] == "করিম"
    assert "sent &lt;too&gt; late" in run.table("html")
    assert "42nd line" in (run.folder / "logs/করিম.log").read_text()
    with Store.open(run.folder) as store:
        assert "42nd line" in store.info().excluded[-1].report


@pytest.mark.slow
def test_a_disqualified_entrants_results_count_again_when_it_is_let_back(tmp_path):
    def played(**more):
        bots = [tiny("good", name="Mr X"), "greedy", "random"]
        run = run_ladder(write_ladder(tmp_path, bots, **SETTINGS, **more))
        return {row.name: row.matches for row in run.standings()}, run.excluded()

    everyone = played()
    assert played(disqualify={"Mr X": "copied"}) == (
        {"greedy": 2, "random": 2},
        [{"name": "Mr X", "reason": "copied"}],
    )
    assert played() == everyone == ({"Mr X": 4, "greedy": 4, "random": 4}, [])
    assert (tmp_path / "runs/ladder/logs/names.txt").read_text().endswith(".log\tMr X\n")


@pytest.mark.parametrize(
    ("disqualify", "cause"),
    [
        ({"gredy": "copied"}, 'no entrant is named "gredy"; did you mean "greedy"'),
        (["greedy"], "takes names with reasons"),
        ({"greedy": ""}, 'the reason to disqualify "greedy" has no value'),
    ],
)
def test_a_slip_in_disqualify_is_refused(tmp_path, disqualify, cause):
    with pytest.raises(InputError, match=cause):
        load_config(write_ladder(tmp_path, ["greedy", "random"], disqualify=disqualify))


def test_disqualifying_a_broken_submission_lets_the_rest_play(tmp_path):
    submit(tmp_path, "typo", "comand: x")
    config = load_config(write_ladder(tmp_path, [EACH, "greedy"], disqualify={"typo": "no"}))
    assert reasons(config) == {"typo": "no"}


def test_a_folder_cannot_take_anothers_name_or_have_it_shown_as_left_out(tmp_path):
    for name in (" ann", "ann", "greedy", "e\u0301", "\xe9"):
        submit(tmp_path, name, "command: x")
    submit(tmp_path, "ann ", "", "notes.txt")
    config = load_config(write_ladder(tmp_path, [EACH, "greedy"], **SETTINGS))
    assert all(os.path.basename(bot.dir) == bot.name for bot in config.bots if bot.dir)
    assert set(config.partnerships()) == {"ann", "\xe9", "greedy"}
    clashing = (" ann", "ann ", "greedy", "e\u0301")
    assert set(reasons(config)) == {f"entries/{name}" for name in clashing}


def test_a_folder_that_enters_another_way_is_not_left_out(tmp_path):
    submit(tmp_path, "ann", "command: x")
    submit(tmp_path, "bob", "command: x", "bot.yml")
    submit(tmp_path, "cy", "", "bot.py")
    submit(tmp_path, "di", "command: x", "Bot.yaml.txt")
    bots = [
        EACH,
        {"each": "entries/*/bot.yml"},
        {"name": "cy", "command": "x", "dir": "entries/cy"},
    ]
    config = load_config(write_ladder(tmp_path, bots))
    assert list(reasons(config)) == ["di"]
    assert reasons(config)["di"].endswith("only Bot.yaml.txt")
    assert str(tmp_path / "entries/di") in config.submissions
