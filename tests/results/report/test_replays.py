"""What Python tells the card table, held to the engine under many rule sets."""

from random import Random

import pytest
from msgspec import json

from support.report_runs import add_pairs, greedy, reckless
from support.selfplay import any_rules
from twentynine.game.rules import PRESETS, Rules
from twentynine.protocol.faults import BotFault
from twentynine.results.replay.walk import walk_deals
from twentynine.results.report.privacy import Censor
from twentynine.results.report.replays import replay
from twentynine.results.store.reader import Store
from twentynine.results.text.narration import face


def replayed(folder, acts, rules, **info):
    add_pairs(folder, dict(zip("ab", acts, strict=True)), ["ab"], rules=rules, **info)
    with Store.open(folder) as store:
        censor = Censor(store, bot_output=True)
        return [(r, json.decode(json.encode(replay(censor.record(r))))) for r in store.records()]


def frames(deal):
    table = {}
    return [(step, table := table | step["table"]) for step in deal["steps"]]


@pytest.fixture(scope="module")
def deals(tmp_path_factory):
    """Each deal's frames, with its record and every seat's view after each action."""
    random, found = Random(7), []
    for rules in [*PRESETS.values(), *(any_rules(random) for _ in range(20))]:
        for record, match in replayed(tmp_path_factory.mktemp("run"), (reckless,) * 2, rules):
            for deal, shown in zip(walk_deals(record), match["deals"], strict=True):
                views = [[deal.state.view(seat) for seat in range(4)] for _ in deal.turns()]
                views = [*views[1:], [deal.state.view(seat) for seat in range(4)]]
                found.append((frames(shown), deal.record, views))
    return found


def test_the_sample_has_every_call_and_every_ending(deals):
    actions = {action for _, record, _ in deals for _, action in record.actions}
    assert actions >= {"seventh", "joker", "single_hand", "redouble", "marriage", "reveal"}
    assert {record.result.reason for _, record, _ in deals} == {
        None, "all_passed", "lone_seventh", "no_defender_trump", "unrevealed",
    }  # fmt: skip


def test_each_step_shows_each_seat_its_own_view(deals):
    for shown, _, views in deals:
        for (_, table), seats in zip(shown[1:-1], views, strict=True):
            assert [table[f"hand{v.seat}"] for v in seats] == ["".join(v.hand) for v in seats]
            assert table["trump"] == [view.trump_card or view.trump for view in seats]
            assert (table["trump_lies"] == "up") == bool(seats[0].reveal)
            if table["count"] and seats[0].single_hand is None:
                count, view = table["count"], seats[0]
                team = view.bidder % 2
                assert (count["own"], count["other"]) == (view.points[team], view.points[1 - team])
                assert count["target"] == view.target


def test_a_finished_trick_lies_on_the_table_with_its_taker(deals):
    for shown, _, views in deals:
        taken = [t for step, t in shown if step["table"].get("trick") and t["taker"] is not None]
        assert [(table["stage"], table["trick"], table["taker"]) for table in taken] == [
            (number, "".join(map("{}{}".format, t.seats, t.cards)), t.winner)
            for number, t in enumerate(views[-1][0].tricks, 1)
        ]


def test_a_secret_pass_changes_nothing_on_the_table_and_a_trump_choice_is_not_overheard(deals):
    steps = [step for shown, _, _ in deals for step, _ in shown]
    secret = [step for step in steps if step["say"] == "keeps a marriage secret"]
    assert secret and all(step["overheard"] == "" and not step["table"] for step in secret)
    chosen = [step for step in steps if step["say"].startswith(("chooses", "sets"))]
    assert {step["overheard"] for step in chosen} == {"sets trump face down"}


def test_a_single_hand_counts_tricks_and_benches_the_partner(deals):
    alone = [(s[-1][1], r.result, v[-1][0]) for s, r, v in deals if v[-1][0].single_hand == 1]
    assert alone
    for table, result, view in alone:
        assert "sits out" in table["roles"][3] and table["sits_out"] == 3
        assert table["trump_lies"] is None
        assert table["count"]["own"] == len(view.tricks) - (result.outcome == "failed")
        assert (table["count"]["target"], table["count"]["unit"]) == (8, "tricks")


