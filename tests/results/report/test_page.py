"""What the page holds, read without a browser."""

import math
import re
from html import unescape
from itertools import combinations, pairwise

import pytest

from support.big_store import fill
from support.report_runs import add_pairs, careless, greedy, page_of, replays_in
from support.scores import entrant, write_scores
from twentynine.game.rules import Rules
from twentynine.protocol.errors import InputError
from twentynine.protocol.faults import BotFault, Evidence
from twentynine.results.report import page as assembly
from twentynine.results.report.overview import MatchOverview
from twentynine.results.report.ratings import rating_charts
from twentynine.results.report.wording import duration, name_parts, percent
from twentynine.results.stats.standings import standings
from twentynine.results.store.reader import Store
from twentynine.results.text.standings import lead_text, version_labels

SHORT = Rules(match_points=1)
SEED = "5eed" * 8


def crashing(turn):
    raise BotFault("crash", "it ended")


def text_of(page):
    body = page[page.index("<body>") : page.index("<script")]
    return " ".join(unescape(re.sub(r"<[^>]*>", "", body)).split())


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("run"), 600, 6, SHORT, fault_share=0.03)


def summaries(folder):
    with Store.open(folder) as store:
        return list(store.summaries())


def test_faults_come_first_and_every_replay_has_its_mirror(ladder):
    faulted = {each.match for each in summaries(ladder) if each.faults}
    page = page_of(ladder, replays=40)
    embedded = replays_in(page).keys()
    assert faulted and faulted < embedded and len(embedded) == 40
    assert "40 of 600 matches have a replay: pairs with faults (every one), then" in text_of(page)
    assert replays_in(page_of(ladder, replays=1)).keys() < faulted


def test_a_bot_that_always_faults_leaves_room_for_the_others(tmp_path):
    acts = {"a": greedy, "b": greedy, "c": crashing}
    add_pairs(tmp_path, acts, ["ab", "ac"], 10, SHORT)
    endings = [match["ending"] for match in replays_in(page_of(tmp_path, replays=16)).values()]
    assert (len(endings), endings.count("wins by forfeit")) == (16, 12)
    assert len(replays_in(page_of(tmp_path, replays=math.inf))) == 40


def test_a_few_replays_show_every_entrant(tmp_path):
    replays = replays_in(page_of(fill(tmp_path, 600, 6, SHORT, fault_share=0), replays=10))
    assert len({seat for match in replays.values() for seat in match["seats"]}) == 6


def test_replays_can_be_named_by_number_or_by_bot(ladder):
    assert replays_in(page_of(ladder, replays=0, matches=(78,))).keys() == {77, 78}
    replays = replays_in(page_of(ladder, replays=20, bots=("bot03",))).values()
    assert len(replays) == 20 and all("bot03" in match["seats"] for match in replays)


def test_the_default_selection_stops_at_the_size_limit_and_a_number_does_not(ladder, monkeypatch):
    limit = len(page_of(ladder, replays=0).encode()) + 40_000
    monkeypatch.setattr(assembly, "PAGE_BYTES", limit)
    assert limit - 10_000 < len(page_of(ladder).encode()) < limit + 5_000
    assert len(page_of(ladder, replays=100).encode()) > limit + 5_000


def test_the_ratings_over_time_end_at_the_standings(ladder):
    with Store.open(ladder) as store:
        found = standings(store)
        chart = rating_charts(found, MatchOverview(store, False), None, version_labels(found))[1]
    (low_at, low), *_, (high_at, high) = chart.up
    for line, row in zip(chart.lines, found.standings, strict=True):
        elo = int(low) + (line.end - low_at) * (int(high) - int(low)) / (high_at - low_at)
        assert (line.label, elo) == (row.name, pytest.approx(row.elo, abs=0.5))


def test_each_line_of_a_dozen_has_a_label_in_order_with_room(tmp_path):
    with Store.open(fill(tmp_path, 660, 12, SHORT)) as store:
        found = standings(store)
        chart = rating_charts(found, MatchOverview(store, False), None, version_labels(found))[1]
    heights = [line.label_at for line in chart.lines if line.labelled]
    assert len(heights) == 12 and heights[0] <= 100 and heights[-1] >= 0
    assert all(above - below > 6 for above, below in pairwise(heights))


def markers(page):
    return [float(at) for at in re.findall(r'<b[^>]* style="left:([\d.]+)%', page)]


def test_markers_stand_in_order_of_strength_after_a_sweep(tmp_path):
    a, b, c = map(entrant, "abc")
    scored = [(a, b, [4] * 6), (a, c, [4] * 6), (b, c, [4] * 5 + [2])]
    write_scores(tmp_path, [a, b, c], scored)
    first, second, third = markers(page_of(tmp_path, replays=0))
    assert first > second > third


def test_a_version_that_lost_every_match_stands_behind_one_that_won_a_few(tmp_path):
    b = entrant("b")
    for version, points in ("v1", [0] * 10), ("v2", [0] * 9 + [2]):
        write_scores(tmp_path, [a := entrant("a", version), b], [(a, b, points)])
    *_, earlier, later = markers(page_of(tmp_path, replays=0))
    assert earlier < later


def test_two_bots_get_their_lead_in_one_line_and_no_ratings(tmp_path):
    a, b = map(entrant, "ab")
    write_scores(tmp_path, [a, b], [(a, b, [4, 2, 4, 0, 4])])
    with Store.open(tmp_path) as store:
        line = lead_text(standings(store))
    text = text_of(page_of(tmp_path, replays=0))
    assert f"{line} a: 7 matches won" in text
    assert not any(words in text for words in ("1500", "Head to head", "accumulate", "in place"))


