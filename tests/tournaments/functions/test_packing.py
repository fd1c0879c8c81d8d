"""What a worker's copy of a function has in it."""

import functools
import importlib
import pickle
import sys
import threading
from random import random

import pytest

from support.library import QUICK, faults_of, first_legal
from twentynine.bots import Bot
from twentynine.protocol.launch import PackedBot
from twentynine.tournaments import InputError, run_match
from twentynine.tournaments.workers.tasks import OrderEncoder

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


STRUCT = "import msgspec\nclass Jack(msgspec.Struct):\n    points: int = 3\n{}\nJACK = Jack()"
ENUM = """
import enum
class Rank(enum.Enum):
    J = 3, 7
    def __init__(self, points, strength): self.points = points
JACK = Rank.J"""
USES_JACK = "\ndef choose(turn):\n    turn.info = [JACK.points]\n    return turn.legal[0]"


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    written = []

    def write(name, text):
        written.append(name)
        (tmp_path / f"{name}.py").write_text(text)
        importlib.invalidate_caches()

    yield write
    for name in written:
        sys.modules.pop(name, None)


def typed_in(text):
    namespace = {"__name__": "__main__"}
    exec(text, namespace)
    return namespace["choose"]


def test_an_enums_members_keep_their_attributes():
    assert infos(run_match(typed_in(ENUM + USES_JACK), first_legal, **QUICK)) == {(3,)}


def test_a_struct_of_fields_is_imported_and_its_instances_are_copied(write_module):
    write_module("my_struct", STRUCT.format("") + USES_JACK)
    module = importlib.import_module("my_struct")
    module.JACK.points = 4
    assert infos(run_match(module.choose, first_legal, **QUICK)) == {(4,)}


def test_a_struct_that_an_import_would_not_give_as_it_stands_is_refused(write_module):
    write_module("my_struct", STRUCT.format("    def worth(self): return LEVEL") + USES_JACK)
    with pytest.raises(InputError, match=r"Jack has more than fields \(worth\)"):
        run_match(importlib.import_module("my_struct").choose, first_legal)
    with pytest.raises(InputError, match="define it at the top of a module of its own"):
        run_match(typed_in(STRUCT.format("") + USES_JACK), first_legal)


ANNOTATED = """
import dataclasses, typing
if typing.TYPE_CHECKING:
    from twentynine.bots import Turn

@dataclasses.dataclass
class Memory:
    last: Turn | None = None

def checked(turn: Turn): pass
def odd(other: typing.Missing): pass

type Tree = list[Tree]
type Asked = Turn

def choose[T: Turn](turn: T | Asked, *, level: int = 2, tree: Tree = ()) -> str:
    checked(turn), odd(turn)
    turn.info = [level, Memory(turn).last is turn]
    return turn.legal[0]
"""


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
def test_an_annotation_may_name_what_only_a_type_checker_imports(write_module):
    write_module("my_typed", ANNOTATED)
    choose = importlib.import_module("my_typed").choose
    assert infos(run_match(choose, first_legal, **QUICK)) == {(2, True)}


@pytest.mark.skipif(sys.version_info < (3, 15), reason="`lazy import` needs Python 3.15")
def test_a_lazy_import_finds_the_modules_as_they_stand(mine, write_module):
    write_module("my_late", "from my_bot import choose as inner")
    write_module("my_lazy", "lazy import my_late\ndef choose(turn): return my_late.inner(turn)")
    mine.LEVEL = 5
    choose = importlib.import_module("my_lazy").choose
    assert infos(run_match(choose, first_legal, **QUICK)) == {(10, 0, 1)}


@pytest.mark.skipif(sys.version_info < (3, 15), reason="`lazy import` needs Python 3.15")
def test_a_lazy_import_of_a_submodule_works_and_one_that_fails_is_named(write_module):
    uses = "def choose(turn):\n    turn.info = [{}]\n    return turn.legal[0]"
    write_module("my_lazy", "lazy import wsgiref.util\n" + uses.format("wsgiref.util.__name__"))
    choose = importlib.import_module("my_lazy").choose
    assert infos(run_match(choose, first_legal, **QUICK)) == {("wsgiref.util",)}
    write_module("my_broken", "lazy import my_absent\n" + uses.format("my_absent"))
    with pytest.raises(InputError, match=r"`lazy import` .* 'my_absent'\. Install or remove that$"):
        run_match(importlib.import_module("my_broken").choose, first_legal, **QUICK)


INDIRECT = """
import functools, sys
LEVEL = 1
@functools.cache
def cached(): pass
def choose(turn):
    turn.info = [{}]
    return turn.legal[0]
"""


@pytest.mark.parametrize(
    "reading", ["globals().get('LEVEL')", "vars(sys.modules[__name__])['LEVEL']", "cached.level"]
)
def test_a_setting_that_is_read_indirectly_is_copied(write_module, reading):
    write_module("my_indirect", INDIRECT.format(reading))
    module = importlib.import_module("my_indirect")
    module.LEVEL = module.cached.level = 5
    assert infos(run_match(module.choose, first_legal, **QUICK)) == {(5,)}


