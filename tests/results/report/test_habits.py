"""A review's habits in the report, and their examples on the card table."""

import re

import pytest

from support.bots import eventually
from support.browser import go
from support.command import start, twentynine, write_ladder
from support.report_runs import PHONE, add_pairs, careless, greedy, page_of, reckless, replays_in
from twentynine.game.cards import DECK
from twentynine.game.rules import Rules
from twentynine.protocol.faults import BotFault
from twentynine.results import open_run
from twentynine.results.replay.walk import walk_deals
from twentynine.results.review.model import (
    BotHabits,
    Cost,
    Example,
    Habit,
    save_habits,
    saved_habits,
)
from twentynine.results.store.reader import Store
from twentynine.tournaments import write_report

SHORT = Rules(max_deals=2)
HINT = "<code>twentynine review RUN</code> adds its habits"
MARKUP = "<img src=x onerror=alert(1)>"


def decisions(folder, bot, matches, fits=lambda turn, view: True):
    """The bot's real decisions. The values fall by a quarter from each action to the next."""
    with Store.open(folder) as store:
        records = [store.record(match) for match in matches]
    for record in records:
        for deal in walk_deals(record):
            for turn in deal.turns():
                view = deal.state.view(turn.seat)
                if turn.chosen and record.seats[turn.seat] == bot and fits(turn, view):
                    values = {action: 0.5 - at / 4 for at, action in enumerate(turn.legal)}
                    better = next(each for each in turn.legal if each != turn.action)
                    place = record.match, deal.number, turn.place, turn.seat
                    yield Example(*place, turn.action, better, values)


def save(folder, bot, examples, matches=None, loss=None):
    """Give the bot a habit for each example."""
    habits = [
        Habit(f"When {MARKUP}, {bot[:3]} errs. Mend {at}.", "play", None, None, "", "", 1200,
              9.0 / at, 4.0 / at, 12.0 / at, [example])
        for at, example in enumerate(examples, 1)
    ]  # fmt: skip
    matches = matches or sorted({each.match for each in examples})
    with Store.open(folder) as store:
        save_habits(store, [BotHabits(bot, matches, 8, loss or Cost(38.04, 30, 46), habits)])


def first_in(folder, bot, *matches):
    return [next(decisions(folder, bot, [match])) for match in matches]


def habits_in(page):
    """The match and sentence of each habit's step."""
    return [
        (number, step["habit"]["text"])
        for number, match in replays_in(page).items()
        for deal in match["deals"]
        for step in deal["steps"]
        if "habit" in step
    ]


def pair_of_bots(folder, pairs=8, **more):
    return add_pairs(
        folder, {"ann": greedy, "bob": careless}, [("ann", "bob")], pairs, SHORT, **more
    )


def test_a_profile_has_its_review_or_says_how_to_get_one(tmp_path):
    assert page_of(pair_of_bots(tmp_path, 1)).count(HINT) == 2
    save(tmp_path, "ann", [], [1, 2], Cost(-0.01, None, None))
    page = " ".join(page_of(tmp_path).split())
    assert (
        "<strong>0.0</strong> game points in 100 deals. No habit is clear from 2 matches." in page
    )
    assert page.count(HINT) == 1


def test_only_the_version_that_was_reviewed_has_the_habits(tmp_path):
    save(pair_of_bots(tmp_path, 1), "ann", first_in(tmp_path, "ann", 1))
    pair_of_bots(tmp_path, 1, versions={"ann": "1" * 16})
    assert "Mend 1." not in page_of(tmp_path, history=True)
    save(tmp_path, "ann", first_in(tmp_path, "ann", 3))
    assert page_of(tmp_path, history=True).count("Mend 1.") == 1


def test_examples_get_their_replays_first_but_within_the_number_asked_for(tmp_path):
    save(pair_of_bots(tmp_path), "ann", first_in(tmp_path, "ann", 15, 11))
    save(tmp_path, "bob", first_in(tmp_path, "bob", 8))
    assert sorted(replays_in(page_of(tmp_path, replays=4))) == [7, 8, 15, 16]
    page = page_of(tmp_path, replays=8)
    assert sorted(replays_in(page)) == [1, 2, 7, 8, 11, 12, 15, 16]
    assert "have a replay: those with examples of habits, then the first pairs" in page
    page = page_of(tmp_path, replays=0)
    assert not replays_in(page) and "Mend 2." in page


