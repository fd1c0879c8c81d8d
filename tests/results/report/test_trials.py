"""The report of a run with duplicate scoring."""

import pytest

from support.browser import go
from support.changes import FLAWS, greedy
from support.library import QUICK, first_legal
from support.report_runs import PHONE, page_of
from twentynine.results.report.page import report
from twentynine.results.report.privacy import Censor
from twentynine.results.report.selection import Wanted
from twentynine.results.store.reader import Store
from twentynine.tournaments import run_comparison, run_gate, run_ladder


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


@pytest.fixture(scope="module")
def comparison():
    keywords = {"seed": 1, "move_time": "20s", "rules": {"max_deals": 4}, "workers": 1}
    run = run_comparison(FLAWS["calls"], "greedy", pairs=20, **keywords)
    (run.folder / "report.html").write_text(page_of(run.folder, replays=3))
    return run


@pytest.mark.slow
def test_a_comparison_has_its_parts(visit, comparison):
    page = visit(comparison.folder, **PHONE)
    rows = page.locator("#comparison .ranking tbody tr").all_inner_texts()
    assert [row.split()[0] for row in rows] == ["auction", "calls", "attack", "defence", "whole"]
    assert f"{round(comparison.parts[1].elo):+}" in rows[1]
    assert "no difference" in rows[0]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.slow
def test_a_costly_deal_opens_at_the_decision_with_the_donors_choice(visit, comparison):
    page, example = visit(comparison.folder, **PHONE), comparison.parts[1].examples[-1]
    assert (example.action, example.donor_action) == ("double", "pass")
    page.locator("#costliest a").last.click()
    page.wait_for_selector("#instead")
    assert f"match={example.match}&deal={example.deal}&" in page.url
    assert f"seat {example.seat}" in page.inner_text("#move h3")
    own, donors = page.locator("#move p").all_inner_texts()
    assert "doubles_on_a_whim doubles" in own and "with greedy's calls" in donors
    page.click("#mirror")
    page.wait_for_selector("#instead:has-text('doubles_on_a_whim doubles')")
    assert donors.endswith(page.locator("#move p").first.inner_text())
    page.click("#step-on")
    assert not page.is_visible("#instead")
    page.click("#to-difference")
    page.wait_for_selector("#instead")
    page.keyboard.press(str((example.seat + 1) % 4))
    assert not page.is_visible("#instead") and not page.is_visible("#to-difference")


@pytest.mark.slow
@pytest.mark.parametrize("options", [PHONE, {}])
def test_the_columns_of_a_comparisons_heat_map_can_be_told_apart(visit, comparison, options):
    page = visit(comparison.folder, **options)
    for heads in ".heat thead th", ".heat tbody th":
        assert [each.split()[0] for each in page.locator(heads).all_inner_texts()] == [*"123456"]
    ends = page.eval_on_selector_all(
        ".heat thead .split > :last-child",
        """all => all.filter(end => end.scrollWidth <= end.clientWidth
            && end.getBoundingClientRect().right <= end.closest("th").getBoundingClientRect().right
        ).map(end => end.textContent)""",
    )
    assert sorted(ends) == ["attack", "auction", "calls", "defence"]


def test_a_ladders_heat_map_goes_by_the_scores_of_its_trials(visit):
    bots = [{"name": name, "function": greedy} for name in ("a", "b")] + ["random"]
    run = run_ladder({"bots": bots}, scoring="duplicate", **QUICK | {"matches": 10, "workers": 1})
    page = visit(run.folder)
    assert page.locator(".ranking tbody .elo").all_inner_texts() == [
        str(round(row.elo)) for row in run.standings()
    ]
    assert page.inner_text(".heat a[href='#matches?bot=a&against=b']") == "50%"
    assert page.locator(".progress").count() == 0


def test_faults_at_shadow_tables_are_counted_and_found_with_their_replays(visit):
    def flaky(turn):
        assert turn.seed % 40
        return first_legal(turn)

    keywords = {"seed": 1, "move_time": "20s", "rules": {"max_deals": 3}, "workers": 1}
    run = run_gate(flaky, "greedy", scoring="duplicate", max_pairs=8, max_faults=99, **keywords)
    faulted = run.matches(fault="any")
    shadow = next(each for each in faulted if hasattr(each, "shadow_of"))
    page = visit(run.folder, "matches?bot=flaky&fault=crash")
    listed = page.locator("#match-rows td:first-child").all_inner_texts()
    assert listed == [str(each.match) for each in faulted]
    page.get_by_label(f"Replay match {shadow.match}", exact=True).click()
    page.wait_for_selector(f"#match-title:text-is('Shadow of match {shadow.shadow_of}')")
    assert "flaky faults: crash" in page.inner_text("#move")
    go(page, "bots?bot=flaky")
    assert page.locator("#bots .fault:visible").count() == len(faulted)
    assert f"{len(faulted)} crash" in page.inner_text("#bots")
    go(page, "matches")
    assert page.locator("#match-rows tr").count() == run.pairs
