import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from twentynine.protocol.errors import InputError
from twentynine.results.records.cases import WrittenCase, append_case, read_cases

HANDS = [[rank + suit for rank in "J9ATKQ87"] for suit in "CDHS"]
DEAL = {"rules": "standard", "dealer": 3, "hands": HANDS, "actions": [[0, "16"]]}
GOOD = DEAL | {"expect": ["pass"]}
PASSES = [[1, "pass"], [2, "pass"], [3, "pass"]]


def write(path, *cases):
    path.write_text("".join(json.dumps(case) + "\n" for case in cases))
    return path


def test_a_case_stands_at_its_turn_with_its_score(tmp_path):
    named = GOOD | {"name": "x", "score": [5, -2], "expect": "17", "result": None, "note": ""}
    first, second = read_cases(write(tmp_path / "c", GOOD, named))
    assert (first.name, first.deal.turn, first.deal.view(1).score) == ("line 1", 1, (0, 0))
    assert (second.name, second.deal.view(1).score) == ("x", (5, -2))
    assert second.accepts("17") and not second.accepts("pass")


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (GOOD | {"actions": [[0, "15"]]}, 'action 1: seat 0 can\'t play "15"'),
        (GOOD | {"actions": [[2, "16"]]}, "it is seat 0's turn"),
        (GOOD | {"hands": [HANDS[0]] * 4}, "JC"),
        (GOOD | {"expect": ["16"]}, 'expect has "16", but seat 1 can\'t play it'),
        (DEAL | {"avoid": ["JD"]}, 'avoid has "JD"'),
        (DEAL | {"expected": ["pass"]}, 'did you mean "expect"?'),
        (GOOD | {"scores": [5, 0]}, 'unknown key "scores"; did you mean "score"?'),
        (GOOD | {"Avoid": ["17"]}, 'did you mean "avoid"?'),
        (DEAL | {"expect": []}, "needs `expect` or `avoid`"),
        (GOOD | {"avoid": ["pass"]}, "in both"),
        (DEAL | {"actions": [[0, "16"], *PASSES], "avoid": [*"CDHS"]}, "no bot could pass"),
        (
            GOOD | {"rules": {"all_pass": "redeal"}, "actions": [[0, "pass"], *PASSES]},
            "the deal is over",
        ),
        (GOOD | {"actions": [[0, "28"]]}, "forced turn"),
        (GOOD | {"score": [0, -6]}, "a match ends at ±6"),
        (GOOD | {"deal": 10**9}, "a match has at most"),
        (GOOD | {"expect": [17]}, "not a case: Expected `str`"),
        (GOOD | {"rules": "standrad"}, "unknown preset"),
    ],
)
def test_an_illegal_case_gets_its_line_and_cause(tmp_path, case, cause):
    with pytest.raises(InputError) as caught:
        read_cases(write(tmp_path / "c", GOOD, case))
    assert str(caught.value).startswith(f"{tmp_path / 'c'}:2: ") and cause in str(caught.value)


def test_every_illegal_case_is_named(tmp_path):
    with pytest.raises(InputError, match=r"c:1: .*\n.*c:3: "):
        read_cases(write(tmp_path / "c", DEAL, GOOD, DEAL))
    with pytest.raises(InputError, match=r"c:1: it needs .*\n.*c:2: not a case"):
        read_cases(write(tmp_path / "c", DEAL, {}))


@pytest.mark.parametrize("end", ["", "\r\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_case_is_added_to_a_file_however_it_was_saved(tmp_path, encoding, mark, end):
    path = tmp_path / "c"
    path.write_bytes(old := (mark + json.dumps(GOOD) + end).encode(encoding))
    assert append_case(path, WrittenCase(**GOOD, name="রহিম")) == 2
    assert [case.name for case in read_cases(path)] == ["line 1", "রহিম"]
    assert path.read_bytes().startswith(old)


def test_nothing_is_added_to_a_file_of_another_kind(tmp_path):
    (path := tmp_path / "ladder.yaml").write_text("bots: []\n")
    with pytest.raises(InputError, match="nothing was saved"):
        append_case(path, WrittenCase(**GOOD))
    assert path.read_text() == "bots: []\n"


def test_saves_at_the_same_time_take_turns(tmp_path):
    def save(number):
        return append_case(tmp_path / "c", WrittenCase(**GOOD, name=str(number)))

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(save, range(24))) == list(range(1, 25))
    assert {case.name for case in read_cases(tmp_path / "c")} == set(map(str, range(24)))
