"""The report in a real browser."""

from urllib.parse import urlencode

import pytest
from msgspec.structs import replace

from support.big_store import FunctionSeat, fill
from support.browser import go, step_to_the_end
from support.report_runs import PHONE, add_pairs, careless, greedy, page_of, reckless, replays_in
from twentynine.game.rules import PRESETS, Rules
from twentynine.protocol.faults import BotFault, Evidence
from twentynine.results.store.reader import Store

MARKUP = "</script><b>"
INFO = "<img src=x onerror=alert(1)> & 9♥"
STDERR = "</pre><script>alert(2)</script>"
SUITS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
VIEWS = ["standings", "bots", "matches", "replay", "setup"]
slow = pytest.mark.slow


def awkward(turn):
    if turn.view.deal == 2 and turn.view.tricks:
        raise BotFault("crash", "<i>it ended</i>", Evidence(stderr=STDERR))
    return greedy(turn), f'"{INFO}"'.encode()


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    """Matches 1 to 4 are ann against a long name, and 5 to 8 are MARKUP's forfeits."""
    long = "python3 a-very-long-command-line/with-no-break-in-it/anywhere/at/all.py"
    acts = {MARKUP: awkward, "ann": greedy, long: careless}
    pairings = [("ann", long), (MARKUP, "ann")]
    return add_pairs(tmp_path_factory.mktemp("run"), acts, pairings, 2, Rules(match_points=3))


def record(folder, match):
    with Store.open(folder) as store:
        return store.record(match)


def cards(page, where):
    return page.eval_on_selector_all(f"{where} [data-card]", "all => all.map(c => c.dataset.card)")


def score(page):
    return tuple(int(s.replace("−", "-")) for s in page.locator("#sixes strong").all_inner_texts())


@pytest.mark.slow
def test_a_replay_steps_to_its_recorded_result(visit, club):
    page, played = visit(club, "replay?match=1"), record(club, 1)
    assert score(page) == (0, 0)
    assert sorted(cards(page, "#seat-2")) == sorted(played.deals[0].hands[2][:4])
    assert len(step_to_the_end(page)) == sum(len(deal.actions) + 2 for deal in played.deals)
    assert score(page) == played.score
    assert f"Match over: {played.teams[played.winner]} wins" in page.inner_text("#final")
    counted = {page.inner_text("#own-count strong"), page.inner_text("#other-count")}
    assert counted == set(map(str, played.deals[-1].result.points))
    for team, points in enumerate(played.score):
        six = (
            page.locator(".tally").nth(team).locator(".six.red" if points > 0 else ".six:not(.red)")
        )
        assert six.locator(".showing").count() == min(6, abs(points))


def test_a_seat_sees_neither_the_trump_nor_other_hands_until_the_reveal(visit, club):
    deals = enumerate(record(club, 1).deals, 1)
    number, deal = next((n, d) for n, d in deals if "reveal" in dict(map(reversed, d.actions)))
    actions = [action for _, action in deal.actions]
    chosen = next(at for at, action in enumerate(actions) if action in SUITS)
    (bidder, trump), reveal = deal.actions[chosen], actions.index("reveal")
    other = (bidder + 1) % 4
    page = visit(club, f"replay?match=1&deal={number}&step={chosen + 1}&seat={other}")
    assert "sets trump face down" in page.inner_text("#move")
    assert page.locator("#trump svg, #move-panel svg, .trumps").count() == 0
    assert sorted(cards(page, "#felt")) == sorted(deal.hands[other])

    page.keyboard.press(str(bidder))
    assert page.get_attribute("#trump-note [role=img]", "aria-label") == SUITS[trump]
    page.get_by_role("button", name="All cards").click()
    assert len(cards(page, "#felt")) == 32

    go(page, f"replay?match=1&deal={number}&step={reveal}&seat={other}")
    assert page.locator("#trump svg, .trumps").count() == 0
    page.keyboard.press("ArrowRight")
    assert cards(page, "#trump.up") == [trump]
    page.keyboard.press("ArrowLeft")
    assert page.locator("#trump.down").count() == 1 and page.locator("#trump svg").count() == 0


def test_names_info_and_stderr_are_shown_as_typed(visit, club):
    page = visit(club)
    assert MARKUP in page.locator(".ranking .who a").all_inner_texts()
    page.get_by_role("link", name=MARKUP, exact=True).click()
    page.wait_for_selector("#bots:not([hidden])")
    assert page.inner_text("#bots .profile:visible h2") == MARKUP
    assert "<i>it ended</i>" in page.inner_text(".fault[open] summary")
    assert page.inner_text(".fault[open] pre") == STDERR
    page.click(".fault[open] a")
    page.wait_for_selector("#move-details pre")
    assert f"{MARKUP} faults: crash" in page.inner_text("#move")
    assert STDERR in page.locator("#move-details pre").all_inner_texts()

    go(page, "replay?match=5&step=1")
    assert (
        page.inner_text("#seat-0 .name") == MARKUP and page.inner_text("#move-details pre") == INFO
    )
    page.keyboard.press("1")
    assert page.inner_text("#move-details") == ""
    go(page, "matches?" + urlencode({"bot": MARKUP}))
    assert page.locator("#match-rows .home bdi").all_inner_texts() == [MARKUP] * 4
    assert page.locator("img, script:not([type])").count() == 0


