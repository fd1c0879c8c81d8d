"""Our requests as the contest's, and its replies as our actions, without a process."""

import json
import runpy
from random import Random

import pytest
from msgspec.structs import replace

from support.bots import FOLDER
from support.selfplay import any_rules, dealt, random_action
from twentynine.bots.smartbots.launch import bridged
from twentynine.bots.smartbots.translator import IDS, Translator, for_bid, for_play, time_remaining
from twentynine.game.deal import Deal
from twentynine.game.rules import PRESETS
from twentynine.protocol.errors import InputError
from twentynine.protocol.faults import BotFault, Evidence
from twentynine.protocol.launch import Launch
from twentynine.protocol.messages import Act, Time

CONTEST, STANDARD = PRESETS["smartbots"], PRESETS["standard"]
TIME = Time(None, 1500)
HANDS = [
    ["JC", "9C", "AC", "TC", "KC", "QC", "8C", "7S"],
    ["JD", "9D", "AD", "TD", "KH", "QH", "8H", "7C"],
    ["JH", "9H", "AH", "TH", "KD", "QD", "8D", "7D"],
    ["JS", "9S", "AS", "TS", "KS", "QS", "8S", "7H"],
]
VOID_BIDDER = "pass pass 16 pass H AC 7C"
"""Seat 2 is to play, with no clubs and four of its own trumps."""


class Scripted:
    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    def post(self, path, payload):
        self.asked.append((path, json.loads(json.dumps(payload))))
        return self.replies.pop(0)

    def fault(self, kind, detail, cause):
        return BotFault(kind, detail, Evidence(cause))


def after(actions, rules=CONTEST, dealer=3, hands=HANDS):
    deal = Deal(rules, dealer, hands)
    for action in actions.split():
        deal.apply(action)
    return deal


def request(deal):
    return Act(2, deal.phase, deal.legal, 0, TIME, deal.view(deal.turn))


def answer(deal, *replies):
    return Translator(Scripted(*replies), deal.rules).act(request(deal))


def duel(deal):
    """With the seats lettered in speaking order."""
    state = for_bid(deal.view(deal.turn), TIME, deal.rules)["bidState"]
    letter = {IDS[(deal.dealer + 1 + n) % 4]: "ABCD"[n] for n in range(4)}
    sides = ("defender", "challenger")
    return " ".join(f"{letter[state[side + 'Id']]}{state[side + 'Bid']}" for side in sides)


@pytest.mark.parametrize(
    ("calls", "state"),
    [
        ("", "A0 B0"),
        ("16", "A16 B0"),
        ("16 pass", "A16 C0"),
        ("16 17", "A16 B17"),
        ("16 17 17", "A17 B17"),
        ("16 17 pass", "B17 C0"),
        ("pass", "B0 C0"),
        ("pass 16", "B16 C0"),
        ("pass pass", "C0 D0"),
        ("16 pass pass 18", "A16 D18"),
    ],
)
def test_the_bid_state_is_the_contests_from_every_dealer(calls, state):
    assert {duel(after(calls, dealer=dealer)) for dealer in range(4)} == {state}


def test_in_an_ascending_auction_the_asked_seat_is_told_that_it_must_raise():
    assert duel(after("16 17 pass pass", STANDARD)) == "B17 A16"


def test_a_play_request_has_the_whole_visible_state():
    bot = Scripted({"card": "1H"})
    deal = after(f"{VOID_BIDDER} reveal TH 8S")
    assert Translator(bot, CONTEST).act(request(deal)) == "AH"
    assert bot.asked == [
        (
            "/play",
            {
                "playerId": "A2",
                "playerIds": ["A1", "B1", "A2", "B2"],
                "cards": ["KD", "QD", "8D", "7D", "JH", "9H", "1H"],
                "timeRemaining": 1497,
                "bidHistory": [["A1", 0], ["B1", 0], ["A2", 16], ["B2", 0]],
                "played": [],
                "handsHistory": [["A1", ["1C", "7C", "TH", "8S"], "A2"]],
                "teams": [
                    {"players": ["A1", "A2"], "bid": 16, "won": 2},
                    {"players": ["B1", "B2"], "bid": 0, "won": 0},
                ],
                "trumpSuit": "H",
                "trumpRevealed": {"hand": 1, "playerId": "A2"},
            },
        )
    ]


def test_only_the_bidder_is_told_a_hidden_trump():
    states = [for_play(after(VOID_BIDDER).view(seat), TIME) for seat in range(4)]
    assert [state["trumpSuit"] for state in states] == [False, False, "H", False]
    assert all(state["trumpRevealed"] is False for state in states)


def test_the_dealers_forced_bid_is_in_the_history():
    bot = Scripted({"suit": "S"})
    assert Translator(bot, CONTEST).act(request(after("pass pass pass 16"))) == "S"
    [(path, state)] = bot.asked
    assert path == "/chooseTrump"
    assert state["bidHistory"] == [["A1", 0], ["B1", 0], ["A2", 0], ["B2", 16]]


@pytest.mark.parametrize(
    ("move_ms", "deal_ms", "told"),
    [(None, 1500, 1497), (1000, 1500, 997), (None, 0, 1), (200, None, 197), (None, None, 1500)],
)
def test_time_remaining_allows_for_the_bridge_and_is_never_zero(move_ms, deal_ms, told):
    assert time_remaining(Time(move_ms, deal_ms)) == told


