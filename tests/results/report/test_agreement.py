"""The page against the commands, over one run with faults, forfeits and mixed teams."""

import re
from itertools import product
from urllib.parse import urlencode

import pytest
from click.testing import CliRunner

from support.browser import go, step_to_the_end
from support.firefox import FIREFOX, running_firefox
from support.report_runs import PHONE, page_of
from twentynine.cli.commands import replay
from twentynine.results.text.standings import interval_text
from twentynine.tournaments import run_ladder

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("agreement")]

ANN, ANNA = "university-contest-2025-ann", "university-contest-2025-anna"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def faulty(turn):
        if turn.seed % {"marriage": 1, "trump": 4}.get(turn.phase, 60) == 0:
            return "nonsense" if turn.seed % 2 else 1 / 0
        if turn.phase in ("play", "trump"):
            return turn.random.choice(turn.legal)
        return turn.legal[turn.random.random() < (0.02 if turn.phase == "single_hand" else 0.3)]

    config = {
        "bots": [
            {"name": ANN, "function": faulty},
            {"name": ANNA, "function": faulty},
            {"name": "plain", "function": lambda turn: turn.legal[0]},
        ],
        "teams": [{"name": "mixed", "bots": ["plain", ANN]}],
        "rules": {"preset": "advanced", "max_deals": 6, "match_points": 99},
    }
    folder = tmp_path_factory.mktemp("run")
    keywords = {"seed": 29, "matches": 6, "move_time": "20s", "on_fault": "substitute"}
    return run_ladder(config, out=folder, workers=1, **keywords)


def listed(page, **query):
    go(page, "matches?" + urlencode({key: value for key, value in query.items() if value}))
    return list(map(int, page.locator("#match-rows td:first-child").all_inner_texts()))


def fault_at_a_marriage(run):
    """A match in which the referee answered for a bot at a marriage, and that fault."""
    return next(
        (match, fault)
        for match in run.matches()
        for fault in (match.faults[:-1] if match.end == "forfeit" else match.faults)
        if '"phase":"marriage"' in fault.evidence.request
    )


def test_the_list_has_what_matches_lists(visit, run):
    page = visit(run.folder)
    results, faults = (None, "won", "lost", "forfeit"), (None, "any", "illegal")
    for bot, result, fault in product((ANN, "plain", "mixed"), results, faults):
        expected = [each.match for each in run.matches(bot, result, fault)]
        assert listed(page, bot=bot, result=result, fault=fault) == expected, (bot, result, fault)


def test_a_cell_of_the_head_to_head_leads_to_its_own_matches(visit, run):
    page = visit(run.folder)
    for address in page.eval_on_selector_all(".heat a", "all => all.map(a => a.hash)"):
        go(page, address[1:])
        assert page.inner_text("#match-count") == "1 to 6 of 6"


def test_the_standings_and_each_bots_calls_are_those_of_standings_and_export(visit, run):
    page = visit(run.folder)
    rows = page.locator(".ranking tbody tr")
    for row, each in zip(rows.all(), run.standings(), strict=True):
        rank, elo, _, interval, *_, faults = row.locator("td").all_inner_texts()
        assert (rank, elo, interval) == (str(each.rank), str(round(each.elo)), interval_text(each))
        assert (row.locator(".who > a").inner_text(), int(faults)) == (each.name, each.faults)
    deals = [(record.seats, deal) for record in run.records() for deal in record.deals]
    assert any(not deal.result and "double" in str(deal.actions) for _, deal in deals)
    for bot in run.bots():
        said = [action for seats, d in deals for s, action in d.actions if seats[s] == bot.name]
        go(page, f"bots?bot={bot.name}")
        shown = page.inner_text("#bots .profile:visible")
        assert bot.doubles == said.count("double") == int(re.search(r"Doubles\t(\d+)", shown)[1])
        assert f"Auctions won\t{bot.contracts_won}\t" in shown


