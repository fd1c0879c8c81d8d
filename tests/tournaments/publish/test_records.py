"""`export --bot`: one entrant's records, fit to hand to it."""

import json

import pytest
from msgspec.json import encode

from support.command import records, twentynine
from support.entrants import secrets_in, speakers_in
from support.report_runs import add_pairs, greedy
from twentynine.game.rules import Rules
from twentynine.results.report.privacy import Censor
from twentynine.results.store.reader import Store
from twentynine.tournaments.publish.records import Export


def test_it_has_the_bots_matches_with_no_word_of_a_rival_and_no_secret(contest, tmp_path):
    printed = twentynine("export", contest, "--bot", "রহিম", "--bot-output").stdout
    own = [json.loads(line) for line in printed.splitlines()]
    assert len(own) == 4 and all("রহিম" in each["teams"] for each in own)
    assert speakers_in(printed) == {"rrr"} and not secrets_in(printed, contest)
    assert all(word in printed for word in ("rrr-groans", "rrr-replies", "rrr-thinks", "4200"))
    rivals = [f for each in own for f in each["faults"] if each["seats"][f["seat"]] != "রহিম"]
    assert {(f["kind"], f["detail"]) for f in rivals} == {("illegal", "(withheld)")}
    (tmp_path / "own.jsonl").write_text(printed)
    twentynine("verify", tmp_path / "own.jsonl")


@pytest.mark.slow
def test_its_views_are_its_own_decisions_alone(contest):
    own = records(contest, "--views", "--bot", "asha")
    assert len(own) == sum(each["bot"] == "asha" for each in records(contest, "--views"))
    assert speakers_in(str(own)) == {"aaa"} and not secrets_in(str(own), contest)


@pytest.mark.slow
def test_a_name_with_no_matches_gets_the_reason(contest):
    assert "asha" in twentynine("export", contest, "--bot", "ashaa", status=2).stderr
    late = twentynine("export", contest, "--bot", "late")
    assert not late.stdout and "sent <after> the deadline" in late.stderr


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ('{"seed": 7, "n": [1e999, -0.50]}', '{"seed": "…", "n": [1e999, -0.50]}'),
        ('{"a\\"": "x\\ny", "b": "seed=12"}', '{"a\\"": "x\\ny", "b": "seed=…"}'),
        ("[" * 990 + '"seed=1"' + "]" * 990, "[" * 990 + '"seed=…"' + "]" * 990),
    ],
    ids=["numbers", "escapes", "deep"],
)
def test_masked_info_is_still_the_json_that_was_sent(tmp_path, sent, kept):
    acts = {"ann": lambda turn: (greedy(turn), sent.encode()), "bob": greedy}
    add_pairs(tmp_path, acts, [("ann", "bob")], rules=Rules(max_deals=1), secret_seed=True)
    with Store.open(tmp_path) as store:
        export = Export(store, Censor(store), "ann")
        assert kept in encode(next(export.records(export.matches()))).decode()