def test_examples_leave_room_for_faults(tmp_path):
    def crashing(turn):
        raise BotFault("crash", "it ended")

    acts = {"ann": greedy, "bob": careless, "cat": crashing}
    add_pairs(tmp_path, acts, [("ann", "bob"), ("ann", "cat")], 4, SHORT)
    save(tmp_path, "ann", first_in(tmp_path, "ann", 7, 5, 3, 1))
    assert sorted(replays_in(page_of(tmp_path, replays=8))) == [3, 4, 5, 6, 7, 8, 9, 10]


def test_an_entrants_page_has_all_its_own_examples_and_none_of_a_rivals(tmp_path):
    run = pair_of_bots(tmp_path / "run")
    save(run, "ann", first_in(run, "ann", 15))
    save(run, "bob", first_in(run, "bob", 1, 16))
    write_report(run, per_entrant=tmp_path / "out", workers=2)
    page = (tmp_path / "out" / "ann" / "index.html").read_text()
    assert habits_in(page) == [(15, f"When {MARKUP}, ann errs. Mend 1.")]
    assert "ann errs" in page and "bob errs" not in page and len(replays_in(page)) == 12


def test_a_bot_named_by_its_command_keeps_its_arguments_private(tmp_path):
    name = "python3 bot.py --key=hunter22"
    add_pairs(tmp_path, {name: greedy, "bob": careless}, [("bob", name)], 1, SHORT)
    save(tmp_path, name, first_in(tmp_path, name, 1))
    page = page_of(tmp_path)
    assert "Mend 1." in page and "hunter22" not in page + str(replays_in(page))


@pytest.mark.slow
def test_an_example_from_a_mixed_teams_match_goes_to_the_bot_that_chose(tmp_path):
    bots = [{"builtin": "random", "name": name} for name in ("ann", "bob")]
    teams = [{"name": "mixed", "bots": ["ann", "bob"]}]
    gauntlet = {"format": "gauntlet", "challenger": "greedy", "rules": {"max_deals": 2}}
    config = write_ladder(tmp_path, [*bots, "greedy"], teams=teams, **gauntlet)
    twentynine("run", config, "--out", run := tmp_path / "run")
    match = next(each.match for each in open_run(run).matches() if "mixed" in each.teams)
    for name in "ann", "bob":
        save(run, name, first_in(run, name, match))
    write_report(run, out=tmp_path / "index.html", per_entrant=tmp_path / "out", workers=1)
    owners = {".": ["ann", "bob"], "out/ann": ["ann"], "out/bob": ["bob"], "out/greedy": []}
    for folder, names in owners.items():
        page = (tmp_path / folder / "index.html").read_text()
        assert sorted(re.findall(r"(\w+) errs\.", page)) == names
        assert sorted(habits_in(page)) == [
            (match, f"When {MARKUP}, {name} errs. Mend 1.") for name in names
        ]
        assert (HINT in page) == (folder == ".")


@pytest.mark.slow
def test_a_watch_notices_a_new_review(tmp_path):
    examples = first_in(pair_of_bots(tmp_path, 1), "ann", 1)
    with start("report", tmp_path, "--watch") as watch:
        try:
            assert watch.stdout.readline() == f"{tmp_path / 'report.html'}\n"
            save(tmp_path, "ann", examples)
            eventually(lambda: "Mend 1." in (tmp_path / "report.html").read_text())
        finally:
            watch.kill()


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    """Nine bots, so that the profiles are packed. Ann has a habit for each kind of decision."""
    folder = tmp_path_factory.mktemp("club")
    acts = {"ann": reckless} | {f"bot{number}": greedy for number in range(8)}
    add_pairs(folder, acts, [("ann", name) for name in acts][1:], 2, Rules(max_deals=4))

    def leads(seat, cards):
        return lambda t, v: (
            (t.phase, t.seat, len(t.legal)) == ("play", seat, cards) and (not v.trick.cards)
        )

    kinds = [
        leads(1, 7),
        lambda turn, view: turn.phase == "play" and view.trick.cards and len(turn.legal) == 3,
        lambda turn, _: turn.place == 0,
        lambda turn, _: "reveal" in turn.legal,
        leads(3, 8),
        leads(2, 8),
        *(lambda t, _, phase=phase: t.phase == phase for phase in ("trump", "double", "marriage")),
    ]
    save(folder, "ann", [next(decisions(folder, "ann", range(1, 33), fits)) for fits in kinds])
    return folder