def test_each_fault_leads_to_itself_and_is_marked_on_the_strip(visit, run):
    page = visit(run.folder)
    links = page.eval_on_selector_all(
        ".fault", "all => all.map(f => [f.querySelector('a').hash, f.textContent])"
    )
    assert any("fault=2" in address for address, _ in links)
    for address, text in links[:: len(links) // 12] + [e for e in links if "fault=2" in e[0]]:
        go(page, address[1:])
        request = page.locator("#move-details pre").last.text_content()
        assert request.startswith('{"type":"act"') and request in text
        assert page.locator("#stages .faulted[aria-current]").count() == 1


def test_a_seat_is_shown_the_faults_and_secrets_that_replay_shows_it(visit, run):
    page = visit(run.folder)
    married, _ = fault_at_a_marriage(run)
    forfeited = run.matches(result="forfeit")[0]
    for match, seat in product((married, forfeited), range(4)):
        words = [str(run.folder), str(match.match), "--seat", str(seat)]
        printed = CliRunner().invoke(replay.command, words).output
        go(page, f"replay?match={match.match}&seat={seat}")
        own = {fault.deal for fault in match.faults if fault.seat == seat}
        assert page.locator("#deals .alarm").count() == len(own)
        said = step_to_the_end(page)
        assert sum("faults:" in each for each in said) == printed.count(" of match ")
        for told in "keeps a marriage secret", "forfeits the match", "seventh card is":
            assert sum(told in each for each in said) == printed.count(told), told
        steps = sum(each.startswith(f"Deal {match.deal_count} ") for each in said)
        assert page.url.endswith(f"step={steps - 1}&seat={seat}")


def test_a_seats_address_skips_no_step_and_a_change_of_seat_keeps_the_moment(visit, run):
    match, fault = fault_at_a_marriage(run)
    number = [each for each in match.faults if each.deal == fault.deal].index(fault) + 1
    address = f"replay?match={match.match}&deal={fault.deal}&step=fault&fault={number}"
    page = visit(run.folder, address)
    step, other = int(page.url.rpartition("=")[2]), (fault.seat + 1) % 4
    page.keyboard.press(str(other))
    assert page.url.endswith(f"step={step - 1}&seat={other}")
    assert "faults" not in page.inner_text("#move")
    page.keyboard.press("ArrowRight")
    assert page.url.endswith(f"step={step}&seat={other}")
    assert "marriage" not in page.inner_text("#move")


def test_back_returns_to_the_same_place_in_the_list(visit, run):
    page = visit(run.folder, "matches", **PHONE)
    link = page.locator("#match-rows a").nth(25)
    link.scroll_into_view_if_needed()
    left_at = page.evaluate("scrollY")
    link.click()
    page.wait_for_selector("body:not([aria-busy]) #felt .card")
    assert page.evaluate("scrollY") == 0 < left_at
    page.go_back()
    page.wait_for_selector("body:not([aria-busy]) #match-rows [aria-current]")
    assert page.evaluate("scrollY") == left_at


def test_on_a_phone_the_table_and_the_move_are_in_sight_even_after_the_mirror_jump(visit, run):
    page = visit(run.folder, "replay?match=1", **PHONE)
    page.click("#mirror")
    page.wait_for_selector("body:not([aria-busy]) #match-title:text-is('Match 2')")
    assert page.locator("#felt").bounding_box()["y"] > 0
    lowest = page.evaluate(
        """() => Math.max(...Array.from({ length: 80 }, () => {
            document.getElementById("step-on").click();
            return document.querySelector("#move p").getBoundingClientRect().bottom;
        }))"""
    )
    assert lowest <= 720


@pytest.mark.parametrize("options", [PHONE, {}])
def test_long_names_keep_their_ends_and_stay_clear_of_one_another(visit, run, options):
    match = next(each.match for each in run.matches() if set(each.teams) == {ANN, ANNA})
    page = visit(run.folder, f"replay?match={match}", **options)
    ends = page.eval_on_selector_all(
        "#felt .name > :last-child",
        """all => all.filter(end => {
            const box = end.getBoundingClientRect();
            return end.scrollWidth <= end.clientWidth
                && document.elementFromPoint(box.right - 2, box.y + box.height / 2) === end;
        }).map(end => end.textContent)""",
    )
    assert sorted(ends) == ["ann"] * 3 + ["anna"] * 3


@pytest.mark.skipif(not FIREFOX, reason="firefox-esr is not on PATH")
def test_firefox_lists_the_matches_and_plays_a_replay_to_its_end(run, tmp_path):
    (file := tmp_path / "report.html").write_text(page_of(run.folder))
    match = next(each for each in run.matches() if each.winner is not None)
    with running_firefox(tmp_path) as firefox:
        firefox.open(f"{file.as_uri()}#matches?bot={ANN}&fault=any")
        rows = firefox.evaluate("document.getElementById('match-rows').children.length")
        assert rows == len(run.matches(ANN, fault="any"))
        firefox.open(f"{file.as_uri()}#replay?match={match.match}&deal=99")
        firefox.evaluate("document.dispatchEvent(new KeyboardEvent('keydown', { key: 'End' }))")
        final = firefox.evaluate("document.getElementById('final').textContent")
        assert f"{match.teams[match.winner]} wins" in final
        assert firefox.evaluate("document.documentElement.scrollWidth <= innerWidth")
