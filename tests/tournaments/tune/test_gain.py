"""What a tuning's gain is measured over, which trials count, and which options it hands back."""

import html
import json

import pytest

from support.bots import own
from support.command import write_ladder
from support.report_runs import page_of
from support.tunable import BIDDER
from twentynine.results.text.tuning import render_tuning
from twentynine.tournaments import run_tuning
from twentynine.tournaments.config.load import load_config

QUICK = {"seed": 1, "move_time": "20s", "workers": 1, "rules": {"max_deals": 2}}
QUICK |= {"pairs": 16, "confirm": 24}


def bidder(turn):
    """Bids `most` whenever it may. No value is better than its default."""
    most = str(turn.options.get("most", 16) + turn.options.get("daring", 0))
    return most if most in turn.legal else turn.legal[0]


def brittle(turn):
    """Crashes when it defends against a high bid."""
    if turn.phase == "play" and turn.view.bid >= 20 and (turn.view.bidder - turn.view.seat) % 2:
        raise ValueError("too high")
    return bidder(turn)


def tune(function, options=None, **keywords):
    config = {"bots": [{"name": "mine", "function": function, "options": options or {}}, "random"]}
    return run_tuning("mine", config=config, **QUICK | {"param": "most=16:26"} | keywords)


def assert_claims_nothing(run, today):
    assert (run.improved, run.baseline) == (False, today)
    assert run.low is None or run.low <= 0
    texts = [render_tuning(run.result, format) for format in ("table", "markdown")]
    assert not any("options:\n" in text for text in [*texts, page_of(run.folder, replays=0)])


@pytest.mark.parametrize(
    ("today", "keywords"),
    [
        ({}, {}),
        ({}, {"option": "most=24"}),
        ({"most": 16}, {"option": "most=24"}),
        pytest.param({}, {"both_option": "most=24", "against": "random"}, marks=pytest.mark.slow),
        ({"most": 16}, {"option": "daring=4"}),
    ],
)
def test_the_gain_is_over_the_bot_as_it_plays_today(today, keywords):
    run = tune(bidder, today, **keywords)
    assert (run.over, run.baseline) == ("today", today)
    assert run.elo is not None
    assert {row.name for row in run.standings()} - {"random"} == {"mine (today)", "mine (tuned)"}
    assert_claims_nothing(run, today)


def test_a_bot_with_no_value_of_today_gets_no_gain_over_the_middle():
    run = tune(lambda turn: turn.options["most"] and bidder(turn))
    assert (run.elo, run.finished) == (None, True)
    assert run.tuned["most"] < run.start["most"]
    assert "give today's value with --option" in repr(run)
    assert any("no gain can be measured" in warning for warning in run.warnings)
    assert_claims_nothing(run, {})


@pytest.mark.slow
def test_a_program_that_cannot_start_without_its_option_is_measured_with_it(tmp_path):
    write_ladder(tmp_path, [own(tmp_path, "mine", BIDDER.replace('.get("most", 16)', '["most"]'))])
    keywords = QUICK | {"param": "most=16:26", "option": "most=24", "pairs": 2, "confirm": 2}
    run = run_tuning("mine", config=tmp_path / "ladder.yaml", **keywords)
    assert (run.over, run.baseline, run.left_out) == ("given", {"most": 24}, [])
    assert "can't play without --option" in repr(run)


