import copy
import io
import json
from functools import cache
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twentynine.game.rules import Rules
from twentynine.protocol.errors import InputError
from twentynine.protocol.faults import BotFault
from twentynine.protocol.launch import Limits
from twentynine.results.records import jsonl
from twentynine.results.records.jsonl import lines_of, parse_record
from twentynine.results.records.model import MatchRecord
from twentynine.results.records.verify import first_disagreement
from twentynine.tournaments.referee import Referee

CASES = Path(__file__).parents[2] / "data" / "rule-cases.jsonl"
CONTEST = Path(__file__).parents[4] / "shared" / "data" / "contest-deals.jsonl"
LINE = CASES.read_text().splitlines()[0]


class Player:
    """Picks by the request's seed, and faults on the given requests and starts."""

    limits = Limits()

    def __init__(self, bad_requests=(), bad_starts=()):
        self.bad = {"ask": bad_requests, "start": bad_starts}
        self.calls = {"ask": 0, "start": 0}

    def count(self, call):
        self.calls[call] += 1
        if self.calls[call] in self.bad[call]:
            raise BotFault("crash", "it exited")

    def start(self):
        self.count("start")

    def ask(self, phase, legal, seed, time, view):
        self.count("ask")
        return legal[seed % 2], 5, b'{"why":["[[",1]}'

    def tell(self, notice):
        pass


@cache
def _played(on_fault, bad_requests, bad_starts, max_deals):
    rules = Rules(match_points=12, max_deals=max_deals)
    seats = [Player(), Player(bad_requests, bad_starts), Player(), Player()]
    referee = Referee(rules, b"key", seats, on_fault)
    referee.play()
    match, teams = referee.match, ("ann", "bob")
    outcome = (match.score, match.winner, match.end, [fault.public() for fault in referee.faults])
    return msgspec.json.encode(
        MatchRecord(1, 17, 9, rules, teams, teams * 2, {}, referee.columns.records(), *outcome)
    )


def played(on_fault="forfeit", bad_requests=(), bad_starts=(), max_deals=500):
    return json.loads(_played(on_fault, bad_requests, bad_starts, max_deals))


def findings(data):
    lines = lines_of(io.BytesIO(data.encode() if isinstance(data, str) else data))
    return [first_disagreement(*parse_record("f", line)) for line in lines]


def finding(record):
    (found,) = findings(json.dumps(record))
    return found


def changed(record, path, change):
    """`change` is the new value, or a function of the old."""
    record = copy.deepcopy(record)
    *way, last = path
    holder = record
    for step in way:
        holder = holder[step]
    holder[last] = change(holder[last]) if callable(change) else change
    return record


def test_every_rule_case_agrees():
    assert findings(CASES.read_bytes()) == [None] * 262


@pytest.mark.skipif(not CONTEST.exists(), reason="the SmartBots contest's deals are not here")
def test_every_contest_deal_agrees():
    assert findings(CONTEST.read_bytes()) == [None] * 1500


@pytest.mark.parametrize(
    ("record", "end", "faults"),
    [
        (played(), "score", 0),
        (played(max_deals=1), "max_deals", 0),
        (played(bad_requests=(15,)), "forfeit", 1),
        (played(bad_starts=(1,)), "forfeit", 1),
        (played("substitute", (2, 15)), "score", 2),
        (played("substitute", (2, 3, 15)), "forfeit", 3),
        (played("substitute", (2, 15), (3,)), "forfeit", 3),
    ],
)
def test_every_way_that_the_referee_ends_a_match_agrees(record, end, faults):
    assert (record["end"], len(record["faults"])) == (end, faults)
    assert finding(record) is None