def test_identical_bots_share_first_place_and_get_no_medal(tmp_path):
    entrants = list(map(entrant, "abcd"))
    write_scores(tmp_path, entrants, [(*sides, [2, 2]) for sides in combinations(entrants, 2)])
    page = page_of(tmp_path, replays=0)
    assert re.findall(r'class="rank"><span class="([^"]*)">(\d)', page) == [(" shared", "1")] * 4
    assert "4 entrants share first place" in text_of(page)


def test_a_timeout_shows_among_the_think_times(tmp_path):
    def late(turn):
        if turn.view.tricks:
            raise BotFault("timeout", "no reply")
        return greedy(turn)

    text = text_of(page_of(add_pairs(tmp_path, {"a": late, "b": greedy}, ["ab"]), replays=0))
    assert text.count("timed out") == 1 and "2 requests timed out, at the limit of 1 s." in text


def test_names_that_start_alike_are_cut_where_they_differ():
    names = ["contest-ann-long-1", "contest-ann-long-2", "contest-anna", "contest-bob", "greedy"]
    assert name_parts([*names, "bot-v1", "bot-v2", "প্রতিযোগী রহিম", "প্রতিযোগী রহুল"]) == {
        "contest-ann-long-1": ["contest-", "ann-long-", "1"],
        "contest-ann-long-2": ["contest-", "ann-long-", "2"],
        "contest-anna": ["contest-", "anna"],
        "contest-bob": ["contest-", "bob"],
        "প্রতিযোগী রহিম": ["প্রতিযোগী ", "রহিম"],
        "প্রতিযোগী রহুল": ["প্রতিযোগী ", "রহুল"],
    }


def test_a_run_with_no_finished_match_says_so(tmp_path):
    text = text_of(page_of(add_pairs(tmp_path, {"a": greedy, "b": greedy}, ["ab"], 0)))
    assert "No match has finished yet." in text and "holds no replays" in text


def test_groups_that_never_met_and_sweeps_are_not_passed_off_as_ratings(tmp_path):
    acts = {"a": greedy, "b": crashing, "c": greedy, "d": greedy, "e": greedy}
    text = text_of(page_of(add_pairs(tmp_path, acts, ["ab", "cd"], 3, SHORT)))
    for words in ("never met", "Group 2", "No matches yet", "at least", "≥", "≤", "unrated"):
        assert words in text
    assert "leads." not in text


def test_a_retired_version_is_in_the_history_of_its_bot_and_elsewhere_only_on_request(tmp_path):
    for act, version in (careless, "a" * 16), (greedy, "b" * 16):
        add_pairs(tmp_path, {"a": act, "b": greedy}, ["ab"], 2, SHORT, {"a": version})
    page = page_of(tmp_path)
    assert re.search("Versions over time.*aaaaaaaa.*bbbbbbbb current", text_of(page))
    assert replays_in(page).keys() == {5, 6, 7, 8} and "retired" not in text_of(page)
    with pytest.raises(InputError, match="add --history"):
        page_of(tmp_path, matches=(1,))
    page = page_of(tmp_path, history=True)
    assert len(replays_in(page)) == 8 and "a#aaaaaaaa retired" in text_of(page)


@pytest.mark.parametrize(("pairs", "verdict"), [(0, "Inconclusive"), (120, "Fail")])
def test_a_gate_shows_its_verdict_and_its_path_between_the_bounds(tmp_path, pairs, verdict):
    gate = {"candidate": "a", "baseline": "b", "timed": True}
    acts = {"a": crashing, "b": greedy}
    page = page_of(add_pairs(tmp_path, acts, ["ab"], pairs, kind="gate", gate=gate), replays=0)
    text = text_of(page)
    assert f"{verdict} a against b" in text and "pass at +2.99" in text and "fail at −4.55" in text
    points = re.search(r'class="line" d="M([^"]*)"', page)[1].split()
    assert len(points) == 1 + int(re.search(r"pairs(\d+) \(", text)[1])
    fail_line = float(re.search(r'level lower" style="top:([\d.]+)', page)[1])
    assert (float(points[-1].split(",")[1]) >= fail_line - 0.1) == (verdict == "Fail")


@pytest.mark.parametrize("secret", [True, False])
def test_a_secret_seed_and_the_organisers_folders_stay_out(tmp_path, secret):
    def leaky(turn):
        if turn.view.tricks:
            stderr = f'File "/srv/my contest/ann/bot.py"\n{SEED} seed=987654321'
            raise BotFault("crash", SEED, Evidence(request='{"seed":987654321}', stderr=stderr))
        return greedy(turn), b'{"seed":987654321,"read":"%b"}' % SEED.encode()

    config = {
        "path": "/srv/my contest/ladder.yaml",
        "bots": [
            {"name": "a", "dir": "/srv/my contest/ann", "env": {"TOKEN": ""}, "command": ["/opt/x"]}
        ],
    }
    acts = {"a": leaky, "b": greedy}
    add_pairs(tmp_path, acts, ["ab"], seed=SEED, secret_seed=secret, config=config)
    page = page_of(tmp_path, bot_output=True)
    for text in (unescape(page), str(replays_in(page))):
        assert (SEED in text, "987654321" in text) == (not secret, not secret)
        assert 'File "…/bot.py"' in text
        assert not any(each in text for each in ("/srv", "/opt/x", "TOKEN", str(tmp_path)))


def test_figures_never_round_to_a_claim():
    assert [percent(*each) for each in ((999, 1000), (1, 1000), (4, 4), (0, 0))] == [
        "99%", "1%", "100%", "–",
    ]  # fmt: skip
    assert [duration(each) for each in (999, 999.7, 12_345, 999_900, 3e8)] == [
        "999 µs", "1 ms", "12.3 ms", "1 s", "5 min",
    ]  # fmt: skip
