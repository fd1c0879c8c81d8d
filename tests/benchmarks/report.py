"""The report of a very large run: its time and size, and how quickly its page answers.

Run: python tests/benchmarks/report.py [MATCHES]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.big_store import fill
from support.browser import CHROMIUM, launch
from support.command import twentynine


def timed(*args):
    """Seconds on the clock and of CPU."""
    began, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    twentynine(*args)
    return time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def in_browser(file):
    """The page's milliseconds of CPU to open at the list of matches, and to filter it."""
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def spent():
            page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return 1000 * next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        page.goto(f"{file.as_uri()}#matches")
        page.wait_for_selector("#match-rows tr")
        opened = spent()
        page.select_option("[name=bot]", "bot01")
        return opened, spent() - opened


def main(matches):
    print("bots  seconds  CPU s  × standings    MB  replays  open ms  filter ms")
    for bots in (2, 50):
        with tempfile.TemporaryDirectory() as folder:
            run = fill(Path(folder), matches, bots)
            (_, baseline), (clock, cpu) = timed("standings", run), timed("report", run)
            file = run / "report.html"
            size, replays = file.stat().st_size / 1e6, 2 * file.read_text().count('data-pair="')
            page = "{:8.0f} {:10.0f}".format(*in_browser(file)) if CHROMIUM else "no chromium"
        print(
            f"{bots:4} {clock:8.1f} {cpu:6.1f} {cpu / baseline:12.1f} {size:5.1f} {replays:8}", page
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
