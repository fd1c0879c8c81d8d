"""What a worker's copy of a function has in it."""

import functools
import importlib
import sys
import threading
from random import random

import pytest

from support.library import QUICK, faults_of, first_legal
from twentynine.bots import Bot
from twentynine.protocol.launch import PackedBot
from twentynine.tournaments import InputError, run_match
from twentynine.tournaments.workers.tasks import OrderCodec

MODULE = """
import functools
import my_helper

LEVEL = 1
SEATS = set()

@functools.cache
def doubled(number):
    return 0 if number == 0 else 2 + doubled(number - 1)

def choose(turn):
    SEATS.add(turn.view.seat)
    turn.info = [doubled(LEVEL), my_helper.BONUS, len(SEATS)]
    return turn.legal[0]
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "my_bot.py").write_text(MODULE)
    (tmp_path / "my_helper.py").write_text("import my_bot\nBONUS = 0")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("my_bot")
    del sys.modules["my_bot"], sys.modules["my_helper"]


def infos(run):
    return {tuple(each.info) for each in run.decisions("choose")}


def test_each_seat_has_its_own_copy_of_the_globals_as_they_stand(mine):
    mine.LEVEL, mine.my_helper.BONUS = 4, 7
    assert infos(run_match(mine.choose, first_legal, **QUICK)) == {(8, 7, 1)}
    assert not mine.SEATS


def test_a_module_and_its_functions_still_share_their_globals(mine):
    def choose(turn):
        mine.LEVEL = 3
        return mine.choose(turn)

    assert infos(run_match(choose, first_legal, **QUICK)) == {(6, 0, 1)}


STATE = {}


class Reader:
    @functools.cached_property
    def seat(self):
        return STATE["seat"]


def test_a_classs_methods_see_their_own_seats_globals():
    def choose(turn):
        STATE.setdefault("seat", turn.view.seat)
        turn.info = [Reader().seat == turn.view.seat]
        return turn.legal[0]

    assert infos(run_match(choose, first_legal, **QUICK)) == {(True,)}


def test_an_import_inside_a_function_finds_the_module_as_it_stands(mine):
    def choose(turn):
        from my_bot import choose

        return choose(turn)

    mine.LEVEL = 5
    assert infos(run_match(choose, first_legal, **QUICK)) == {(10, 0, 1)}


def test_seats_do_not_draw_the_same_numbers_from_an_imported_random():
    first = []

    def choose(turn):
        first[:] = turn.info = first or [random()]
        return turn.legal[0]

    assert len(infos(run_match(choose, first_legal, **QUICK | {"workers": 1}))) == 4


@pytest.mark.slow
def test_a_numba_function_that_was_compiled_is_ready_before_the_first_move():
    doubled = pytest.importorskip("numba").njit(lambda number: 2 * number)
    doubled(1)

    def choose(turn):
        turn.info = [len(doubled.signatures)]
        return turn.legal[0]

    assert infos(run_match(choose, first_legal, **QUICK)) == {(1,)}


CLASSES = {
    "struct": "import msgspec\nclass Jack(msgspec.Struct): points: int = 3\nJACK = Jack()",
    "enum": """if True:
        import enum
        class Rank(enum.Enum):
            J = 3, 7
            def __init__(self, points, strength): self.points = points
        JACK = Rank.J""",
}
USES_JACK = "\ndef choose(turn):\n    turn.info = [JACK.points]\n    return turn.legal[0]"


@pytest.mark.parametrize("kind", CLASSES)
def test_a_class_that_a_copy_would_break_is_imported_or_refused(kind, tmp_path, monkeypatch):
    (tmp_path / f"my_{kind}.py").write_text(CLASSES[kind] + USES_JACK)
    monkeypatch.syspath_prepend(tmp_path)
    imported = importlib.import_module(f"my_{kind}")
    assert infos(run_match(imported.choose, first_legal, **QUICK)) == {(3,)}
    typed_in = {"__name__": "__main__"}
    exec(CLASSES[kind] + USES_JACK, typed_in)
    with pytest.raises(InputError, match="define it at the top of a module of its own"):
        run_match(typed_in["choose"], first_legal)


def test_a_packed_bot_crosses_to_a_worker_only_once():
    sender, receiver, bot = OrderCodec(), OrderCodec(), PackedBot(bytes(10**6), ())
    sent = [sender.encode([bot, bot]) for _ in range(2)]
    assert [receiver.decode(data) for data in sent] == [[bot, bot]] * 2
    assert len(sent[0]) > 10**6 > 100 > len(sent[1])


def test_a_module_that_cannot_be_copied_is_imported_afresh_with_a_warning(mine):
    mine.LEVEL, mine.my_helper.LOCK = 4, threading.Lock()
    run = run_match(mine.choose, first_legal, **QUICK)
    assert {info[0] for info in infos(run)} == {2}
    assert "import its modules afresh" in run.warnings[0]


def test_a_partial_plays_under_its_functions_name():
    def nth(turn, place):
        return turn.legal[place]

    run = run_match(functools.partial(nth, place=0), functools.partial(nth, place=-1), **QUICK)
    assert {row.name for row in run.standings()} == {"nth", "nth-2"}
    assert not faults_of(run)


class Locked(Bot):
    def __init__(self):
        self.lock = threading.Lock()


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        (Locked(), "Locked can't be copied to the workers: cannot pickle '_thread.lock'"),
        (Locked, r"Locked is a class; give a bot made from it, as in Locked\(\)"),
        (29, "a bot can't be 29"),
        (None, "a bot can't be None"),
    ],
)
def test_what_cannot_play_is_refused_with_the_cause(bot, message):
    with pytest.raises(InputError, match=message):
        run_match(bot, "greedy")