@pytest.mark.parametrize(("race", "to_a_pip"), [(3, 1), (6, 1), (12, 2)])
def test_the_sixes_show_the_final_score_scaled_to_six_pips(tmp_path, race, to_a_pip):
    for record, match in replayed(tmp_path, (greedy, reckless), Rules(match_points=race)):
        table = frames(match["deals"][-1])[-1][1]
        assert [int(each.replace("−", "-")) for each in table["score"]] == list(record.score)
        for pips, points in zip(table["pips"], record.score, strict=True):
            assert abs(pips) == min(6, abs(points) // to_a_pip or abs(points))
            assert (pips > 0) == (points > 0)


def test_a_substituted_fault_comes_before_the_referees_action(tmp_path):
    def late(turn):
        raise BotFault("timeout", "no reply")

    (_, match), _ = replayed(tmp_path, (late, greedy), Rules(), on_fault="substitute")
    fault, action = match["deals"][0]["steps"][1:3]
    assert (fault["say"], fault["fault"]) == (
        "faults: timeout",
        [["What happened", "no reply", False]],
    )
    assert (action["say"], action["how"]) == ("passes", "The referee's choice, after the fault")
    assert match["deals"][-1]["outcome"] == "forfeit"
    assert "fault" in match["deals"][-1]["steps"][-1]


def test_a_fault_is_shown_in_the_stage_and_on_the_trick_that_the_bot_was_asked_about(tmp_path):
    asked = []

    def faulty(turn):
        rare = turn.phase in ("trump", "marriage")
        if turn.seed % (3 if rare else 40) == 0:
            view = turn.view
            trick = view.trick and "".join(map("{}{}".format, view.trick.seats, view.trick.cards))
            stage = {"play": len(view.tricks) + 1, "bid": "auction", "trump": "trump"}
            asked.append((turn.phase, stage.get(turn.phase, "calls"), trick or ""))
            raise BotFault("crash", "it ended")
        return reckless(turn)

    matches = replayed(tmp_path, (faulty,) * 2, Rules(), pairs=12, on_fault="substitute")
    steps = [each for _, match in matches for deal in match["deals"] for each in frames(deal)]
    faults = [(step, table) for step, table in steps if "fault" in step]
    assert {phase for phase, _, trick in asked if not trick} >= {"trump", "play", "marriage"}
    for (phase, stage, trick), (step, table) in zip(asked, faults, strict=True):
        if phase == "marriage":
            assert not step["table"]
        else:
            assert (table["stage"], table["trick"], table["taker"]) == (stage, trick, None)
        assert step["overheard"] == "forfeits the match" * ("forfeits" in step["say"])


def test_the_joker_the_seventh_card_and_a_single_hand_are_explained_as_in_replay(deals):
    said = " ".join(step["say"] for shown, _, _ in deals for step, _ in shown)
    for words in "it is the joker (no trump suit)", "goes back to seat", "for all eight tricks":
        assert words in said
    for shown, record, views in deals:
        told = [step["seventh"] for step, _ in shown if "seventh" in step]
        assert len(told) == views[-1][0].seventh
        for seat, sentence in told:
            assert seat == views[-1][0].bidder and face(record.hands[seat][6]) in sentence


def test_the_size_of_the_bidders_hand_does_not_tell_whether_it_chose_the_joker(deals):
    sizes = {
        len(table[f"hand{step['seat']}"]) // 2 + len(table["seems_a_card_longer"])
        for shown, _, _ in deals
        for step, table in shown
        if step.get("overheard") == "sets trump face down" and "joker" in step["legal"]
    }
    assert sizes <= {4, 8} and any(t["seems_a_card_longer"] for s, _, _ in deals for _, t in s)


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        (b'"a\\nb \\u001b[31mc"', "a\nb c"),
        (b'{"p":0.5}', '{"p": 0.5}'),
        (b'"\\ud800"', '"\\ud800"'),
    ],
)
def test_info_is_shown_as_text(tmp_path, sent, shown):
    acts = (lambda turn: (greedy(turn), sent), greedy)
    (_, match), _ = replayed(tmp_path, acts, Rules(max_deals=1))
    assert match["deals"][0]["steps"][1]["info"] == shown