DEAL = json.loads(LINE)
MATCH = played()
FORFEIT = played(bad_requests=(15,))
SUBSTITUTE = played("substitute", (2, 15))
TAMPERING = [
    (DEAL, ("actions", 2, 0), 2, 'action 3: seat 2 plays "23", but it is seat 1\'s turn'),
    (DEAL, ("actions", 3, 1), "23", 'action 4: seat 2 can\'t play "23"; legal: pass 24'),
    (DEAL, ("actions", 0, 1), "\x1b[2J", 'can\'t play "\\u001b[2J"'),
    (DEAL, ("legal", 3), lambda old: [*old[1:], "23"], 'lacks ["pass"] and adds ["23"]'),
    (DEAL, ("legal", 3), lambda old: old[::-1], "out of order"),
    (DEAL, ("legal",), lambda old: old[:5], "action 6: it has no legal list"),
    (DEAL, ("legal",), lambda old: [*old, []], "46 legal lists for 45 actions"),
    (DEAL, ("actions",), lambda old: [*old, [0, "JS"]], "the deal is over"),
    (DEAL, ("result", "outcome"), "made", 'result.outcome is "made", but the rules give "failed"'),
    (DEAL, ("result", "reason"), "unrevealed", "result.reason"),
    (DEAL, ("result", "points"), [14, 14], "result.points is [14,14], but the rules give [13,15]"),
    (DEAL, ("result", "change"), [0, 1], "result.change"),
    (DEAL, ("result",), None, "result is null"),
    (DEAL, ("hands", 0, 0), "JC", "JC is dealt more than once, and KH not at all"),
    (DEAL, ("hands", 0, 0), "10H", '"10H" is not a card'),
    (DEAL, ("hands", 3), lambda old: old[1:], "seat 3 is dealt 7 cards"),
    (DEAL, ("hands",), lambda old: old[1:], "3 hands"),
    (MATCH, ("deals", 1, "dealer"), 3, "match 17: deal 2: dealer is 3, but the rules give 0"),
    (MATCH, ("deals", 1, "actions"), lambda old: old[:-1], "the deal isn't over"),
    (MATCH, ("deals", 1, "hands"), lambda old: old[::-1], "deal 2: action"),
    (MATCH, ("deals",), lambda old: old[:-1], "the match isn't over"),
    (MATCH, ("deals",), lambda old: old + old, "already over"),
    (MATCH, ("rules", "doubling"), "none", "deal 1: action"),
    (MATCH, ("score",), [0, 0], "score is [0,0]"),
    (MATCH, ("winner",), lambda old: 1 - old, "winner is"),
    (MATCH, ("winner",), None, "winner is null"),
    (MATCH, ("end",), "forfeit", 'end is "forfeit", but the rules give "score"'),
    (MATCH, ("teams",), ["bob", "ann"], 'team 0 is "bob"'),
    (MATCH, ("seats", 2), "bob", 'team 0 is "ann"'),
    (FORFEIT, ("winner",), 1, "winner is 1, but the rules give 0"),
    (FORFEIT, ("faults",), [], "no fault is recorded"),
    (FORFEIT, ("faults", 0, "seat"), 3, "the last fault's seat is 3"),
    (FORFEIT, ("faults", 0, "deal"), 1, "the last fault's deal is 1"),
    (FORFEIT, ("faults", 0, "turn"), 99, "the last fault's turn is 99"),
    (FORFEIT, ("end",), "score", "deal 2: seat 1 has a fault"),
    (FORFEIT, ("deals",), lambda old: old + old, "another deal follows"),
    (SUBSTITUTE, ("faults", 0, "seat"), 0, "neither a forfeit nor the first legal action"),
    (SUBSTITUTE, ("faults", 0, "deal"), 99, "a fault is in deal 99"),
    (SUBSTITUTE, ("faults",), lambda old: old + old, "played on after its third fault"),
]


@pytest.mark.parametrize(
    ("record", "path", "change", "named"), TAMPERING, ids=[case[3] for case in TAMPERING]
)
def test_tampering_is_named(record, path, change, named):
    assert named in finding(changed(record, path, change))


def test_keys_from_a_later_release_are_ignored_and_our_further_keys_are_optional():
    record = played("substitute", (2, 3, 15))
    for holder in (record, record["rules"], record["deals"][0], record["faults"][0]):
        holder["new"] = {"x": [1]}
    for holder in (*record["deals"], *record["faults"]):
        for key in ("think_us", "info", "turn", "evidence"):
            holder.pop(key, None)
    assert finding(record) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_windows_encodings_line_ends_and_blank_lines_change_nothing(encoding):
    line = json.dumps(changed(MATCH, ("versions", "রহিম"), "a\u2028b"), ensure_ascii=False)
    assert findings(f"\r\n{LINE}\r\n \r\n{line}".encode(encoding)) == [None, None]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (LINE[:200], "cut short"),
        ("{", "jq -c"),
        (LINE + LINE, "one JSON object"),
        ("[1]", "a record is a JSON object"),
        ("{}", "missing required field `rules`"),
        (json.dumps(changed(DEAL, ("actions", 2, 1), 23)), "`actions[2][1]`"),
        (json.dumps(changed(DEAL, ("dealer",), 4)), "`dealer`"),
        (json.dumps(changed(DEAL, ("rules",), "advnced")), 'did you mean "advanced"?'),
        (json.dumps(changed(MATCH, ("rules", "min_bid"), 29)), "above max_bid"),
        ('{"format":2,"deals":"anything"}', "format 2, but this release reads format 1; upgrade"),
        ('{"x":' + "[" * 100_000, "over 500 levels"),
        ('{"x":"\udce9"}', "not UTF-8"),
        ("SQLite format 3\0\udcff", "twentynine export"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_broken_line_is_named_with_its_cause(line, cause):
    with pytest.raises(InputError, match=r"^f:3: ") as refusal:
        findings(f"{LINE}\n\n{line}\n".encode(errors="surrogateescape"))
    assert cause in str(refusal.value)


def test_nesting_is_allowed_up_to_its_limit_and_brackets_in_text_are_not_nesting():
    assert findings(f'{{"x":{"[" * 499}{"]" * 499},{LINE[1:]}') == [None]
    assert finding(DEAL | {"x": ["\\", '"' + "[" * 600]}) is None


def test_an_endless_line_is_refused_without_reading_it_all(monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE", 1 << 20)
    with open("/dev/zero", "rb") as endless, pytest.raises(InputError, match="limit of 1 MB"):
        parse_record("f", *lines_of(endless))


def paths_in(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield (*path, key)
            yield from paths_in(value[key], (*path, key))


def is_judged_or_refused(data):
    try:
        assert all(found is None or "\x1b" not in found for found in findings(data))
    except InputError as error:
        assert str(error).startswith("f:")


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 4) | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)
PLACES = [(record, path) for record in (DEAL, FORFEIT) for path in paths_in(record)]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, len(PLACES) - 1), VALUES)
def test_no_value_in_any_place_gives_a_traceback(place, value):
    is_judged_or_refused(json.dumps(changed(*PLACES[place], value)))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, len(LINE)), st.integers(0, len(LINE)), st.binary(max_size=8))
def test_no_edit_of_the_bytes_gives_a_traceback(start, end, scrap):
    is_judged_or_refused(LINE.encode()[:start] + scrap + LINE.encode()[end:])