@pytest.mark.parametrize(
    "replies", [[{"revealTrump": True, "card": "1H"}], [{"revealTrump": True}, {"card": "1H"}]]
)
def test_a_reveal_takes_one_request_with_a_card_and_two_without(replies):
    bot, deal = Scripted(*replies), after(VOID_BIDDER)
    translator = Translator(bot, CONTEST)
    for action in ("reveal", "AH"):
        assert translator.act(request(deal)) == action
        deal.apply(action)
    assert len(bot.asked) == len(replies)


def test_a_card_sent_with_a_reveal_is_forgotten_if_the_referee_had_to_play_it():
    bot = Scripted({"revealTrump": True, "card": "7H"}, {"card": "JS"}, {"card": "JC"})
    translator = Translator(bot, CONTEST)
    deal = after("pass pass pass 16 H AC 7C 7D")
    deal.apply(translator.act(request(deal)))
    assert deal.legal == ("7H",)
    deal.apply("7H")
    assert translator.act(request(deal)) == "JS"


def test_a_card_sent_with_a_reveal_must_be_legal_after_it():
    translator = Translator(Scripted({"revealTrump": True, "card": "7D"}), CONTEST)
    deal = after(VOID_BIDDER)
    deal.apply(translator.act(request(deal)))
    with pytest.raises(BotFault, match=r"illegal: its card is not legal\n.*JH 9H 1H TH"):
        translator.act(request(deal))


def test_a_needless_reveal_beside_a_card_is_ignored():
    assert answer(after(f"{VOID_BIDDER} reveal"), {"revealTrump": True, "card": "JH"}) == "JH"
    assert answer(after(VOID_BIDDER), {"revealTrump": False, "card": "7D"}) == "7D"


def test_under_standard_a_matched_bid_is_a_pass():
    assert answer(after("16 17 pass pass", STANDARD), {"bid": 17}) == "pass"
    assert answer(after("16 17"), {"bid": 17}) == "17"


def test_under_standard_it_passes_on_doubles_and_declares_marriages_unasked():
    assert answer(after("16 pass pass pass C", STANDARD)) == "pass"
    assert answer(after("16 pass pass pass C double", STANDARD)) == "pass"
    deal = after("pass 20 pass pass H pass pass 7S reveal 8H 7D 8S", STANDARD)
    assert answer(deal) == "marriage"
    deal.apply("marriage")
    assert [team["bid"] for team in for_play(deal.view(1), TIME)["teams"]] == [0, 16]


@pytest.mark.parametrize(
    ("actions", "reply", "kind"),
    [
        ("", {}, "protocol"),
        ("", {"bid": False}, "protocol"),
        ("", {"bid": 16.5}, "protocol"),
        ("", {"bid": float("nan")}, "protocol"),
        ("", {"bid": 29}, "illegal"),
        ("16", {"bid": 16}, "illegal"),
        ("pass pass pass 16", {"suit": None}, "protocol"),
        ("pass pass pass 16", {"suit": "X"}, "illegal"),
        ("pass pass pass 16 S", {"card": ["JC"]}, "protocol"),
        ("pass pass pass 16 S", {"card": "JS"}, "illegal"),
        ("pass pass pass 16 S", {"revealTrump": True, "card": "JC"}, "illegal"),
        (VOID_BIDDER, {"card": "reveal"}, "illegal"),
        (f"{VOID_BIDDER} reveal", {"revealTrump": True}, "illegal"),
    ],
)
def test_a_bad_reply_is_a_fault(actions, reply, kind):
    with pytest.raises(BotFault) as caught:
        answer(after(actions), reply)
    assert caught.value.kind == kind


def test_a_bot_that_knows_only_the_contest_plays_legally_under_any_rules_that_are_let_in():
    contest = runpy.run_path(str(FOLDER / "contest_server.py"))

    class Sound(Scripted):
        def post(self, path, payload):
            body = json.dumps(payload).encode()
            state = contest["check"](path, {"content-type": "application/json"}, body)
            return contest["choose"](path, state)

    random, phases = Random(29), set()
    interpreted = {"bid", "trump", "double", "redouble", "play", "marriage"}
    for _ in range(600):
        rules = replace(any_rules(random), min_bid=16, max_bid=28, trump_card="marker")
        rules = replace(rules, seventh_card=False, joker=False, single_hand=False)
        rules = replace(rules, under_trump="allowed")
        bridged(Launch("entry", ("node",)), rules)
        deal = Deal(rules, random.randrange(4), dealt(random))
        seats = {seat: Translator(Sound(), rules) for seat in (0, 2)}
        while deal.legal:
            if deal.turn in seats and len(deal.legal) > 1:
                phases.add(deal.phase)
                deal.apply(seats[deal.turn].act(request(deal)))
            else:
                deal.apply(random_action(deal, random))
    assert phases == interpreted


@pytest.mark.parametrize(
    "change",
    [
        {"min_bid": 17},
        {"max_bid": 24},
        {"trump_card": "from_hand"},
        {"seventh_card": True},
        {"joker": True},
        {"single_hand": True},
        {"under_trump": "barred"},
    ],
)
def test_rules_that_the_contest_cannot_express_are_refused_by_switch(change):
    [(switch, value)] = change.items()
    with pytest.raises(InputError, match=f"entry .* express {switch}: {str(value).lower()}\\."):
        bridged(Launch("entry", ("node",)), replace(CONTEST, **change))
