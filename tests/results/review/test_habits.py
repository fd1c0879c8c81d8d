"""Finding habits, with made-up values in place of `expert`'s, so that the truth is known."""

from collections import Counter
from random import Random

import pytest

from support.matches import lively, refereed
from support.plants import mended
from support.selfplay import any_rules, play_match
from twentynine.bots import Rules
from twentynine.results.records.decisions import decisions
from twentynine.results.review.habits import Sample, confirmed, find_habits, value_match
from twentynine.results.review.outcomes import endings, outcomes
from twentynine.results.review.situations import describe


@pytest.fixture(scope="module")
def records():
    found = [refereed(Rules(match_points=99, max_deals=20), bytes([key])) for key in range(12)]
    for number, record in enumerate(found, 1):
        record.match = number
    return found


def advisor_of(value, noise=0.1):
    random = Random(5)

    def advisor(phase, actions, view, rules, samples):
        values = [value(phase, action, view) + random.gauss(0, noise) for action in actions]
        return values, [0.0] * len(actions)

    return advisor


def habits(records, advisor):
    sample = Sample()
    for record in records:
        sample.add(value_match(advisor, record, "ann")["ann"])
    return find_habits("ann", sample)


def doubles_pay_from_18(phase, action, view):
    return (0.5 if view.bid >= 18 else -0.5) if action == "double" else 0


def test_noise_alone_is_seldom_called_a_habit(records):
    bot, _ = habits(records, advisor_of(lambda *_: 0))
    assert len(bot.habits) <= 4 and all(habit.cost < 1.5 for habit in bot.habits)


def test_a_rule_is_found_with_its_condition_and_its_exact_cost(records):
    bot, _ = habits(records, advisor_of(doubles_pay_from_18, noise=0))
    texts = {habit.text: habit for habit in bot.habits}
    assert texts.keys() == {
        "As a defender, when the bid is 18 or more, it passes. It should double.",
        "As a defender, when the bid is 17 or less, it doubles. It should pass.",
    }
    passes = sum(
        (made.phase, made.action) == ("double", "pass") and made.view.bid >= 18
        for record in records
        for made in decisions(record, "ann")
    )
    [habit] = [habit for habit in bot.habits if habit.chose == "pass"]
    assert (habit.phase, habit.role, habit.position, habit.better) == (
        "double", "defender", None, "double",
    )  # fmt: skip
    assert (habit.times, habit.cost) == (passes, round(100 * 0.5 * passes / 240, 2))
    assert 0 < habit.low < habit.cost < habit.high


def test_the_same_deals_again_do_not_narrow_an_interval(records):
    advisor = advisor_of(doubles_pay_from_18, noise=0)
    once, twice = (habits(each, advisor)[0].habits[0] for each in (records, records * 2))
    assert (twice.times, twice.low, twice.high) == (2 * once.times, once.low, once.high)


def test_advice_to_bid_always_has_a_cap(records):
    def low_bids_pay(phase, action, view):
        return action.isdigit() * 0.5

    bot, _ = habits(records, advisor_of(low_bids_pay, noise=0))
    assert bot.habits and all(
        "or less" in habit.text or "at most" in habit.text for habit in bot.habits
    )
    better = mended(lambda turn: turn.legal[0], [habit.text for habit in bot.habits])
    _, deals = play_match([better, better], Rules(max_deals=5), 1)
    assert all(16 < deal.view(0).bid < 28 for deal in deals)


def test_a_slight_gain_is_a_habit_in_play_but_not_in_the_auction(records):
    def slight(phase, action, view):
        return 0.03 * (action == "reveal" or (phase, action) == ("bid", "pass"))

    bot, _ = habits(records, advisor_of(slight, noise=0))
    assert {habit.better for habit in bot.habits} == {"reveal"}


def test_an_example_that_fails_under_more_samples_is_dropped(records):
    _, [candidates, *_] = habits(records, advisor := advisor_of(doubles_pay_from_18, noise=0))

    def record_of(match):
        return records[match - 1]

    examples = confirmed(advisor, record_of, candidates)
    assert len(examples) == 3 and all(each.right == [each.better] for each in examples)
    assert confirmed(advisor_of(lambda *_: 0, noise=0), record_of, candidates) == []


def test_every_decision_is_described_with_legal_actions_under_any_rules():
    random, seen = Random(4), set()
    for key in range(60):
        for made in decisions(refereed(any_rules(random), bytes([key]), lively)):
            choice = describe(made.phase, made.legal, made.view, made.action)
            assert set(choice.others.values()) <= set(made.legal)
            assert (choice.situation.role is None) == (made.phase == "bid")
            seen.add((made.phase, choice.situation.position))
    assert len(seen) == 9


def test_outcomes_count_each_side_and_call(records):
    counts = sum((endings(record, "ann")["ann"] for record in records), Counter())
    rows = {row.call: row for row in outcomes(counts)}
    assert next(iter(rows)) == "16" and list(rows)[-2:] == ["double", "redouble"]
    expected = Counter()
    for record in records:
        for deal in record.deals:
            for seat, action in deal.actions:
                if action in ("double", "redouble"):
                    gain = deal.result.change[seat % 2] - deal.result.change[1 - seat % 2]
                    expected[action, seat % 2, gain > 0] += 1
    for call in "double", "redouble":
        row = rows.pop(call)
        assert (row.won, row.opponents_won) == (expected[call, 0, True], expected[call, 1, True])
        assert row.times == row.won + expected[call, 0, False]
    assert sum(row.times + row.opponents_times for row in rows.values()) == 240
