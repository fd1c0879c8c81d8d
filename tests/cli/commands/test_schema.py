"""`twentynine schema`, held to real traffic, exports and configs."""

import json
import sys
from functools import cache

import pytest
import yaml
from jsonschema import Draft202012Validator

from support.command import records, twentynine, write_ladder
from support.manual import ROOT
from twentynine.bots.starters.scaffold import STARTERS, write_starter

# A kit bot with `info`, behind a tap on both pipes. It fouls once, so that a record has a fault.
BOT = """\
from twentynine.bots import run
def choose(turn):
    turn.info = {"choices": len(turn.legal)}
    if turn.view.deal == 3 and turn.view.seat == 0 and len(turn.view.auction) == 2:
        return "nonsense"
    return turn.random.choice(turn.legal[:2] if turn.phase == "bid" else turn.legal)
run(choose)
"""


@cache
def validator(name):
    schema = json.loads(twentynine("schema", name).stdout)
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    (folder / "bot.py").write_text(BOT)
    tapped = ["sh", "-c", 'tee heard.$$ | "$0" bot.py | tee said.$$', sys.executable]
    rules = {"preset": "advanced", "single_hand": False, "match_points": 20, "max_deals": 4}
    bots = [{"name": "tapped", "command": tapped}, "greedy"]
    twentynine("run", write_ladder(folder, bots, rules=rules, workers=1, on_fault="substitute"))
    return folder


def lines(folder, pattern):
    texts = [file.read_text() for file in sorted(folder.glob(f"runs/*/written/tapped/{pattern}"))]
    return [json.loads(line) for text in texts for line in text.splitlines() if line]


def test_all_that_a_bot_is_sent_fits(played):
    heard = lines(played, "heard.*")
    assert {message["type"] for message in heard} == {"hello", "act", "deal_end", "match_end"}
    for message in heard:
        validator("message").validate(message)
    act = next(message for message in heard if message["type"] == "act")
    assert validator("message").is_valid(act | {"later_key": 1})
    assert not validator("message").is_valid(act | {"phase": "dance"})
    assert not validator("message").is_valid(act | {"view": act["view"] | {"hand": "JH"}})


def test_all_that_a_bot_replies_fits(played):
    said = lines(played, "said.*")
    assert {tuple(reply) for reply in said} == {("id",), ("id", "action", "info")}
    for reply in [*said, {"id": 1, "name": "ann", "version": "2"}, {"id": 2, "action": 17}]:
        validator("reply").validate(reply)
    for wrong in ({"action": "JH"}, {"id": "2", "action": "JH"}, {"id": 2, "action": ["JH"]}):
        assert not validator("reply").is_valid(wrong)


def test_exports_and_lone_deals_fit(played):
    exported = records(played / "ladder.yaml")
    assert any(record["faults"] for record in exported)
    for record in [*exported, *lines(ROOT / "tests" / "data", "rule-cases.jsonl")[::20]]:
        validator("record").validate(record)
    assert not validator("record").is_valid(exported[0] | {"end": "boredom"})


def test_exported_decisions_fit(played):
    exported = twentynine("export", played / "ladder.yaml", "--views").stdout.splitlines()
    decisions = [json.loads(line) for line in exported[::10]]
    assert {decision["info"] is None for decision in decisions} == {True, False}
    for decision in decisions:
        validator("decision").validate(decision)
    assert not validator("decision").is_valid(decisions[0] | {"legal": "JH"})


def test_real_configs_fit(played, tmp_path):
    for lang in STARTERS:
        write_starter(tmp_path / lang, lang)
    examples = (ROOT / "tournaments" / "examples").glob("*.yaml")
    for path in [played / "ladder.yaml", *tmp_path.glob("*/ladder.yaml"), *examples]:
        validator("config").validate(yaml.safe_load(path.read_text()))
    assert not validator("config").is_valid({"bots": [{"name": "a", "comand": "./a"}]})


def test_an_unknown_name_lists_the_known_ones():
    assert "'message', 'reply', 'record'" in twentynine("schema", "mesage", status=2).stderr
