import csv
import io
import json
from itertools import combinations

import pytest
from markdown_it import MarkdownIt

from support.command import twentynine, write_ladder
from support.scores import entrant, write_scores
from twentynine.results.stats.standings import standings
from twentynine.results.store.reader import Store
from twentynine.results.text.formats import render_table
from twentynine.results.text.standings import render_standings

A, B, C, D = map(entrant, "abcd")
AHEAD = [4, 4, 4, 2, 3, 0]
FORMATS = ["table", "markdown", "csv", "json"]
NAMES = ["007", "1e3", "=cmd()", "a|b", "*x*", "_y_", "<b>", "[a](b)", "a\\", 'q,"r"', "রহিম"]


def shown(folder, format="json", history=False):
    with Store.open(folder) as store:
        text = render_standings(standings(store, history), format)
    return json.loads(text) if format == "json" else text


def everyone_meets(folder, names):
    entrants = [entrant(name) for name in names]
    write_scores(folder, entrants, [(*sides, AHEAD) for sides in combinations(entrants, 2)])


def cells_of(markdown):
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    return ["".join(child.content for child in children) for children in inline]


def test_equal_records_share_a_rank_whatever_the_names(tmp_path):
    others = [entrant(name) for name in "bcdefghij"]
    scored = [(A, other, [0] * 6 if other.name == "c" else AHEAD) for other in others]
    write_scores(tmp_path, [A, *others], scored)
    assert [row["rank"] for row in shown(tmp_path)["standings"]] == [1, 2, *[3] * 8]


def test_json_has_each_entrants_totals_and_head_to_head_best_first(tmp_path):
    write_scores(tmp_path, [C, B, A], [(A, B, [0, 0, 1, 4]), (A, C, AHEAD), (B, C, AHEAD)])
    found = shown(tmp_path)
    assert (found["matches_played"], found["matches_planned"]) == (32, 60)
    b, a, c = found["standings"]
    assert [(row["name"], row["rank"]) for row in (b, a, c)] == [("b", 1), ("a", 2), ("c", 3)]
    assert [a[key] for key in ("matches", "wins", "losses", "draws", "faults")] == [20, 10, 8, 2, 0]
    assert a["head_to_head"] == [
        {"name": "b", "version": "v1", "wins": 2, "losses": 5, "draws": 1},
        {"name": "c", "version": "v1", "wins": 8, "losses": 3, "draws": 1},
    ]
    assert a["low"] < a["elo"] < a["high"]
    assert 0.5 < a["ahead_of_next"] < 1
    assert c["ahead_of_next"] is None


def test_a_fault_goes_to_its_bot_and_to_the_entrant_that_it_sat_for(tmp_path):
    team = entrant("a+b", bots="ab")
    # `a` faults once for itself and twice for the team, and `b` once for the team.
    faulty = [(2, ((0,), (2,))), (2, ((1,), (0,)))]
    write_scores(tmp_path, [A, B, team], [(A, team, faulty), (A, B, [(2, ((3,), ()))])])
    found = shown(tmp_path)
    assert {row["name"]: row["faults"] for row in found["standings"]} == {"a": 1, "a+b": 3, "b": 1}
    assert {bot["name"]: bot["faults_by_kind"]["crash"] for bot in found["bots"]} == {
        "a": 3,
        "b": 2,
    }
    assert "3 crash" in shown(tmp_path, "table")


def test_history_rates_every_version_and_anchors_the_current_one(tmp_path):
    new = entrant("a", "v2")
    write_scores(tmp_path, [A, B, C], [(A, B, AHEAD), (B, C, AHEAD)])
    write_scores(tmp_path, [new, B], [(new, B, [0, 0, 2])], anchor=("a", 1000))
    assert [row["name"] for row in shown(tmp_path)["standings"]] == ["b", "a"]
    found = shown(tmp_path, history=True)
    assert [(row["name"], row["version"], row["current"]) for row in found["standings"]] == [
        *(("a", "v1", False), ("b", "v1", True), ("c", "v1", False), ("a", "v2", True))
    ]
    assert found["standings"][-1]["elo"] == 1000
    assert (found["matches_played"], found["matches_planned"]) == (30, 44)
    assert "a#v1 (retired)" in shown(tmp_path, "table", history=True)


