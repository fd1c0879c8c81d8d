import re

import pytest

from support.browser import CHROMIUM, launch
from support.report_runs import page_of


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser):
    """Opens a run's report from disk. A console message or a request elsewhere fails the test."""
    complaints, contexts = [], []

    def open_report(folder, address="", **options):
        file = folder / "report.html"
        if not file.exists():
            file.write_text(page_of(folder, bot_output=True))

        def note_request(request):
            if re.split("[#?]", request.url)[0] not in (
                file.as_uri() + ending for ending in ("", ".latest.js", ".update.js")
            ):
                complaints.append(request.url)

        contexts.append(browser.new_context(reduced_motion="reduce", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", note_request)
        page.goto(f"{file.as_uri()}#{address}")
        if options.get("java_script_enabled", True):
            page.wait_for_selector("body.live:not([aria-busy])")
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert complaints == []