@slow
def test_keys_and_buttons_jump_and_the_address_links_to_the_position(visit, club):
    page = visit(club, "replay?match=3")
    page.locator("#deals button").nth(2).click()
    page.get_by_role("button", name="Trick 4").click()
    page.keyboard.press("Shift+ArrowRight")
    assert "Deal 3 · Trick 5" in page.inner_text("#move") and len(cards(page, "#trick")) == 4
    page.keyboard.press("2")
    linked = visit(club, page.url.partition("#")[2])
    assert linked.inner_html("#felt") == page.inner_html("#felt")

    page.keyboard.press("m")
    page.wait_for_selector("#match-title:text-is('Match 4')")
    assert "Deal 3 · Trick 5" in page.inner_text("#move")
    page.keyboard.press("m")
    page.wait_for_selector("#match-title:text-is('Match 3')")

    page.keyboard.press("Home")
    hand, name = cards(page, "#seat-2"), page.inner_text("#seat-2 .name")
    page.keyboard.press("m")
    page.wait_for_selector("#match-title:text-is('Match 4')")
    assert page.url.endswith("match=4&deal=3&step=0&seat=2")
    assert cards(page, "#felt") == hand and page.inner_text("#seat-2 .name") != name
    for key, where in ("[", "Deal 2 · Auction"), ("End", "Deal 2 · Result"), ("]", "Deal 3"):
        page.keyboard.press(key)
        assert where in page.inner_text("#move")
    page.keyboard.press("p")
    page.wait_for_selector("#trick .call")


@slow
def test_a_wrong_address_lands_somewhere_sensible(visit, club):
    page = visit(club, "nowhere")
    assert page.is_visible("#standings")
    go(page, "replay?match=1&deal=999&step=-5&seat=9")
    assert page.url.endswith(f"match=1&deal={len(record(club, 1).deals)}&step=0")
    go(page, "replay?match=77")
    assert "has no match 77" in page.inner_text("#no-replay")
    go(page, "matches?bot=nobody&page=x")
    assert page.inner_text("#match-count") == "1 to 8 of 8"


@slow
def test_every_call_of_the_advanced_game_is_drawn_and_a_secret_pass_is_not(visit, tmp_path):
    rules = replace(PRESETS["advanced"], max_deals=12, match_points=99)
    add_pairs(tmp_path, {"a": reckless, "b": reckless}, ["ab"], 12, rules)
    calls = ("single hand", "joker", "seventh card", "Cancelled", "redoubles", "secret")
    replays = replays_in(page_of(tmp_path)).items()
    number = next(n for n, match in replays if all(words in str(match) for words in calls))
    page = visit(tmp_path, f"replay?match={number}")
    said = step_to_the_end(page)
    for words in calls:
        assert any(words in each for each in said), words
    assert score(page) == record(tmp_path, number).score
    secret = next(each for each in said if "secret" in each)
    deal, seat = secret.split()[1], int(secret.split("seat ")[1][0])
    go(page, f"replay?match={number}&deal={deal}&seat={(seat + 2) % 4}")
    assert secret not in step_to_the_end(page)


@slow
def test_a_forfeit_at_the_start_is_a_deal_with_only_its_fault(visit, tmp_path, monkeypatch):
    def refuse(seat):
        raise BotFault("crash", "at start, it ended")

    monkeypatch.setattr(FunctionSeat, "start", refuse)
    page = visit(add_pairs(tmp_path, {"a": greedy, "b": greedy}, ["ab"]), "replay")
    assert len(step_to_the_end(page)) == 2
    assert "b wins by forfeit" in page.inner_text("#final")
    assert "at start, it ended" in page.inner_text("#move-details")