@pytest.mark.parametrize(
    "on_fault", ["forfeit", pytest.param("substitute", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("against", [None, brittle])
def test_the_search_does_not_learn_to_crash_its_rival(against, on_fault):
    mine = bidder if against else brittle
    run = tune(mine, {"most": 18}, against=against, on_fault=on_fault, pairs=24)
    assert run.tuned["most"] < 20
    if against:
        assert ("search", "brittle") in [(each.stage, each.bot) for each in run.left_out]
        assert "of the search, for a fault by brittle (crash)" in repr(run)
        assert "for a fault by brittle (crash)" in page_of(run.folder, replays=0)


@pytest.mark.parametrize("against", [None, brittle])
def test_a_confirmation_of_forfeits_shows_no_gain(against):
    run = tune(bidder if against else brittle, param="most=22:26", against=against)
    [left] = [each for each in run.left_out if each.stage == "confirmation"]
    assert (left.bot, left.kind, run.elo) == ("brittle" if against else "mine", "crash", None)
    assert "No gain can be measured" in repr(run)
    assert_claims_nothing(run, {})


@pytest.mark.slow
def test_todays_rare_fault_is_left_out_and_the_rest_counts():
    def flaky(turn):
        assert turn.options["most"] < 26 or turn.seed % 1500
        return bidder(turn)

    run = tune(flaky, {"most": 26}, against="random", confirm=60)
    [left] = [each for each in run.left_out if each.stage == "confirmation"]
    assert (left.bot, run.improved) == ("mine", True)
    assert f"in {60 - left.trials} trials on fresh deals" in repr(run)


@pytest.mark.slow
def test_tuned_values_that_crash_now_and_then_are_not_recommended():
    def flaky(turn):
        assert turn.options["most"] == 26 or turn.seed % 1500
        return bidder(turn)

    run = tune(
        flaky, {"most": 26}, param="most=16:20", option="most=18", against="random", confirm=60
    )
    assert run.low > 0 and not run.improved
    assert "faulted with the tuned values too" in repr(run) and "options:" not in repr(run)


def test_a_substituted_move_wins_nothing():
    def overbids(turn):
        assert turn.phase != "bid" or turn.options["most"] == 16  # the substitute passes
        return "26" if "26" in turn.legal else turn.legal[0]

    keywords = {"param": "most=17:26", "option": "most=20", "on_fault": "substitute"}
    run = tune(overbids, {"most": 16}, **keywords, rules={"max_deals": 1})
    assert run.high < 0
    assert_claims_nothing(run, {"most": 16})


def test_a_clear_gain_gives_all_the_options_and_publishes_no_secret(tmp_path):
    fixed = {"daring": 1, "pin": 48214821, "deep": {"list": [1e-5, "1e3", "tRue", "s3cr3t", None]}}
    run = tune(bidder, {"most": 25, **fixed}, option="note=hunter2")
    whole = {**run.tuned, **fixed, "note": "hunter2"}
    assert (run.improved, run.options) == (True, whole)
    assert json.loads(render_tuning(run.result, "json"))["options"] == whole
    block = repr(run).rpartition("\n\n")[2].replace("\n", "\n    ")
    ladder = tmp_path / "ladder.yaml"
    ladder.write_text(f"bots:\n  - builtin: greedy\n    {block}\n  - builtin: random\n")
    assert repr(load_config(ladder).bots[0].options) == repr(whole)
    for text in render_tuning(run.result, "markdown"), page_of(run.folder, replays=0):
        assert "daring: 1" in text and "note: …" in html.unescape(text)
        assert not any(secret in text for secret in ("48214821", "s3cr3t", "hunter2"))


@pytest.mark.parametrize(
    ("pairs", "confirm", "named"),
    [(4, 100, "--pairs 4"), (100, 8, "--confirm 8 can seldom tell less than 137"), (100, 100, "")],
)
def test_a_small_budget_is_warned_of_before_play(pairs, confirm, named):
    def stop(event):
        raise LookupError(getattr(event, "text", ""))

    with pytest.raises(LookupError) as first:
        tune(bidder, {"most": 16}, pairs=pairs, confirm=confirm, progress=stop)
    assert ("too small" in str(first.value)) == bool(named)
    assert named in str(first.value)


REMEMBERS = """
from good import answer, messages
seen = set()
for message in messages():
    if "seed" in message:
        assert message["seed"] not in seen, "these cards again"
        seen.add(message["seed"])
    if "id" in message:
        answer(message)
"""


@pytest.mark.slow
def test_the_rival_of_two_settings_is_never_dealt_the_same_cards_twice(tmp_path):
    config = write_ladder(tmp_path, [own(tmp_path, "rival", REMEMBERS)], rules={"max_deals": 1})
    keywords = {"param": {"most": (15, 24)}, "pairs": 16, "confirm": 4, "workers": 1}
    run = run_tuning(bidder, config=config, against="rival", **keywords)
    assert run.matches(history=True) and not run.matches(fault="any", history=True)
