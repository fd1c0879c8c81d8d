"""A bot that is named with a revision or options, and dotted keys."""

import json

import pytest

from support.command import twentynine
from support.library import QUICK, plays
from support.repos import RUINED, commit, commit_later, git, ladder, needs_git, project, write
from twentynine.results.store.options import with_settings
from twentynine.results.store.reader import Store
from twentynine.tournaments import (
    InputError,
    NoVerdict,
    run_gate,
    run_ladder,
    run_match,
    run_tuning,
)
from twentynine.tournaments.run.naming import config_for

OPTIONS = {"depth": 1, "bid": {"most": 18, "least": 16}}
CONFIG = {
    "bots": [
        {"name": "mine", "command": "x", "options": OPTIONS},
        {"name": "mine@home", "builtin": "greedy"},
    ],
    "teams": [{"bots": ["mine", "mine@home"], "name": "duo"}],
}


def bots_of(*players, options=()):
    config, names = config_for(players, CONFIG, options)
    bots = {bot.name: bot for bot in config.bots}
    return {name: bots[config.partnerships()[name][0]] for name in names}


def test_options_follow_a_name_and_leave_the_entry_as_it_is():
    word = "mine:depth=3,bid.most=20,suits=[C, D],style=aggressive"
    found = bots_of(word, "mine", "expert:samples=0", "duo:depth=2", "duo")
    bid = {"most": 20, "least": 16}
    assert found[word].options == {
        "depth": 3,
        "bid": bid,
        "suits": ["C", "D"],
        "style": "aggressive",
    }
    assert found["mine"].options == found["duo"].options == OPTIONS
    assert found["duo:depth=2"].options["depth"] == 2
    house = found["expert:samples=0"]
    assert (house.builtin, house.options) == ("expert", {"samples": 0})


def test_an_exact_name_wins_and_a_command_line_is_never_split():
    found = bots_of("mine@home", "mine@home:level=1", "python3 mine@main:x=1", "./mine:x=1")
    assert [bot.revision for bot in found.values()] == [None] * 4
    assert found["mine@home:level=1"].builtin == "greedy"
    assert found["python3 mine@main:x=1"].command == ("python3", "mine@main:x=1")
    assert found["./mine:x=1"].options == {}


def test_a_bot_that_is_named_twice_is_told_apart_by_its_options():
    assert list(bots_of("mine", "mine", options=[{"depth": 3}])) == ["mine:depth=3", "mine"]
    assert list(bots_of("mine", "greedy", options=[{"depth": 3}])) == ["mine", "greedy"]
    assert list(bots_of("mine", "mine")) == ["mine", "mine-2"]


@pytest.mark.slow
def test_a_secret_in_a_name_or_in_the_opponents_command_is_not_published(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    write(tmp_path, project())
    sides = "mine:bid=0,cfg={password: SEKRET1}", "mine:token=SEKRET2"
    words = ["gate", *sides, "--against", "$PYTHON -SB bot.py --token=SEKRET3", "--max-pairs", 2]
    flags = ["--junit", "gate.xml", "--format", "markdown", "--out", "run"]
    shown = [twentynine(*words, *flags, cwd=tmp_path, status=3).stdout]
    shown += [(tmp_path / name).read_text() for name in ("summary.md", "gate.xml")]
    twentynine("report", "run", "--out", "page.html", cwd=tmp_path)
    shown += [(tmp_path / "page.html").read_text(), twentynine("export", tmp_path / "run").stdout]
    shown += [twentynine("standings", tmp_path / "run", "--format", "markdown").stdout]
    assert not [text for text in shown if "SEKRET" in text]
    assert "mine:bid=0,cfg=…" in shown[-1]
    assert (
        "would publish" in twentynine("gate", *sides, "--artifact", cwd=tmp_path, status=2).stderr
    )
    assert (
        next(iter(bots_of("mine", "mine", options=[{"a": {"key": "SEKRET456"}}])))
        == 'mine:a={"key":"…"}'
    )


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("mine@", "has no revision after its @"),
        ("mine:", "takes KEY=VALUE"),
        ("mine:depth", "takes KEY=VALUE"),
        ("mine:depth=3,bid", "KEY=VALUE after each comma"),
        ("mine:depth.most=3", "the option depth is no mapping"),
        ("greedy@main", "greedy comes with twentynine"),
        ("mien:depth=3", 'did you mean "mine"'),
    ],
)
def test_a_bad_spelling_is_refused(word, message):
    with pytest.raises(InputError, match=message):
        bots_of(word)


def test_a_dotted_key_that_the_options_have_is_not_split():
    assert with_settings({"a.b": 1}, {"a.b": 2, "c.d.e": 3}) == {"a.b": 2, "c": {"d": {"e": 3}}}