def check_table(page, folder, example):
    """The table is as the seat saw it just before the example, with every value."""
    page.wait_for_selector("body:not([aria-busy]) #replay:not([hidden]) .values")
    with Store.open(folder) as store:
        deal = list(walk_deals(store.record(example.match)))[example.deal - 1]
    turn = next(each for each in deal.turns() if each.place == example.turn)
    view = deal.state.view(example.seat)

    def each(selector, what):
        return page.locator(selector).evaluate_all(f"all => all.map(e => e.{what})")

    assert each(".hand [data-card]", "dataset.card") == list(view.hand)
    if turn.phase == "play":
        assert each("#trick [data-card]", "dataset.card") == list(view.trick.cards)
    numbers = [float(text.replace("−", "-")) for text in each(".values b", "textContent")]
    assert numbers == pytest.approx(list(example.values.values()), abs=0.0051)
    written = dict(zip(turn.legal, each(".values b", "textContent"), strict=True))
    marks = {example.chose: "chosen", example.better: "better"}
    assert each(".values li", "className") == [marks.get(action, "") for action in turn.legal]
    playable = [card for card in view.hand if card in turn.legal]
    assert each(".hand .value", "parentNode.dataset.card") == playable
    assert each(".hand .value", "textContent") == [written[card] for card in playable]
    for card in marks.keys() & DECK:
        label = page.get_attribute(f".hand [data-card='{card}']", "aria-label")
        assert label.endswith(f", {written[card]} {marks[card]}")


@pytest.mark.slow
@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_each_example_opens_just_before_its_decision_and_back_returns(visit, club, screen):
    page = visit(club, "bots?bot=ann", **screen)
    rows = page.locator(".habits li:visible")
    assert rows.count() == 4
    assert rows.locator("p").first.inner_text() == f"When {MARKUP}, ann errs. Mend 1."
    cost = " ".join(rows.locator(".cost").first.text_content().split())
    assert cost == "9.0 game points in 100 deals, 4.0 to 12.0 · 1,200 times"
    assert page.get_by_text("A top card has no higher").first.is_visible()
    page.get_by_text("5 more habits").press("Enter")
    with Store.open(club) as store:
        habits = saved_habits(store)["ann"].habits
    for rank, habit in enumerate(habits, 1):
        assert rows.count() == 9
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        rows.nth(rank - 1).get_by_role("link").press("Enter")
        check_table(page, club, habit.examples[0])
        assert page.inner_text("#move-details .habit") == f"Habit {rank}. {habit.text}"
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.go_back()
        page.wait_for_selector("body:not([aria-busy]) #bots:not([hidden])")


@pytest.mark.slow
def test_a_habits_step_changes_nothing_else_in_the_replay(visit, tmp_path):
    def said(address):
        go(page, address)
        return page.inner_text("#move"), page.get_attribute("#mirror", "href")

    example = next(decisions(pair_of_bots(tmp_path, 1), "ann", [1]))
    rival = 1 - example.seat % 2
    addresses = [f"replay?match=1&step={at}" for at in ("difference", f"4&seat={rival}")]
    page = visit(tmp_path)
    before = [said(each) for each in (*addresses, f"replay?match=1&step={example.turn + 1}")]
    save(tmp_path, "ann", [example])
    (tmp_path / "report.html").unlink()
    page = visit(tmp_path)
    assert [
        said(each) for each in (*addresses, f"replay?match=1&step={example.turn + 2}")
    ] == before
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("#move p") == "ann is to choose"


@pytest.mark.slow
def test_a_real_reviews_habits_lead_to_their_decisions(visit, tmp_path):
    pytest.importorskip("numba")
    config, run = write_ladder(tmp_path, ["greedy", "random"], matches=8), tmp_path / "run"
    twentynine("run", config, "--out", run)
    twentynine("review", run, "--bot", "random", "--workers", 1)
    twentynine("report", run)
    with Store.open(run) as store:
        habits = saved_habits(store)["random"].habits
    page = visit(run, "bots?bot=random")
    sentences = page.locator(".habits li p:first-child").all_text_contents()
    assert sentences == [habit.text for habit in habits]
    examples = [each for habit in habits for each in habit.examples]
    links = page.locator(".habits a").evaluate_all("all => all.map(link => link.hash.slice(1))")
    assert len(links) >= 3
    for link, example in zip(links, examples, strict=True):
        go(page, link)
        check_table(page, run, example)
