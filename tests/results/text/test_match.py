import re
from functools import cache
from pathlib import Path
from random import Random

import pytest
import wcwidth
from msgspec.structs import replace

from support.matches import lively, refereed
from support.selfplay import any_rules
from twentynine.game.rules import PRESETS
from twentynine.protocol.faults import BotFault, Evidence
from twentynine.results.replay.walk import walk_deals
from twentynine.results.text.match import Replay

CARD = re.compile(r"\b[J9ATKQ87][CDHS]\b")


def talkative(turn):
    return lively(turn), b'"from %d"' % turn.view.seat if turn.seed % 5 == 0 else None


@cache
def varied():
    return [refereed(any_rules(Random(n)), b"%d" % n, talkative) for n in range(40)]


def shown(record, seat=None, deal=None):
    return "\n".join(Replay(Path("run"), record, seat, str).lines(deal))


def walked(record):
    for deal in walk_deals(record):
        yield deal, list(deal.turns()), deal.state


def test_retracing_gives_every_action_and_ends_in_the_recorded_result():
    for record in varied():
        for deal, turns, state in walked(record):
            assert [(turn.seat, turn.action) for turn in turns] == deal.record.actions
            assert all((turn.think_us is None) == turn.forced for turn in turns)
            assert state.result == deal.record.result


def test_each_trick_shows_its_cards_by_seat_with_its_leader_and_winner():
    for record in varied():
        for deal, _, state in walked(record):
            rows = re.findall(r"^  trick \d(.*)", shown(record, deal=deal.number), re.M)
            tricks = state.view(0).tricks
            assert len(rows) == len(tricks)
            for row, trick in zip(rows, tricks, strict=True):
                for seat, card in zip(trick.seats, trick.cards, strict=True):
                    lead, won = " >"[seat == trick.leader], "*" * (seat == trick.winner)
                    assert row[1 + 14 * seat :].startswith(f"{lead}{card}{won} ")


def test_the_reveal_and_the_marriage_stand_under_the_trick_where_they_fell():
    marriages = 0
    for record in varied():
        for deal, turns, state in walked(record):
            under = re.split(r"^  trick \d", shown(record, deal=deal.number), flags=re.M)
            if reveal := state.view(0).reveal:
                assert f"seat {reveal.seat} asks for trump" in under[reveal.trick + 1]
            for turn in turns:
                if turn.action == "marriage":
                    before = [t for t in turns[: turn.place] if t.phase == "play"]
                    trick = (sum(t.action != "reveal" for t in before) + 3) // 4
                    assert f"seat {turn.seat} declares a marriage" in under[trick]
                    marriages += 1
    assert marriages > 3


def test_a_seat_sees_only_its_own_cards_times_info_and_secrets():
    secrets = 0
    for record in varied():
        for deal, turns, state in walked(record):
            passers = {t.seat for t in turns if (t.phase, t.action) == ("marriage", "pass")}
            secrets += len(passers)
            for seat in range(4):
                text, view = shown(record, seat, deal.number), state.view(seat)
                own = state.dealt[seat][: 4 if view.bidder is None else 8]
                played = [card for trick in view.tricks for card in trick.cards]
                assert set(CARD.findall(text)) - {view.trump_card} == {*own, *played} - {
                    view.trump_card
                }
                assert set(re.findall(r'"from (\d)"', text)) <= {str(seat)}
                assert ("secret" in text) == (seat in passers)
                efforts = re.findall(r"\d\.\d\d|forced", text)
                assert len(efforts) == sum(turn.seat == seat for turn in turns)
                if not view.reveal and seat != view.bidder:
                    assert not re.search(r"clubs|diamonds|hearts|spades|\b[CDHS]\b", text)
                    assert "joker" not in text.partition("\nDeal")[2]
    assert secrets > 3


def test_a_seat_cant_tell_in_which_order_the_others_were_dealt():
    record = refereed(PRESETS["standard"], b"order")
    turned = [replace(d, hands=[d.hands[0], *(h[::-1] for h in d.hands[1:])]) for d in record.deals]
    assert shown(replace(record, deals=turned), 0) == shown(record, 0)
    assert shown(replace(record, deals=turned)) != shown(record)


def test_a_fault_is_shown_where_it_fell_but_not_to_other_seats():
    def failing(turn):
        if turn.view.seat == 1 and turn.phase == "play":
            raise BotFault("timeout", "slow", Evidence(request="its hand"))
        return lively(turn)

    record = refereed(PRESETS["standard"], b"fault", failing, "substitute")
    assert shown(record).count("FAULT") == 2
    assert shown(record).count("its hand") == shown(record, 1).count("its hand") == 3
    assert not re.search("FAULT|its hand|timeout", shown(record, 3))
    assert "Seat 1 forfeits" in shown(record, 3)
    assert shown(record).startswith("Match 1: ann won by forfeit")


def test_names_and_info_cant_act_on_the_terminal():
    record = refereed(PRESETS["standard"], b"x", lambda t: (lively(t), '"a\x9b2J\u202eb"'.encode()))
    name = "long\x1b[2J\nname of a bot"
    text = shown(replace(record, teams=(name, "bob"), seats=(name, "bob") * 2), deal=1)
    assert not re.search("[\x1b\x9b\u202e]", text)
    assert "0 long name …" in text and '"ab"' in text


@pytest.mark.parametrize(
    ("name", "cut"),
    [
        ("expert-2-abc", "0 expert-2-a…"),
        ("expert-2-ab", "0 expert-2-ab"),
        ("a日本語の名前", "0 a日本語の …"),
        ("e\u0301" * 12, "0 " + "e\u0301" * 10 + "…"),
        ("❤️🇧🇩👍🏽" * 2, "0 ❤️🇧🇩👍🏽❤️🇧🇩…"),
    ],
)
def test_a_name_is_cut_to_its_column_and_the_next_column_stays_in_line(name, cut):
    record = replace(varied()[0], teams=(name, "bob"), seats=(name, "bob") * 2)
    [header] = [line for line in shown(record, deal=1).split("\n") if "1 bob" in line]
    before = header.partition(" 1 bob")[0]
    assert before.strip() == cut and wcwidth.width(before) == 24
