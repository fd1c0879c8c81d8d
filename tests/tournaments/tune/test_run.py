"""`tune` and `run_tuning`."""

import csv
import json
import shlex

import pytest
import yaml

from support.bots import own
from support.cluster import Cluster
from support.command import twentynine, write_ladder
from support.report_runs import page_of
from support.tunable import greedy, reseeded
from twentynine.results.store.reader import Store
from twentynine.results.text.tuning import render_tuning
from twentynine.tournaments import InputError, Progress, TuningProgress, Workload, run_tuning

QUICK = {"seed": 1, "move_time": "20s", "workers": 1, "rules": {"max_deals": 4}}
HOSTILE = "<b>=`x`"


def careful(turn):
    """Plays this share of its cards as greedy would. It can't bear to be loud."""
    if turn.options.get("loudness", 0) > 8:
        raise ValueError("too loud")
    if turn.phase == "play" and turn.seed % 1000 >= 1000 * turn.options["care"]:
        return turn.legal[turn.seed // 1000 % len(turn.legal)]
    return greedy(turn)


@pytest.fixture(scope="module")
def events():
    return []


@pytest.fixture(scope="module")
def tuned(events):
    ranges = {"care": (0.0, 0.9), "loudness": (0, 10), HOSTILE: (0, 9)}
    start = {"care": 0.4, "loudness": 7}
    keywords = {"pairs": 240, "confirm": 100, "progress": events.append}
    return run_tuning(careful, param=ranges, option=start, **keywords, **QUICK)


def test_it_finds_a_gain_and_says_which_value_ended_on_its_bound(tuned):
    assert tuned.start == {"care": 0.4, "loudness": 7, HOSTILE: 4}
    assert (tuned.over, tuned.baseline) == ("given", {"care": 0.4, "loudness": 7})
    assert (tuned.options["care"], tuned.pairs, tuned.finished) == (0.9, 240, True)
    assert 0 < tuned.low < tuned.elo < tuned.high
    assert "is stronger than careful with --option" in repr(tuned)
    assert "care ended on its upper bound, 0.9" in repr(tuned)


def test_a_parameter_that_changes_no_action_is_named_early_and_keeps_its_start(tuned):
    assert [each.idle for each in tuned.parameters] == [False, False, True]
    assert tuned.options[HOSTILE] == 4
    assert f"{HOSTILE} never changed an action" in repr(tuned)
    assert sum("misspelt" in warning for warning in tuned.warnings) == 1


def test_a_setting_that_faults_is_reported_with_its_values_and_left_behind(tuned):
    assert len(tuned.faults) > 1
    assert all(each.options["loudness"] > 8 and each.kind == "crash" for each in tuned.faults)
    assert tuned.options["loudness"] <= 8
    assert f"loudness=10 {HOSTILE}=4: crash" in repr(tuned)
    assert sum("too loud" in warning for warning in tuned.warnings) == 1
    with Store.open(tuned.folder) as store:
        assert "too loud" in store.record(tuned.faults[0].match).faults[0].detail


def test_the_standings_are_the_confirmations_and_its_deals_are_fresh(tuned):
    assert {row.name: row.matches for row in tuned.standings()} == {
        "careful (today)": 100,
        "careful (tuned)": 100,
    }
    hands = [repr(record.deals[0].hands) for record in tuned.records(history=True) if record.deals]
    assert len(set(hands)) == len(hands) > 300


def test_a_probe_is_called_a_setting_that_was_tried_and_never_retired(tuned):
    said = twentynine("replay", tuned.folder, 1, "--deal", 1).stderr
    assert "is a setting of careful that the tuning tried" in said and "retired" not in said
    table = tuned.table(history=True)
    assert "careful (step 1a) (tried)" in table and "retired" not in table
    assert {row.name: row.variant for row in tuned.standings()} == {
        "careful (today)": True,
        "careful (tuned)": True,
    }
    with pytest.raises(InputError, match="a setting that the tuning tried; add --history"):
        page_of(tuned.folder, matches=(9,))


def test_its_rounds_are_reported_as_one_run_with_the_values_moving(tuned, events):
    assert sum(isinstance(event, Workload) for event in events) == 1
    *_, last = bars = [event for event in events if isinstance(event, Progress)]
    assert all(2 * 340 < bar.planned > bar.stored for bar in bars[: len(bars) // 2])
    assert last.stored == last.planned == last.played
    assert 0 < last.starting_share < 1
    moves = [event for event in events if isinstance(event, TuningProgress)]
    assert [*dict.fromkeys(each.stage for each in moves)] == ["probe", "search", "confirmation"]
    assert len({each.options["care"] for each in moves}) > 5
    assert moves[-1].options == tuned.options


def test_each_format_has_the_values_and_a_name_stays_text(tuned):
    assert (
        json.loads(render_tuning(tuned.result, "json"))["options"] == tuned.options == tuned.tuned
    )
    rows = list(csv.DictReader(render_tuning(tuned.result, "csv").splitlines()))
    assert {row["name"]: float(row["value"]) for row in rows} == tuned.options
    for format in "table", "markdown":
        pasted = render_tuning(tuned.result, format).rpartition("\n\n")[2]
        assert yaml.safe_load(pasted) == {"options": tuned.options}
    page = page_of(tuned.folder)
    assert page.count('aria-label="The path of ') == 3
    assert HOSTILE not in page
    assert "No longer entered" not in page


def test_one_seed_gives_one_result_with_any_number_of_workers():
    keywords = {"param": "salt=0.0:1.0", "option": "salt=0.5", "pairs": 24}
    one, three = (
        run_tuning(reseeded, **keywords, **QUICK | {"workers": workers}) for workers in (1, 3)
    )
    assert (one.parameters, one.elo, one.low) == (three.parameters, three.elo, three.low)
    assert one.options == one.tuned != one.start
    assert "can't be told from zero" in repr(one)


def test_against_an_opponent_the_two_settings_get_the_same_cards():
    keywords = {"param": "care=0.0:1.0", "option": "care=0.5", "against": greedy, "pairs": 80}
    run = run_tuning(careful, **keywords, **QUICK)
    assert (run.against, run.pairs, run.confirm) == ("greedy", 80, 80)
    assert run.options["care"] > 0.7
    assert 0 < run.low < run.elo
    hands = {}
    for record in run.records(history=True):
        if "greedy" in record.teams:
            [setting] = set(record.teams) - {"greedy"}
            seat = record.teams.index(setting)
            hands.setdefault(setting, []).append((seat, record.deals[0].hands))
    assert hands["careful"] == hands["careful (tuned)"]
    assert hands["careful (step 1a)"] == hands["careful (step 1b)"] != hands["careful (step 2a)"]


def test_a_tuning_that_started_again_for_a_new_version_has_a_report(tmp_path):
    for _ in range(2):  # a function is a new version at every call
        run_tuning(careful, param="care=0.0:1.0", pairs=2, out=tmp_path / "run", **QUICK)
    assert page_of(tmp_path / "run").count('aria-label="The path of ') == 1
    assert '<span class="tag">tried</span>' in page_of(tmp_path / "run", history=True, replays=0)


def test_a_bad_start_or_a_team_is_refused_before_any_play(tmp_path):
    out = tmp_path / "run"
    with pytest.raises(InputError, match="outside its range"):
        run_tuning("greedy", param="level=1:2", option="level=3", out=out)
    config = {
        "bots": ["greedy", "random"],
        "teams": [{"name": "mix", "bots": ["greedy", "random"]}],
    }
    with pytest.raises(InputError, match="mix is a team"):
        run_tuning("mix", param="level=1:2", config=config, out=out)
    assert not out.exists()


BOT = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        most = message["options"]["most"]
        assert most < 28 and message["options"].get("threads", 1) < 9, "it won't start"
    if "id" in message:
        legal = message.get("legal", ["ready"])
        bids = message.get("phase") == "bid" and int(legal[1]) <= most
        print(json.dumps({"id": message["id"], "action": legal[bids]}), flush=True)
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """A folder with a bot's ladder, and the JSON of a tuning of it that nothing disturbed."""
    folder = tmp_path_factory.mktemp("program")
    write_ladder(folder, [own(folder, "mine", BOT, options={"most": 20})], rules={"max_deals": 3})
    return folder, tune(folder, "--out", "whole")


def tune(folder, *flags):
    words = shlex.split("tune mine --config ladder.yaml --param most=16:28 --pairs 8 --format json")
    return json.loads(twentynine(*words, *flags, cwd=folder).stdout) | {"out": None}


@pytest.mark.slow
def test_a_stopped_tuning_resumes_to_the_same_result(program, monkeypatch):
    folder, whole = program
    assert [each["options"] for each in whole["faults"]] == [{"most": 28}]

    def stop_in_the_search(event):
        if isinstance(event, TuningProgress) and event.options != {"most": 20}:
            raise KeyboardInterrupt

    monkeypatch.chdir(folder)
    keywords = {"config": "ladder.yaml", "param": "most=16:28", "pairs": 8, "out": "cut"}
    with pytest.raises(KeyboardInterrupt):
        run_tuning("mine", **keywords, progress=stop_in_the_search)
    assert "The tuning is unfinished" in page_of(folder / "cut")
    assert tune(folder, "--out", "cut", "--workers", "1") == whole

    events = []
    run_tuning("mine", **keywords, progress=events.append)
    budget, *events = [event for event in events if not hasattr(event, "step")]
    assert "the budget is too small" in budget.text
    assert {type(event) for event in events} == {Workload, Progress, TuningProgress}
    assert events[0].matches_left == events[-2].played == 0
    with pytest.raises(InputError, match="--pairs from 8 to 9"):
        run_tuning("mine", **keywords | {"pairs": 9})
    assert run_tuning("mine", **keywords, confirm=10).tuned == whole["tuned"]


@pytest.mark.slow
def test_a_parameter_that_only_keeps_the_bot_from_starting_is_not_called_misspelt(tmp_path):
    write_ladder(tmp_path, [own(tmp_path, "mine", BOT, options={"most": 20})])
    config = tmp_path / "ladder.yaml"
    run = run_tuning("mine", config=config, param="threads=1:9", pairs=2, **QUICK)
    assert [each.options for each in run.faults] == [{"threads": 9}]
    assert not run.parameters[0].idle


@pytest.mark.slow
def test_a_cluster_gives_the_same_result(program, tmp_path):
    folder, whole = program
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_workers("far", threads=2)
        assert tune(folder, "--scheduler", cluster.address) == whole


@pytest.mark.slow
def test_a_dry_run_estimates_the_whole_tuning_and_stores_nothing(tmp_path):
    done = twentynine("tune", "greedy", "--param", "level=1:2", "--dry-run", cwd=tmp_path)
    assert "1,000 to search, 250 to confirm" in done.stderr
    assert "estimate" in done.stderr
    assert not list(tmp_path.iterdir())
