import csv
import json

import pytest

from support.big_store import entrant, fill
from support.command import twentynine
from twentynine.results.records.model import seats_of
from twentynine.results.store.listing import Listed, find_matches
from twentynine.results.store.reader import Store
from twentynine.results.store.writer import StoreWriter


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("matches"), matches=1200, bots=3, fault_share=0.05)


def test_the_filters_agree_with_the_standings(run):
    with Store.open(run) as store:
        pairing = store.pairings()[0]
        names = (pairing.first.name, pairing.second.name)
        assert len(list(find_matches(store, names, "won"))) == pairing.wins
        assert len(list(find_matches(store, names, "lost"))) == pairing.losses
        assert len(list(find_matches(store, names[::-1], "won"))) == pairing.losses
        for (name, _), count in store.faults().items():
            assert len(list(find_matches(store, [name], fault="crash"))) == count
        forfeits = list(find_matches(store, result="forfeit"))
        assert forfeits and forfeits == list(find_matches(store, fault="any"))
        assert not list(find_matches(store, fault="timeout"))
        assert not list(find_matches(store, result="drawn"))


def test_a_bot_is_found_in_its_mixed_teams_too():
    found = Listed(1, 1, ("a+b", "c"), ("a", "c", "b", "c"), 1, (6, 0), 0, "score", [])
    seats = [seats_of(name, found.seats, found.teams) for name in ("a+b", "b", "c", "d")]
    assert seats == [[0, 2], [2], [1, 3], []]


def test_a_table_is_cut_short_and_says_so(run):
    done = twentynine("matches", run)
    assert len(done.stdout.splitlines()) == 2 + 50
    assert "The first 50 of 1,200 matches" in done.stderr


def test_csv_and_json_hold_every_match(run):
    rows = csv.DictReader(twentynine("matches", run, "--format", "csv").stdout.splitlines())
    listed = json.loads(twentynine("matches", run, "--format", "json").stdout)
    assert [int(row["match"]) for row in rows] == [m["match"] for m in listed] == [*range(1, 1201)]
    assert json.loads(twentynine("matches", run, "--format=json", "--fault=memory").stdout) == []


def test_reports_give_the_evidence_and_end_with_the_replay_command(run):
    [first] = json.loads(twentynine("matches", run, "--fault", "--limit=1", "--format=json").stdout)
    report = twentynine("matches", run, "--reports", "--limit", 1).stdout
    assert "IndexError" in report
    assert report.endswith(f"{run} {first['match']} --seat {first['faults'][0]['seat']} --lines\n")


def test_a_wrong_filter_says_what_to_do(run):
    assert "did you mean" in twentynine("matches", run, "--bot", "bot1", status=2).stderr
    assert "needs --bot" in twentynine("matches", run, "--result", "won", status=2).stderr
    assert "not all" in twentynine("matches", run, "--limit", "0", status=2).stderr


def test_a_removed_bot_is_listed_only_with_history(tmp_path):
    fill(tmp_path, matches=6, bots=3)
    with StoreWriter.create(tmp_path) as writer:
        writer.enter([entrant("bot01"), entrant("bot02")])
        writer.commit()
    assert "--history" in twentynine("matches", tmp_path, "--bot", "bot03", status=2).stderr
    assert "4 matches" in twentynine("matches", tmp_path, "--bot", "bot03", "--history").stderr
