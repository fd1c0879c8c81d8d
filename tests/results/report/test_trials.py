"""The report of a run with duplicate scoring."""

import pytest

from support.changes import FLAWS
from support.library import first_legal
from support.report_runs import page_of
from twentynine.results.report.page import report
from twentynine.results.report.privacy import Censor
from twentynine.results.report.selection import Wanted
from twentynine.results.store.reader import Store
from twentynine.tournaments import run_comparison, run_gate


@pytest.fixture(scope="module")
def gate():
    keywords = {"seed": 1, "move_time": "20s", "rules": {"max_deals": 3}, "workers": 1}
    return run_gate(first_legal, "greedy", scoring="duplicate", max_pairs=3, **keywords)


def test_shadows_are_not_counted_as_matches(gate):
    with Store.open(gate.folder) as store:
        page, one = (report(store, Censor(store), Wanted(replays)) for replays in (None, 1))
    assert (page.matches, page.replays, one.replays) == (3, 3, 1)
    assert "Every match has a replay." in page.html


@pytest.mark.slow
def test_a_replay_leads_to_its_shadow_and_back(gate, visit):
    page = visit(gate.folder, "matches")
    assert page.locator("#match-rows tr").count() == 3
    page.get_by_label("Replay match 4").click()
    page.wait_for_selector("#match-title:text-is('Match 4')")
    assert "first_legal" in page.inner_text("#seat-1")
    page.click("#mirror")
    page.wait_for_selector("#match-title:text-is('Shadow of match 4')")
    assert "first_legal" in page.inner_text("#seat-0")
    page.click("#mirror")
    page.wait_for_selector("#match-title:text-is('Match 4')")


@pytest.mark.slow
def test_a_comparison_has_its_parts_and_links_to_its_costliest_deals(visit):
    keywords = {"seed": 1, "move_time": "20s", "rules": {"max_deals": 4}, "workers": 1}
    run = run_comparison(FLAWS["calls"], "greedy", pairs=20, **keywords)
    calls = run.parts[1]
    (run.folder / "report.html").write_text(page_of(run.folder, replays=3))
    page = visit(run.folder, "standings", viewport={"width": 390, "height": 720})
    rows = page.locator("#comparison .ranking tbody tr").all_inner_texts()
    assert [row.split()[0] for row in rows] == ["auction", "calls", "attack", "defence", "whole"]
    assert f"{round(calls.elo):+}" in rows[1]
    assert "no difference" in rows[0]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.locator("#costliest a").last.click()
    example = calls.examples[-1]
    page.wait_for_selector(f"#deals [aria-current][value='{example.deal}']")
    assert f"match={example.match}&" in page.url