def test_a_module_in_a_folder_with_no_init_file_is_copied(write_module, tmp_path):
    (tmp_path / "my_folder").mkdir()
    (tmp_path / "my_folder/settings.py").write_text("LEVEL = 1")
    uses = INDIRECT.format("my_folder.settings.LEVEL")
    write_module("my_user", "import my_folder.settings" + uses)
    module = importlib.import_module("my_user")
    try:
        module.my_folder.settings.LEVEL = 5
        assert infos(run_match(module.choose, first_legal, **QUICK)) == {(5,)}
    finally:
        del sys.modules["my_folder"], sys.modules["my_folder.settings"]


KINDS = """
import abc, collections, dataclasses, enum, typing
T = typing.TypeVar("T")
class Base(abc.ABC, typing.Generic[T]):
    @abc.abstractmethod
    def level(self): return LEVEL
class Child(Base[int]):
    __slots__ = ("own",)
    def level(self): return super().level() + self.own
@dataclasses.dataclass(frozen=True, slots=True)
class Frozen:
    items: list = dataclasses.field(default_factory=list)
class Point(typing.NamedTuple):
    x: int = 4
class Suit(enum.IntFlag):
    S = 1
    H = 2
Pair = collections.namedtuple("Pair", "a b")
LEVEL, child, frozen, point, both = 1, Child(), Frozen([3]), Point(), Suit.S | Suit.H
child.own = 1
def choose(turn):
    same = type(point) is Point and Frozen([3]) == frozen and Suit.H in both
    turn.info = [child.level(), frozen.items[0], point.x, Pair(5, 6).a, same]
    return turn.legal[0]
"""


def test_classes_of_every_common_kind_are_copied(write_module):
    write_module("my_kinds", KINDS)
    for choose in importlib.import_module("my_kinds").choose, typed_in(KINDS):
        assert infos(run_match(choose, first_legal, **QUICK)) == {(2, 3, 4, 5, True)}


def test_a_packed_bot_crosses_to_a_worker_only_once():
    sender, bot = OrderEncoder(), PackedBot(bytes(10**6), ())
    sent = [sender.encode([bot, bot]) for _ in range(2)]
    assert [pickle.loads(data) for data in sent] == [[bot, bot]] * 2
    assert len(sent[0]) > 10**6 > 100 > len(sent[1])


@pytest.mark.parametrize("held", [threading.Lock(), {"deep": [threading.Lock()]}])
def test_a_global_that_cannot_be_copied_is_refused_by_name(mine, held):
    mine.my_helper.HELD = held
    with pytest.raises(InputError, match=r"'_thread.lock' object, in my_helper.HELD\. A file"):
        run_match(mine.choose, first_legal, **QUICK)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("HELD = sqlite3.connect(':memory:')\ndef bot(turn): HELD", "HELD"),
        ("HELD = threading.local()\ndef bot(turn): globals()", "HELD"),
        ("class Mine(Bot): held = threading.RLock()\nbot = Mine()", "Mine.held"),
        ("class Mine(Bot): pass\nbot = Mine()\nbot.held = queue.Queue()", "Mine.held"),
        ("def bot(turn, held=(n for n in [1])): pass", "bot.held"),
        ("bot = (lambda held: lambda turn: held)(threading.Lock())", "<lambda>.held"),
    ],
)
def test_an_object_that_cannot_be_copied_is_named_wherever_it_is_held(write_module, source, name):
    imports = "import queue, sqlite3, threading\nfrom twentynine.bots import Bot\n"
    write_module("my_holder", imports + source)
    with pytest.raises(InputError, match=rf", in my_holder\S*\.{name}\. A file"):
        run_match(importlib.import_module("my_holder").bot, first_legal, **QUICK)


def test_a_module_that_cannot_be_copied_is_refused_only_if_it_is_imported(mine):
    def imports(turn):
        import my_helper

        return turn.legal[my_helper.BONUS]

    def only_names(turn):
        return turn.my_helper if turn is None else turn.legal[0]

    mine.my_helper.LOCK = threading.Lock()
    with pytest.raises(InputError, match=r"imports my_helper, which can't be .* my_helper.LOCK"):
        run_match(imports, first_legal, **QUICK)
    assert not faults_of(run_match(only_names, first_legal, **QUICK))


def test_an_import_that_would_lose_the_scripts_setting_is_refused_with_its_remedy(
    mine, write_module
):
    write_module("my_late", "from my_bot import choose")

    def indirect(turn):
        return importlib.import_module("my_late").choose(turn)

    def choose(turn):
        import my_bot  # noqa: F401

        return indirect(turn)

    mine.LEVEL = 5
    with pytest.raises(InputError, match="Add `import my_bot` inside the function"):
        run_match(indirect, first_legal, **QUICK)
    assert {info[0] for info in infos(run_match(choose, first_legal, **QUICK))} == {10}


def test_a_package_that_is_installed_outside_site_packages_is_imported(mine, tmp_path):
    (tmp_path / "my_bot-1.0.dist-info").mkdir()
    (tmp_path / "my_bot-1.0.dist-info/RECORD").write_text("my_bot.py,,\nmy_helper.py,,\n")
    mine.my_helper.LOCK = threading.Lock()
    assert {info[0] for info in infos(run_match(mine.choose, first_legal, **QUICK))} == {2}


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