def test_the_table_says_what_is_a_bound_unrated_or_in_another_group(tmp_path):
    write_scores(tmp_path, [A, B, C, D, entrant("e")], [(A, B, [4] * 10), (C, D, AHEAD)])
    text = shown(tmp_path, "table")
    for words in ("at least", "at most", "Group 2", "never met", "unrated", "32 of 40 matches"):
        assert words in text
    assert shown(tmp_path)["standings"][0]["high"] is None


@pytest.mark.parametrize("format", FORMATS)
def test_a_run_with_no_matches_yet_lists_its_entrants(tmp_path, format):
    write_scores(tmp_path, [entrant("alice"), B], [(entrant("alice"), B, [])], anchor=("b", 0))
    assert "alice" in str(shown(tmp_path, format))


def test_csv_is_one_table_in_which_names_stay_text(tmp_path):
    everyone_meets(tmp_path, NAMES)
    rows = list(csv.DictReader(io.StringIO(shown(tmp_path, "csv")), strict=True))
    assert [row["name"] for row in rows] == [name.replace("=", "'=") for name in NAMES]
    assert all(None not in row and None not in row.values() for row in rows)
    first = rows[0]
    assert [first[f"{what} vs a|b"] for what in ("wins", "losses", "draws")] == ["8", "3", "1"]
    assert (first["wins vs 007"], first["faults_timeout"], first["contracts_won"]) == ("", "0", "0")


def test_names_stay_text_in_markdown_the_terminal_and_json(tmp_path):
    everyone_meets(tmp_path, NAMES)
    cells, words = cells_of(shown(tmp_path, "markdown")), shown(tmp_path, "table").split()
    assert [(cells.count(name), words.count(name)) for name in NAMES] == [(3, 3)] * len(NAMES)
    assert [row["name"] for row in shown(tmp_path)["standings"]] == NAMES


def test_fifty_bots_fit_a_hundred_columns(tmp_path):
    everyone_meets(tmp_path, [f"bot{number}" for number in range(50)])
    text = shown(tmp_path, "table")
    assert max(map(len, text.splitlines())) <= 100
    grid = text.split("Head to head")[1].split("Bots")[0].split()
    assert grid.count("71") == 50 * 49 // 2


def test_a_large_gauntlet_is_listed_from_the_challengers_side(tmp_path):
    field, hub = [entrant(f"bot{number}") for number in range(12)], entrant("mine")
    write_scores(tmp_path, [*field, hub], [(each, hub, AHEAD) for each in field])
    rows = [line.split() for line in shown(tmp_path, "table").splitlines()]
    assert all(["mine", each.name, "3", "8", "1"] in rows for each in field)


def test_any_table_keeps_numbers_and_drops_terminal_escapes():
    headers, rows = ["name", "n"], [["-x\x1b[31m\ny", -3], ["z", None]]
    assert render_table(headers, rows, "csv") == 'name,n\n"\'-x\ny",-3\nz,'
    assert render_table(headers, rows, "table").splitlines()[2].split() == ["-x", "y", "-3"]
    assert json.loads(render_table(headers, rows, "json"))[1] == {"name": "z", "n": None}
    assert cells_of(render_table(headers, [], "markdown")) == headers


def test_the_command_shows_figures_that_agree_with_the_records(tmp_path):
    config = write_ladder(tmp_path, ["greedy", "random"], workers=1)
    twentynine("run", config)
    found = json.loads(twentynine("standings", config, "--format", "json").stdout)
    records = map(json.loads, twentynine("export", config).stdout.splitlines())
    bids = [
        (record["seats"][seat], int(bid))
        for record in records
        for deal in record["deals"]
        for seat, bid in [action for action in deal["actions"] if action[1].isdigit()][-1:]
    ]
    for bot in found["bots"]:
        own = [bid for name, bid in bids if name == bot["name"]]
        assert bot["contracts_won"] == len(own)
        assert bot["mean_bid"] == pytest.approx(sum(own) / len(own), abs=0.006)
        assert 0 < bot["think_mean_ms"] <= bot["think_max_ms"] >= bot["think_p99_ms"]
    assert len(found["bots"]) == 2


def test_the_command_says_when_a_folder_holds_no_run(tmp_path):
    assert "no results in" in twentynine("standings", tmp_path, status=2).stderr