def nested(turn):
    assert turn.options["bid"].keys() == {"most", "least"} and len(turn.options) == 1
    bids = turn.phase == "bid" and int(turn.legal[1]) <= turn.options["bid"]["most"]
    return turn.legal[bids]


@pytest.mark.slow
def test_a_tuning_reaches_into_a_mapping():
    bots = [{"name": "mine", "function": nested, "options": {"bid": OPTIONS["bid"]}}]
    keywords = {key: value for key, value in QUICK.items() if key != "matches"}
    found = run_tuning("mine", config={"bots": bots}, param="bid.most=16:24", pairs=8, **keywords)
    assert (found.start, found.fixed, found.faults) == ({"bid.most": 18}, ["bid.least"], [])
    assert found.options == {"bid": {"most": found.tuned["bid.most"], "least": 16}}


@pytest.fixture
def repo(tmp_path):
    """Its bot is ruined by its code on feature/x, and by its options on bold."""
    repo = commit_later(tmp_path / "repo", project() | {".gitignore": "runs\nnet.bin\n"})
    for branch, files in (
        ("feature/x", {"strategy.py": RUINED}),
        ("bold", ladder(options={"bid": -1})),
    ):
        git(repo, "checkout", "-qb", branch, "main")
        commit(repo, files)
    git(repo, "checkout", "-q", "main")
    return repo


def wins(repo, *players):
    run = run_match(*players, config=repo / "ladder.yaml", matches=4, seed=1)
    return {row.name: row.wins for row in run.standings()}


@needs_git
@pytest.mark.slow
def test_a_revision_has_its_own_files_and_entry(repo):
    assert wins(repo, "mine@feature/x", "mine@main") == {"mine@main": 4, "mine@feature/x": 0}
    assert wins(repo, "mine@bold", "mine@bold:bid=0") == {"mine@bold:bid=0": 4, "mine@bold": 0}
    twentynine("check", "mine@feature/x", "--rules", "standard", cwd=repo)
    assert "no revision" in twentynine("match", "mine", "mine@nope", cwd=repo, status=2).stderr
    assert not git(repo, "status", "--porcelain")
    write(repo, {"own.yaml": ladder(name="low", options={"bid": 1})["ladder.yaml"]})
    config, _ = config_for(["low@bold"], repo / "own.yaml")  # git doesn't hold that config
    assert config.playing()[0].options == {"bid": 1}


@needs_git
@pytest.mark.slow
def test_a_config_pins_a_revision_and_runs_lists_the_commits(repo):
    old = {"name": "old", "command": "$PYTHON -SB bot.py", "revision": "feature/x"}
    write(repo, ladder(old))
    run = run_ladder(repo / "ladder.yaml", matches=4, seed=1)
    assert [(row.name, row.wins) for row in run.standings()] == [("mine", 4), ("old", 0)]
    [listed] = json.loads(twentynine("runs", "--format", "json", cwd=repo).stdout)
    assert listed["bots"] == [
        {"name": "mine", "commit": git(repo, "rev-parse", "main").strip(), "edited": True},
        {"name": "old", "commit": git(repo, "rev-parse", "feature/x").strip(), "edited": False},
    ]


@needs_git
@pytest.mark.slow
def test_a_gate_against_its_own_revision_is_one_with_baseline_ref(repo):
    keywords = {"config": repo / "ladder.yaml", "seed": 1, "elo0": -300}
    assert run_gate("mine", "mine@main", **keywords).stopped_by == "unchanged"
    assert run_gate("mine:bid=-1", "mine@main", **keywords).summary.startswith("FAIL: mine:bid=-1")
    spelt = run_gate("mine", "mine@main", option="bid=-1", **keywords)
    flagged = run_gate("mine", baseline_ref="main", option="bid=-1", **keywords)
    assert (spelt.verdict, spelt.summary) == ("fail", flagged.summary)
    assert plays(spelt) == plays(flagged)
    assert run_gate("mine@bold", "mine@main", **keywords).verdict == "fail"
    against = run_gate("mine", "mine@bold", against="mine@main", **keywords)
    assert (against.verdict, against.against) == ("pass", "mine@main")
    with Store.open(against.folder) as store:
        assert len(store.entrants()) == 3


@needs_git
@pytest.mark.slow
def test_a_revision_that_cannot_be_known_is_refused_in_any_command(repo):
    write(repo, {"net.bin": "newer than every commit"})
    with pytest.raises(NoVerdict, match=r"git doesn't hold .*net\.bin"):
        wins(repo, "mine@main", "greedy")
    write(repo, ladder(shared=["net.bin"]))
    assert "mine@main" in wins(repo, "mine@main", "greedy")
