"""What a person types and is told, in process and under many rule sets."""

import re
from random import Random

import pytest
from msgspec.structs import replace

from support.big_store import FunctionSeat
from support.matches import lively
from support.selfplay import any_rules, dealt
from twentynine.bots import Turn
from twentynine.cli.human.commentary import draw_sixes
from twentynine.cli.human.input import NotAnAnswer, read_answer
from twentynine.cli.human.seat import Person
from twentynine.game.deal import Deal
from twentynine.game.rules import Rules
from twentynine.game.view import OpenTrick, Reveal
from twentynine.results.text.narration import face
from twentynine.tournaments.referee import Referee

CARD = re.compile(r"(?:10|[J9AKQ87])[♣♦♥♠]")
HAND = ["9C", "JH", "TH", "JS"]
VIEW = replace(
    Deal(Rules(), 3, dealt(Random(0))).view(0), hand=HAND, trick=OpenTrick(3, (3, 0, 1, 2), ["7H"])
)
VOID, SUITS = (*HAND, "reveal"), ("C", "D", "H", "S", "seventh", "joker")


@pytest.mark.parametrize(
    "phase, legal, action, spellings",
    [
        ("play", VOID, "JH", "jh,JH,J h,hj,J♥,j♥️,jack of hearts,play the jack of hearts"),
        ("play", VOID, "TH", "10h,th,h10,10 H,ten of hearts,10,t"),
        ("play", VOID, "9C", "9,c,clubs,9♣"),
        ("play", VOID, "reveal", "r,Reveal,ask,trump"),
        ("bid", ("pass", "16", "17"), "17", "17,bid 17,017"),
        ("bid", ("pass", "16"), "pass", "p,PASS,no"),
        ("trump", SUITS, "S", "s,spade,Spades,♠"),
        ("trump", SUITS, "seventh", "se,7th,seventh card"),
        ("trump", SUITS, "joker", "j,no trump"),
        ("single_hand", ("pass", "single_hand"), "single_hand", "y,s,single hand,single_hand"),
        ("double", ("pass", "double"), "double", "d,yes"),
    ],
)
def test_an_answer_may_be_spelled_many_ways(phase, legal, action, spellings):
    assert {read_answer(typed, phase, legal, VIEW) for typed in spellings.split(",")} == {action}


@pytest.mark.parametrize(
    "typed, legal, facts, words",
    [
        ("js", ("JH", "TH"), {}, "must follow suit: hearts"),
        ("ad", VOID, {}, "don't hold A♦"),
        ("j", VOID, {}, "J♥ or J♠"),
        ("reveal", ("JH", "TH"), {}, "only when you can't follow"),
        ("r", HAND, {"reveal": Reveal(1, 0)}, "already revealed"),
        ("ad", VOID, {"trump_card": "AD"}, "set aside"),
        ("9c", ("JS", "7S"), {"hand": ["9C", "JS", "7S"], "trump": "S"}, "must play one"),
        ("7s", ("9C", "JS"), {"hand": ["9C", "JS", "7S"], "trump": "S"}, "below the trump"),
        *((typed, VOID, {}, "none of the choices") for typed in ("y", "...", "of", "9" * 5000)),
    ],
)
def test_a_mistake_is_explained(typed, legal, facts, words):
    with pytest.raises(NotAnAnswer, match=words):
        read_answer(typed, "play", legal, replace(VIEW, **facts))


def test_the_red_six_counts_points_won_and_the_black_six_points_lost():
    text = "\n".join(draw_sixes(4, -2, 6))
    assert (text.count("♥"), text.count("♠")) == (4, 2)
    assert "We: +4" in text and "They: -2" in text


class Typist(Person):
    """Types a lively bot's choices, and checks the screen at each turn and each deal's end."""

    def __init__(self, seat, rules, capsys, monkeypatch):
        super().__init__(seat, rules)
        self.rules, self.capsys, self.screen, self.typed = rules, capsys, "", []
        monkeypatch.setattr("builtins.input", lambda _: self.typed[-1])

    def ask(self, phase, legal, seed, time, view):
        self.typed.append(lively(Turn(phase, legal, view, self.rules, seed)))
        answer = super().ask(phase, legal, seed, time, view)
        assert answer[0] == self.typed[-1]
        self.check(view)
        return answer

    def tell(self, notice):
        super().tell(notice)
        if view := getattr(notice, "view", None):
            self.check(view)
            own = [t.cards[t.seats.index(view.seat)] for t in view.tricks if view.seat in t.seats]
            for card in own:
                assert f"You play {face(card)} (your" in self.screen or card in self.typed
            assert notice.result.outcome.capitalize() in self.screen
            self.screen, self.typed = "", []

    def check(self, view):
        self.screen += self.capsys.readouterr().out
        screen = self.screen
        tricks = [*view.tricks, *filter(None, [view.trick])]
        played = {face(card) for trick in tricks for card in trick.cards}
        own = set(map(face, filter(None, [*view.hand, view.trump_card])))
        assert played <= set(CARD.findall(screen)) <= played | own
        told = re.findall(r"^Trick (\d)", screen, re.M)
        assert told == [str(number + 1) for number in range(len(view.tricks))]
        assert len(re.findall(r"^\w+ (?:bids? \d+|pass)", screen, re.M)) == len(view.auction)
        assert not re.search(
            r"^You \w+(?<!s)s\b|^(Left|Partner|Right) (bid|ask|play) ", screen, re.M
        )
        assert screen.count("for trump in trick") == bool(view.reveal)
        assert screen.count("a marriage: the target is") == (view.marriage is not None)
        assert screen.count("alone, without trump") == (view.single_hand is not None)


@pytest.mark.parametrize("seed", range(24))
def test_a_person_is_told_all_that_happened_once_and_no_more(seed, capsys, monkeypatch):
    rules = any_rules(Random(seed))
    seats = [FunctionSeat(lively, rules) for _ in range(4)]
    seats[seed % 4] = Typist(seed % 4, rules, capsys, monkeypatch)
    referee = Referee(rules, b"%d" % seed, seats, "forfeit")
    referee.play()
    assert referee.match.end in ("score", "max_deals")
