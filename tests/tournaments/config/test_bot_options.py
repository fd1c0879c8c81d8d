"""`--option` and `--both-option`."""

import json

import pytest

from support.command import twentynine
from support.library import QUICK
from twentynine.protocol.errors import InputError
from twentynine.tournaments import run_gate, run_match
from twentynine.tournaments.config.flags import BotOptions
from twentynine.tournaments.config.load import load_config
from twentynine.tournaments.run.naming import config_for


@pytest.mark.parametrize(
    "value",
    ["3", "-0.5", "1e3", "007", "1:30", "no", "null", "", "'3'", "a b", "[1, x]", "{a: on}"],
)
def test_a_value_is_typed_as_in_a_config(tmp_path, value):
    path = tmp_path / "ladder.yaml"
    path.write_text(f"bots:\n  - builtin: greedy\n    options:\n      x: {value}\n")
    given = BotOptions.read({"option": f"x={value}"}).first
    assert repr(given) == repr(load_config(path).bots[0].options)


@pytest.mark.parametrize("value", ["#fff", "*.bin", "a: b", "a=b", "C:\\nets"])
def test_an_unquoted_value_is_never_taken_for_yaml(value):
    assert BotOptions.read({"option": [f"x={value}"]}).first == {"x": value}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("depth", 'takes KEY=VALUE, such as depth=3, not "depth"'),
        ("=3", "takes KEY=VALUE"),
        ("x=[1", "--option x:1: not valid YAML"),
        ("x=.nan", "--option x: JSON has no number"),
        ({"x": float("inf")}, r'--option\["x"\]: JSON has no number'),
        ([("x", 1)], "takes a mapping"),
        (3, "takes a mapping"),
    ],
)
def test_a_bad_option_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        run_match("greedy", "random", option=given)


@pytest.mark.parametrize(
    "players", [("a", "a"), ("a", "a+b"), ("a+b", "a"), ("a+b", "a+b"), ("a+b", "a+c")]
)
def test_the_first_bots_option_never_reaches_the_second(players):
    bots = [{"name": name, "builtin": "greedy", "options": {"own": 0}} for name in "abc"]
    teams = [{"bots": ["a", "b"]}, {"bots": ["a", "c"]}]
    config, names = config_for(players, {"bots": bots, "teams": teams})
    config = BotOptions.read({"option": "x=1", "both_option": {"x": 2, "y": "2"}}).apply(config)
    options = {bot.name: bot.options for bot in config.bots}
    for name, x in zip(names, (1, 2), strict=True):
        for bot in config.partnerships()[name]:
            assert options[bot] == {"own": 0, "x": x, "y": "2"}


@pytest.mark.slow
def test_a_gate_sets_an_option_for_one_side_or_both():
    keywords = {key: value for key, value in QUICK.items() if key != "matches"} | {"max_pairs": 2}
    assert run_gate("greedy", "greedy", option={"level": 1}, **keywords).differed
    assert not run_gate("greedy", "greedy", both_option={"level": 1}, **keywords).differed


@pytest.mark.slow
def test_match_and_check_take_the_flags(tmp_path):
    flags = ["--option", "level=1", "--both-option", "level=2", "--matches", 2, "--out", "run"]
    twentynine("match", "greedy", "greedy", *flags, "--move-time", "20s", cwd=tmp_path)
    done = twentynine("match", "greedy", "greedy", *flags[2:], "--move-time", "20s", cwd=tmp_path)
    assert "greedy:level=1 leaves the standings" in done.stderr and "changed" not in done.stderr
    done = twentynine("check", "greedy", "--option", "level=9", "--format", "json", status=1)
    assert "level" in json.dumps(json.loads(done.stdout))
