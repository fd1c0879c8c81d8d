"""Putting requests to a built starter, to see what reaches its strategy and what it answers."""

import json
import runpy
import shlex
import subprocess
import sys
from random import Random

import msgspec
import yaml

from support.manual import ROOT
from support.selfplay import any_rules
from twentynine.bots import Deal, Turn
from twentynine.bots.starters.scaffold import STARTERS
from twentynine.game.rules import PRESETS
from twentynine.protocol.messages import Act, Hello, Time
from twentynine.results.records.example_deals import example_deal

python_starter = runpy.run_path(str(ROOT / "bots/starters/python/bot.py"))["choose"]

# For each language: the line that opens `choose`, and code that, under the option `probe`, sends
# the typed turn back as `info`, with a number from its generator.
_PROBES = {
    "python": (
        "def choose(turn: Turn) -> str:",
        """
    if "probe" in turn.options:
        turn.info = [turn.view, turn.rules, turn.options, turn.time, turn.seed]
        turn.info.append(turn.random.random())
        return turn.legal[0]""",
    ),
    "javascript": (
        "function choose(turn) {",
        """if (turn.option("probe", 0)) {
        turn.info = [turn.view, turn.rules, turn.options, turn.time, turn.seed, turn.random()];
        return turn.legal[0]; }""",
    ),
    "cpp": (
        "std::string choose(Turn& turn) {",
        """if (turn.option("probe", 0)) {
        turn.info = {turn.view, turn.rules, turn.options, turn.time, turn.seed, turn.random()};
        return turn.legal[0]; }""",
    ),
    "rust": (
        "fn choose(turn: &mut Turn) -> String {",
        """if turn.option("probe", 0.0) > 0.0 {
        let drawn = turn.random.below(1 << 30);
        turn.info = Some(json!([turn.view, turn.rules, turn.options, turn.time, turn.seed, drawn]));
        return turn.legal[0].clone(); }""",
    ),
    "java": (
        "static String choose(Wire.Turn turn) {",
        """if (turn.option("probe", 0) > 0) {
        int drawn = turn.random.nextInt();
        turn.info = List.of(turn.view, turn.rules, turn.options, turn.time, turn.seed, drawn);
        return turn.legal.get(0); }""",
    ),
    "go": (
        "func choose(turn *Turn) string {",
        """if turn.Option("probe", 0) > 0 {
        turn.Info = []any{turn.View, turn.Rules, turn.Options, turn.Time, turn.Seed}
        turn.Info = append(turn.Info.([]any), turn.Random.Int())
        return turn.Legal[0] }""",
    ),
}


def add_probe(lang, folder):
    path, (opening, probe) = folder / STARTERS[lang].files[0], _PROBES[lang]
    before, after = path.read_text().split(opening)
    path.write_text(before + opening + probe + after)


def requests(rules, deals):
    """A request for each choice in some example deals. A hundred seeds come round again."""
    found = []
    for number in range(1, deals + 1):
        example = example_deal(rules, "starters", number)
        deal = Deal(rules, example.dealer, example.hands, number, (number % 5, -2))
        for _, action in example.actions:
            if len(deal.legal) > 1:
                place = len(found)
                time = Time(None, 2**32) if place % 2 else Time(20_000, None)
                seed = 2**31 - 1 - place % 100
                found.append(
                    Act(place + 2, deal.phase, deal.legal, seed, time, deal.view(deal.turn))
                )
            deal.apply(action)
    return found


def replies(command, folder, rules, options, acts):
    notice = {"type": "later_notice", "view": 1, "legal": {}}
    lines = msgspec.json.Encoder().encode_lines([Hello(1, 1, 0, rules, options), notice, *acts])
    words = shlex.split(command.replace("$PYTHON", shlex.quote(sys.executable)))
    done = subprocess.run(words, cwd=folder, input=lines, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    greeting, *answers = map(json.loads, done.stdout.strip().splitlines())
    assert greeting == {"id": 1}
    return answers


def assert_whole_turn_arrives(lang, folder):
    options = {"probe": 1, "name": "তাস", "nested": {"list": [0.5, None, True]}}
    views = []
    for rules in PRESETS["advanced"], any_rules(Random(29)):
        acts = requests(rules, 25)
        draws = {}
        answers = replies(STARTERS[lang].command, folder, rules, options, acts)
        for act, reply in zip(acts, answers, strict=True):
            *turn, drawn = reply["info"]
            sent = msgspec.json.encode([act.view, rules, options, act.time, act.seed])
            assert turn == json.loads(sent)
            assert draws.setdefault(act.seed, drawn) == drawn
            views.append(turn[0])
        assert len(set(draws.values())) == 100
    assert all(any(view[key] for view in views) for key in views[0])  # none was always empty


def assert_plays_like_python(lang, folder, ladder):
    """With no options, with the ladder's, which must be the code's own, and with others."""
    in_ladder = yaml.safe_load(ladder.read_text())["bots"][0]["options"]
    others = {"base": 14.5, "per_jack": 0.25, "ask_points": 3, "min_strength": 4}
    assert others.keys() == in_ladder.keys()
    for rules, given, meant in [
        (PRESETS["standard"], {}, in_ladder),
        (PRESETS["standard"], others, others),
        (PRESETS["advanced"], in_ladder, {}),
        (any_rules(Random(1)), others, others),
    ]:
        acts = requests(rules, 25)
        answers = replies(STARTERS[lang].command, folder, rules, given, acts)
        for act, reply in zip(acts, answers, strict=True):
            turn = Turn(act.phase, act.legal, act.view, rules, options=meant)
            assert reply["action"] in act.legal
            assert (reply["action"], reply.get("info")) == (python_starter(turn), turn.info), act
