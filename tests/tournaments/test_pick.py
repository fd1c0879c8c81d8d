"""`pick` and `run_pick`."""

import json

import pytest

from support.changes import careless, greedy
from support.command import standings, twentynine
from support.repos import RUINED, commit, git, needs_git, project
from twentynine.tournaments import InputError, Note, Progress, Workload, run_pick

QUICK = {"seed": 1, "move_time": "20s", "workers": 1, "rules": {"max_deals": 4}}
RANDOM = careless(1)
BOTS = (RANDOM, greedy, careless(0.5))


def figures(run):
    return run.best, run.chance, run.trials, [{**bot, "think_mean_ms": 0} for bot in run.bots]


def test_it_drops_the_others_and_says_so():
    events = []
    run = run_pick(*BOTS, margin=50, progress=events.append, **QUICK)
    first, best, other = run.bots
    assert (run.best, run.settled, run.trials) == (best.name, True, best.trials + other.trials)
    assert first.dropped and other.dropped and not best.dropped
    assert best.low > 0 and best.think_mean_ms > 0
    said = [event.text for event in events if isinstance(event, Note)]
    assert f"{other.name} was dropped after {other.trials} trials." in said
    assert repr(run).startswith(best.name)


@pytest.mark.slow
def test_a_resumed_pick_ends_as_an_unbroken_one_does(tmp_path):
    bots = "greedy:level=1", "greedy", "random"
    whole = run_pick(*bots, max_pairs=20, **QUICK | {"workers": 2})
    early = run_pick(*bots, max_pairs=5, out=tmp_path, **QUICK)
    assert (early.settled, early.trials) == (False, 10)
    events = []
    resumed = run_pick(*bots, max_pairs=20, out=tmp_path, progress=events.append, **QUICK)
    assert figures(resumed) == figures(whole)
    played = [event.played for event in events if isinstance(event, Progress)]
    assert played[-1] == 2 * (whole.trials - early.trials)


@pytest.mark.slow
def test_a_bot_named_twice_meets_the_opponent_on_the_same_deals():
    run = run_pick(
        "greedy", "greedy", against="random", both_option="level=1", max_pairs=8, **QUICK
    )
    assert (run.against, run.trials, run.bots[1].same_as) == ("random", 16, "greedy")
    assert repr(run).startswith("greedy and greedy-2 played alike")


def test_faults_forfeit_and_count():
    def crashes(turn):
        raise RuntimeError

    run = run_pick(crashes, RANDOM, **QUICK)
    assert (run.best, run.settled) == ("careless", True)
    assert run.faults["crashes"] >= run.trials
    assert "by crashes" in repr(run)


def test_a_dry_run_plays_nothing(tmp_path):
    workload = run_pick(*BOTS, dry_run=True, out=tmp_path / "run", **QUICK)
    assert isinstance(workload, Workload) and workload.estimate_seconds > 0
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("bots", "keywords", "message"),
    [
        (["greedy"], {}, "two bots or more"),
        (["greedy"], {"against": "random"}, "two bots or more"),
        (BOTS, {"margin": -1}, "--margin can't be -1"),
        (BOTS, {"margin": float("nan")}, "--margin can't be nan"),
        (BOTS, {"margin": "wide"}, "--margin can't be 'wide'"),
        (BOTS, {"max_pairs": 0}, "--max-pairs can't be 0"),
    ],
)
def test_bad_input_is_refused(bots, keywords, message):
    with pytest.raises(InputError, match=message):
        run_pick(*bots, **keywords)


@needs_git
@pytest.mark.slow
def test_the_command_picks_a_branch_and_the_standings_agree(tmp_path):
    repo = commit(tmp_path, project())
    git(repo, "switch", "-c", "ruined")
    commit(repo, {"strategy.py": RUINED})
    words = ["pick", "mine@ruined", "mine@main", "--seed", 1, "--out", "run", "--format", "json"]
    done = twentynine(*words, cwd=repo)
    found = json.loads(done.stdout)
    assert (found["best"], found["settled"]) == ("mine@main", True)
    assert f"mine@ruined was dropped after {found['trials']} trials." in done.stderr
    rated = standings(repo / "run")
    lead = rated["mine@main"]["elo"] - rated["mine@ruined"]["elo"]
    assert lead == pytest.approx(found["bots"][1]["elo"], abs=0.1)
    assert "Nothing is left to play" in twentynine(*words, cwd=repo).stderr
