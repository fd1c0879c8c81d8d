"""A tuning's page says what to do next, and leads to its faults."""

import pytest
import yaml
from msgspec.structs import replace

from support.browser import go
from support.report_runs import PHONE, page_of
from twentynine.results.text.tuning import options_yaml, where_to_paste
from twentynine.tournaments import TuningProgress, run_tuning

QUICK = {"seed": 1, "move_time": "20s", "workers": 1, "rules": {"max_deals": 2}}
FIXED = {f"weight{number}": number for number in range(12)}


def bidder(turn):
    """Is best at 16, and crashes at 26."""
    assert turn.options["most"] < 26
    most = str(turn.options["most"])
    return most if most in turn.legal else turn.legal[0]


def tune(today, **keywords):
    mine = {"name": "mine", "function": bidder, "options": {"most": today, **FIXED}}
    config = {"bots": [mine, "random"]}
    return run_tuning(
        "mine", config=config, param="most=16:26", pairs=16, confirm=24, **QUICK, **keywords
    )


@pytest.fixture(scope="module")
def gain():
    return tune(25)


def test_a_gain_has_all_its_options_to_copy_and_says_where_they_go(visit, gain):
    page = visit(gain.folder, permissions=["clipboard-read", "clipboard-write"], **PHONE)
    said = page.inner_text("#tuning")
    assert where_to_paste(gain.result) in said and where_to_paste(gain.result) in repr(gain)
    assert "To resume" not in said
    assert page.eval_on_selector("#tuning pre", "box => box.scrollHeight <= box.clientHeight")
    page.click("#tuning button")
    page.wait_for_selector("#tuning button:text-is('Copied')")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert yaml.safe_load(copied) == {"options": gain.options}


def test_a_nested_value_is_published_in_its_place_and_a_secret_beside_it_is_not(gain):
    options = {"auth": {"depth": 2, "code": 48214821}, "bid": {"pin": 3, "most": 20}}
    nested = replace(gain.result, options=options, tuned={"auth.depth": 2, "bid.most": 20})
    assert yaml.safe_load(options_yaml(nested))["options"] == {
        "auth": {"depth": 2, "code": "…"},
        "bid": {"pin": "…", "most": 20},
    }


def test_without_a_gain_or_an_end_there_is_other_advice_and_nothing_to_copy(visit, tmp_path):
    def stop(event):
        if isinstance(event, TuningProgress) and event.stage == "search":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune(25, out=tmp_path / "cut", progress=stop)
    for folder, is_cut in (tune(16).folder, False), (tmp_path / "cut", True):
        page = visit(folder)
        said = page.inner_text("#standings")
        assert ("To resume" in said, "Keep the old values" in said) == (is_cut, not is_cut)
        assert page.locator("#tuning pre").count() == 0


def test_a_setting_that_crashed_leads_to_its_fault_and_the_filter_finds_it(visit, gain):
    match = gain.result.faults[0].match
    page = visit(gain.folder)
    page.locator("#tuning li a").first.click()
    page.wait_for_selector("#move-details pre")
    assert f"match={match}&" in page.url and "faults: crash" in page.inner_text("#move")
    go(page, "matches?fault=crash")
    listed = list(map(int, page.locator("#match-rows td:first-child").all_inner_texts()))
    assert listed == [each.match for each in gain.matches(fault="crash", history=True)][:40]
    go(page, "matches")
    assert page.inner_text("#match-count") == "1 to 24 of 24"
    assert f'data-pair="{(match + 1) // 2}"' in page_of(gain.folder, replays=0, matches=(match,))