@slow
def test_the_list_filters_thousands_of_matches_a_page_at_a_time(visit, tmp_path):
    fill(tmp_path, 5000, 50, Rules(match_points=1), fault_share=0.05)
    (tmp_path / "report.html").write_text(page_of(tmp_path, replays=4))
    with Store.open(tmp_path) as store:
        rows = [(m, [t.name for t in m.teams(store.pairing(m.pairing))]) for m in store.summaries()]
    own = [(match, names.index("bot40")) for match, names in rows if "bot40" in names]
    page = visit(tmp_path, "matches")

    def listed():
        return list(map(int, page.locator("#match-rows td:first-child").all_inner_texts()))

    page.click("#later-page")
    assert listed() == list(range(41, 81)) and page.inner_text("#match-count").endswith("5,000")
    page.select_option("[name=bot]", "bot40")
    page.select_option("[name=result]", "won")
    assert listed() == [match.match for match, team in own if match.winner == team][:40]
    page.select_option("[name=result]", "")
    page.select_option("[name=fault]", "crash")
    assert listed() == [m.match for m, team in own if any(f.seat % 2 == team for f in m.faults)]
    assert listed()
    go(page, "matches?replay=yes")
    assert len(listed()) == 4
    go(page, "bots")
    page.select_option("#bot-picker", "bot40")
    assert page.inner_text("#bots .profile:visible h2") == "bot40"


@pytest.fixture(scope="module")
def long_list(tmp_path_factory):
    folder = fill(tmp_path_factory.mktemp("run"), 300, 3, Rules(match_points=1))
    (folder / "report.html").write_text(page_of(folder, replays=2))
    return folder


def open_tab(page, name):
    page.locator(".masthead").get_by_role("link", name=name).click()
    page.wait_for_selector(f"body:not([aria-busy]) #{name.lower()}:not([hidden])")


@pytest.mark.parametrize("options", [PHONE, {}])
def test_a_page_of_the_list_opens_at_its_top_and_a_tab_keeps_its_place(visit, long_list, options):
    page = visit(long_list, "bots?bot=bot02", **options)
    open_tab(page, "Matches")
    page.select_option("[name=bot]", "bot01")
    for button in "#later-page", "#later-page", "#earlier-page":
        page.click(button)
        assert 0 <= page.locator("#match-rows tr").first.bounding_box()["y"] < 100
    page.locator("#match-rows a").first.click()
    page.wait_for_selector("#replay:not([hidden])")
    open_tab(page, "Matches")
    assert page.input_value("[name=bot]") == "bot01"
    assert page.inner_text("#match-count") == "41 to 80 of 200"
    open_tab(page, "Bots")
    assert page.inner_text("#bots .profile:visible h2") == "bot02"


def test_names_with_revisions_options_and_versions_survive_the_address(visit, tmp_path):
    name = "mine@a&b+c?~3:depth=3,bid.most=20"
    for version in "a" * 16, "b" * 16:
        add_pairs(tmp_path, {name: greedy, "z": greedy}, [(name, "z")], versions={name: version})
    (tmp_path / "report.html").write_text(page_of(tmp_path, history=True))
    page, label = visit(tmp_path), f"{name}#aaaaaaaa"
    page.locator(".ranking").get_by_role("link", name=label).click()
    page.locator("#bots .profile:visible").get_by_role("link", name="its matches").click()
    page.wait_for_selector("#match-rows tr")
    again = visit(tmp_path, page.url.partition("#")[2])
    assert again.input_value("[name=bot]") == label
    assert again.inner_text("#match-count") == "1 to 2 of 2"


def test_a_match_with_no_replay_says_how_to_get_one(visit, long_list):
    page = visit(long_list, "matches?number=299")
    page.click("#match-rows a")
    page.wait_for_selector("#remedy")
    commands = ["twentynine report RUN --match 299", "twentynine replay RUN 299"]
    assert page.locator("#remedy pre").all_inner_texts() == commands
    go(page, "replay?match=301")
    assert not page.is_visible("#remedy")


@slow
@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (768, "light"), (1280, "dark")])
def test_no_view_is_wider_than_the_screen(visit, club, width, scheme):
    page = visit(club, viewport={"width": width, "height": 700}, color_scheme=scheme)
    for view in [*VIEWS, "replay?match=1&step=12", "replay?match=5&deal=2&step=fault"]:
        go(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, view


@slow
def test_a_run_with_no_match_opens_every_view(visit, tmp_path):
    page = visit(add_pairs(tmp_path, {"a": greedy, "b": greedy}, ["ab"], 0))
    for view in VIEWS:
        go(page, view)
        assert page.inner_text(f"#{view}").strip()


@slow
def test_without_scripts_all_but_the_matches_can_be_read(visit, club):
    page = visit(club, java_script_enabled=False)
    assert page.is_visible(".ranking") and page.is_visible(".heat") and page.is_visible("#seed")
    assert page.locator("#bots .profile:visible").count() == 3


@slow
def test_a_line_can_be_picked_out_of_the_ratings_over_time(visit, club):
    page = visit(club)
    page.select_option(".progress select", MARKUP)
    assert page.locator(".picked .name").all_inner_texts() == [MARKUP]
