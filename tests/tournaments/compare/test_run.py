"""`compare` and `run_comparison`."""

import csv
import json
import shlex

import pytest

from support.bots import marked, own
from support.changes import FLAWS, greedy
from support.command import twentynine, write_ladder
from twentynine.bots import Bot
from twentynine.results.store.reader import Store
from twentynine.results.text.comparison import render_comparison
from twentynine.tournaments import InputError, Progress, run_comparison

QUICK = {"seed": 1, "move_time": "20s", "workers": 1, "rules": {"max_deals": 4}}


@pytest.fixture(scope="module")
def flawed():
    return run_comparison(FLAWS["calls"], greedy, pairs=25, **QUICK)


def test_only_the_part_with_the_flaw_differs(flawed):
    auction, calls, attack, defence = flawed.parts
    assert [part.part for part in flawed.parts] == ["auction", "calls", "attack", "defence"]
    for part in auction, attack, defence:
        assert (part.elo, part.low, part.high, part.differed, part.examples) == (0, 0, 0, 0, [])
    assert calls.low < calls.elo < calls.high
    assert 0.2 < calls.differed < 0.7
    assert (auction.pairs, calls.pairs) == (20, 25)  # one is clear, and the other is not


def test_an_example_is_the_table_at_which_the_bot_took_its_action(flawed):
    examples = flawed.parts[1].examples
    assert [each.cost for each in examples] == sorted((e.cost for e in examples), reverse=True)
    assert len(examples) == 3
    with Store.open(flawed.folder) as store:
        for each in examples:
            assert (each.phase, each.action, each.donor_action) == ("double", "double", "pass")
            record = store.record(each.match)
            assert record.seats[each.seat] == flawed.bot
            assert (each.seat, "double") in record.deals[each.deal - 1].actions
    shown = twentynine(*shlex.split(examples[0].replay)[1:])
    assert f"Deal {examples[0].deal}:" in shown.stdout
    assert examples[0].donor_replay in shown.stderr


def test_each_format_has_every_part(flawed):
    rows = list(csv.DictReader(render_comparison(flawed.result, "csv").splitlines()))
    assert [row["part"] for row in rows] == ["auction", "calls", "attack", "defence", "whole"]
    assert float(rows[1]["elo"]) == flawed.parts[1].elo
    for format in "table", "markdown":
        text = render_comparison(flawed.result, format)
        assert text.count("no difference") == 3
        assert flawed.parts[1].examples[0].replay in text


@pytest.mark.slow
@pytest.mark.parametrize("planted", ["auction", "attack", "defence"])
def test_a_flaw_shows_in_its_own_part_alone(planted):
    run = run_comparison(FLAWS[planted], greedy, pairs=8, **QUICK | {"rules": "advanced"})
    assert [part.part for part in run.parts if part.differed] == [planted]


class NoteTaker(Bot):
    """`greedy`, but it crashes unless it was sent each of its seat's turns in the deal so far."""

    def start(self, seat, rules, options):
        self.phases = []

    def act(self, turn):
        view = turn.view
        self.phases.append(turn.phase)
        bids = sum(call.seat == view.seat for call in view.auction)
        if turn.phase != "bid" and view.bidder != view.dealer:  # the dealer's may be forced
            assert self.phases.count("bid") == bids
            assert ("trump" in self.phases) == (view.bidder == view.seat)
        turn.info = turn.options["who"]
        return greedy(turn)

    def deal_end(self, view, result):
        self.phases = []


def test_bots_that_keep_notes_miss_nothing_and_each_decides_only_its_part():
    options = {"option": {"who": "bot"}, "donor_option": "who=donor"}
    run = run_comparison(NoteTaker(), NoteTaker(), pairs=2, **options, **QUICK)
    assert [part.faults for part in run.parts] == [0] * 4
    assert "never differed" in repr(run)
    lent = {part.part: set() for part in run.parts}
    for each in run.decisions():
        if " with " in each.bot and each.info == "donor":
            is_declaring = each.phase == "play" and each.view.declarer % 2 == each.seat % 2
            lent[each.bot.split()[-1]].add(each.phase + " as declarer" * is_declaring)
    assert {part: phases - {"marriage", "redouble"} for part, phases in lent.items()} == {
        "auction": {"bid", "trump"},
        "calls": {"double"},
        "attack": {"play as declarer"},
        "defence": {"play"},
    }


def cannot_defend(turn):
    if turn.phase == "play" and turn.view.declarer % 2 != turn.view.seat % 2:
        raise KeyError(turn.options["key"])
    return greedy(turn)


@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1])
def test_a_fault_costs_the_bot_that_made_it_and_its_secrets_are_masked(sign):
    bots, flag = (cannot_defend, greedy)[::sign], "option" if sign > 0 else "donor_option"
    run = run_comparison(*bots, pairs=4, **{flag: "key=s3cret-token"}, **QUICK)
    assert [part.part for part in run.parts if part.differed] == ["defence"]
    assert sign * run.parts[3].elo > 200
    assert "faults, with each forfeit" in repr(run)
    faults = str(run.matches(fault="any"))
    assert "(the fault is cannot_defend's)" in faults
    assert "s3cret" not in faults
    if sign > 0:
        assert run.parts[3].examples[0].action is None


@pytest.mark.slow
def test_the_command_resumes_to_the_same_figures_and_leaves_no_process(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_MARK", str(tmp_path))
    mine = own(tmp_path, "mine", "from good import play\nplay()")
    first = "from good import *\nfor r in requests(): say(id=r['id'], action=r['legal'][0])"
    config = write_ladder(tmp_path, [mine, own(tmp_path, "first", first)], rules={"max_deals": 3})
    words = ("compare", "mine", "first", "--config", config, "--format", "json")
    words += ("--out", tmp_path / "run")
    twentynine(*words, "--pairs", 2, "--workers", 1)
    done = twentynine(*words, "--pairs", 5, "--workers", 2)
    assert "10 trials stored" in done.stderr
    assert not marked(tmp_path)
    whole = run_comparison("mine", "first", config=config, pairs=5, workers=1)
    printed = json.loads(done.stdout)
    for found, wanted in zip(printed["parts"], whole.parts, strict=True):
        assert found | {"examples": None} == wanted | {"examples": None}
    assert printed["whole"] == whole.whole
    assert whole.whole.differed > 0
    assert json.loads(twentynine(*words, "--pairs", 3).stdout)["whole"]["pairs"] == 3
    refused = twentynine("run", config, "--out", tmp_path / "run", status=2)
    assert "the kind of run from comparison to ladder" in refused.stderr


@pytest.mark.slow
def test_a_hybrid_plays_its_donor_as_it_was_when_the_run_began(tmp_path):
    config = write_ladder(tmp_path, [own(tmp_path, "donor", "from good import play\nplay()")])

    def edit(event):
        if isinstance(event, Progress) and not event.played:
            (tmp_path / "donor/bot.py").write_text("raise SystemExit")

    run = run_comparison(greedy, "donor", config=config, progress=edit, **QUICK)
    assert run.matches() and not run.matches(fault="any")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"pairs": 0}, "--pairs can't be 0"),
        ({"donor_option": "level"}, "--donor-option takes KEY=VALUE"),
        (
            {
                "config": {
                    "bots": ["greedy", "random"],
                    "teams": [{"name": "us", "bots": ["greedy", "random"]}],
                }
            },
            "us is a team",
        ),
    ],
)
def test_bad_input_is_refused_before_any_play(keywords, message):
    with pytest.raises(InputError, match=message):
        run_comparison("us" if "config" in keywords else "random", "greedy", **keywords)
