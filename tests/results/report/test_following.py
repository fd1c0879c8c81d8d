"""`report --watch`, and the open page that follows it."""

import os
import signal
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from support.big_store import refereed_pairs
from support.bots import eventually, tiny
from support.command import start, twentynine, write_ladder
from support.contests import by_strength, play_contest
from support.firefox import FIREFOX, running_firefox
from support.report_runs import PHONE, add_pairs, careless, greedy, replays_in
from twentynine.game.rules import Rules
from twentynine.tournaments.run.folder import locked

pytestmark = pytest.mark.slow

NAMES = [f"team {number:02}" for number in range(70)]
STAGES = [
    {"name": "heats", "opponents": 4, "advance": 24},
    {"name": "finals", "format": "knockout"},
]


@contextmanager
def watching(*args):
    with start("report", *args, "--watch") as watch:
        try:
            yield watch
        finally:
            watch.kill()


class LikeGitHubPages(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600")
        super().end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(params=["disk", "server"])
def site(request, tmp_path):
    """The address of the page in the folder `site`."""
    if request.param == "disk":
        yield (tmp_path / "site/index.html").as_uri()
        return
    handler = partial(LikeGitHubPages, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


class Reader:
    """Someone with the page open. Each method takes CSS selectors."""

    def __init__(self, open, evaluate):
        self.open, self.evaluate = open, evaluate

    def ask(self, selector, what):
        return self.evaluate(f"document.querySelector({selector!r})?.{what}")

    def text(self, selector):
        return self.ask(selector, "textContent") or ""

    def height(self, selector):
        return round(self.ask(selector, "getBoundingClientRect().top"))

    def go(self, action, shown):
        self.evaluate(action)
        ready = f"body:not([aria-busy]) .view:not([hidden]) {shown}"
        eventually(lambda: self.ask(ready, "getClientRects().length"))

    def waits_for(self, text):
        eventually(lambda: text in self.text(".masthead .title"))


@pytest.fixture(params=["chromium", "firefox"])
def reader(request, tmp_path):
    if request.param == "firefox":
        if not FIREFOX:
            pytest.skip("firefox is not on PATH")
        (tmp_path / "profile").mkdir()
        with running_firefox(tmp_path / "profile") as firefox:
            firefox.send("SetWindowRect", width=500, height=800)
            yield Reader(firefox.open, firefox.evaluate)
        return
    errors = []
    with request.getfixturevalue("browser").new_context(**PHONE) as context:
        page = context.new_page()
        page.on("pageerror", errors.append)
        yield Reader(page.goto, page.evaluate)
    assert errors == []


def test_an_open_page_follows_a_contest_and_keeps_the_readers_place(reader, site, tmp_path):
    def play(rounds):
        found = play_contest(STAGES, NAMES, results, folder=run, rounds=rounds, deals=deals)
        return f"{found.matches_played} of {found.matches_planned} matches"

    run, deals = tmp_path / "run", refereed_pairs(Rules())
    results = by_strength({name: at for at, name in enumerate(NAMES)})
    row = "[data-list=heats] [data-names='team 40']"
    with watching(run.mkdir() or run, "--out", f"{tmp_path}/site/", "--replays", "4") as watch:
        with locked(run):
            play(rounds=1)
            watch.stdout.readline()
            reader.open(site)
            reader.waits_for("live · updated")
            reader.evaluate("document.body.dataset.loadedOnce = 'yes'")
            reader.ask("[data-list=heats] .show-all", "click()")
            reader.ask(row, "scrollIntoView({block: 'center'})")
            height = reader.height(row)
            reader.waits_for(play(rounds=1))  # a round is added above the row
            assert reader.height(row) == height

            reader.go("location.hash = 'replay'", "#theatre")
            match = reader.text("#match-title")
            reader.ask("#autoplay", "click()")
            reader.waits_for(play(rounds=1))
            assert reader.ask("#autoplay", "getAttribute('aria-pressed')") == "true"
            assert reader.text("#match-title") == match
            reader.go("history.back()", row)
            assert reader.height(row) == height
        reader.waits_for("stopped · updated")
        play(rounds=None)
        reader.waits_for("finished · updated")
        assert reader.text("#winner") == "Winner: team 69" and reader.height(row) == height
        shown = datetime.strptime(
            reader.text("#edition time").replace("Sept", "Sep"), "%d %b %Y, %H:%M:%S"
        )
        assert shown.timestamp() == int(reader.ask("#edition", "dataset.number")) // 1000
        watch.send_signal(signal.SIGINT)
        assert watch.wait() == 130
        eventually(lambda: reader.ask("#edition", "dataset.beacon") == "")
        assert reader.ask("body", "dataset.loadedOnce") == "yes"


@pytest.mark.parametrize("size", [3, 62])
def test_a_bot_and_a_list_stay_as_they_are_read(reader, tmp_path, size):
    def play(pairs):
        """The first bot is careless in its first pairs alone, so it takes the lead."""
        acts = dict.fromkeys(names, greedy if pairs == 1 else careless)
        acts[names[0]] = careless if pairs == 1 else greedy
        add_pairs(run, acts, [(names[0], name) for name in names[1:]], pairs, Rules(max_deals=1))
        return f"{2 * pairs * (size - 1)}\u00a0matches"

    run, names = tmp_path / "run", NAMES[:size]
    play(1)
    with watching(run, "--replays", "2") as watch:
        watch.stdout.readline()
        reader.open((run / "report.html").as_uri())
        reader.go("location.hash = 'bots'", ".profile:not([hidden])")
        bot, figures = (reader.text(f".profile:not([hidden]) {part}") for part in ("h2", "p"))
        reader.waits_for(play(4))
        assert reader.text(".profile:not([hidden]) h2") == bot
        assert reader.text(".profile:not([hidden]) p") != figures

        reader.go("location.hash = 'matches?result=won'", "#match-rows tr")
        reader.ask("[name=number]", "focus()")
        rows, count = reader.text("#match-rows"), reader.text("#match-count")
        reader.waits_for(play(5))
        assert reader.text("#match-rows").startswith(rows)
        assert reader.text("#match-count") != count
        assert reader.evaluate("document.activeElement.name") == "number"


def test_new_matches_come_after_the_rows_on_show(visit, tmp_path):
    def listed():
        return page.locator("#match-rows td:first-child").all_inner_texts()

    acts, rules = dict.fromkeys("abc", greedy), Rules(max_deals=1)
    add_pairs(tmp_path, acts, [("a", "b")], 0, rules)
    add_pairs(tmp_path, acts, [("a", "c")], 1, rules)
    with watching(tmp_path) as watch:
        watch.stdout.readline()
        page = visit(tmp_path, "matches")
        assert listed() == ["3", "4"]
        add_pairs(tmp_path, acts, [("a", "b")], 1, rules)
        page.wait_for_selector("#match-1")
        assert listed() == ["3", "4", "1", "2"]


def test_it_waits_for_a_run_to_begin_and_for_a_match_to_be_played(tmp_path):
    config, page = write_ladder(tmp_path, ["greedy", "random"]), tmp_path / "site" / "index.html"
    with watching(config, "--out", page, "--match", "4", "--replays", "0") as watch:
        assert "Waiting" in watch.stderr.readline()
        for matches, replays in (2, []), (4, [3, 4]):
            twentynine("run", config, "--matches", matches)
            eventually(lambda n=matches: page.exists() and f"{n}\u00a0matches" in page.read_text())
            assert sorted(replays_in(page.read_text())) == replays
        watch.terminate()
        assert watch.wait() == 143 and 'data-beacon=""' in page.read_text()
    twentynine("report", config, "--out", page, "--no-bot-output")
    assert os.listdir(page.parent) == ["index.html"]


def test_a_shard_finishes_with_its_own_share_and_a_disqualification_is_noted(tmp_path):
    config = write_ladder(
        tmp_path, ["greedy", "random", tiny("good")], seed=1, rules={"max_deals": 1}
    )
    twentynine("run", config, "--shard", "2/2", "--out", tmp_path / "shard")
    with watching(tmp_path / "shard") as watch:
        page = Path(watch.stdout.readline().strip())
        assert "<strong>finished</strong>" in page.read_text()
        config.write_text(f"{config.read_text()}\ndisqualify: {{random: late}}")
        eventually(lambda: "is now left out (late)" in page.read_text())


def test_a_run_that_is_killed_is_said_to_have_stopped(tmp_path):
    def says(state):
        return page.exists() and f"<strong>{state}</strong> · updated" in page.read_text()

    config = write_ladder(tmp_path, ["greedy", "random"], matches=1_000_000, workers=1)
    page = tmp_path / "runs/ladder/report.html"
    with watching(config, "--replays", "0") as watch, start("run", config) as run:
        try:
            eventually(lambda: says("live"))
            watch.send_signal(signal.SIGINT)
            assert watch.wait() == 130 and says("no longer followed")
            with watching(config, "--replays", "0"):
                eventually(lambda: says("live"))
                run.kill()
                eventually(lambda: says("stopped"))
        finally:
            run.kill()
