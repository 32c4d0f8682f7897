"""The page, in headless Chromium."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from swaywatch.consumers.sources.memory import MemorySource
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.engine.engine import Engine
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline import demo_data
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.web.server import serving
from tests.support.events import HOSTILE, columns, event
from tests.support.planted import Collector
from tests.support.programs import require

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    [chromium] = require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@contextmanager
def visit(browser, width=1280, **options):
    """Give the page of an engine that has seen nothing yet, and a way to feed that."""
    settings = Settings(window="6h", hop="1h", **options)
    results, status, faults, requests = Results(settings), Status(), [], []
    engine = Engine(settings, Collector(), results, status)
    status.started = True
    with browser.new_page(viewport={"width": width, "height": 900}) as page:
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        with serving("127.0.0.1:0", results, status) as url:
            page.goto(url)
            expect(page.locator("#window")).to_have_text("No window has closed yet.")
            yield page, lambda events: engine.run(MemorySource(events))
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        expect(page.locator("#state")).to_contain_text("does not answer")
    assert faults == []
    assert [each for each in requests if not each.startswith(url)] == []


def test_it_fills_by_itself_and_shows_seeds_ranks_audiences_shifts_and_reasons(browser):
    with visit(browser, selectors="celf,leaderboard") as (page, feed):
        expect(page.locator("#shifts")).to_have_text("No shifts so far.")
        feed(demo_data.events_of(demo_data.records()))
        accounts = page.locator("#seeds .account")
        expect(accounts.first).to_have_text("sudden_critic")
        expect(page.locator("#shifts")).to_contain_text("sudden_critic is now detractor #1")
        expect(page.locator("#ranks .trail")).to_have_count(10)
        assert page.locator("#audiences .dot").count() > 100

        page.get_by_role("button", name="Advocates", exact=True).click()
        expect(accounts.first).to_have_text("advocate_1")
        page.get_by_role("button", name="Widest reach").click()
        expect(accounts.first).to_have_text("sudden_critic")
        page.get_by_label("Selector").select_option("leaderboard")
        expect(accounts.first).to_have_text("news_desk_1")

        accounts.first.click()
        expect(page.locator("#explanation")).to_contain_text("Seed #1")
        page.get_by_role("button", name="Close").click()
        page.get_by_label("Account to explain").fill("nobody")
        page.keyboard.press("Enter")
        expect(page.locator("#explanation")).to_contain_text("No account with that id")


def test_hostile_ids_handles_and_campaigns_stay_text_on_a_narrow_screen(browser):
    campaign = {"name": "<i>&#?=x" * 5, "watch_accounts": HOSTILE}
    events = [event(0, "post", "first")]
    for number, user in enumerate(HOSTILE):
        names = {user: HOSTILE[number - 1]} if number % 2 else {}
        events += [
            event(7 * 3600, "like", f"f{number}-{n}", user, names=names) for n in range(20 - number)
        ]
    with visit(browser, width=360, campaign=campaign) as (page, feed):
        feed(columns(events))
        accounts = page.locator("#seeds .account")
        expect(accounts).to_have_count(len(HOSTILE))
        assert accounts.all_text_contents() == [HOSTILE[n - n % 2] for n in range(len(HOSTILE))]
        # All are watched but the one that starts with a space, which a config drops.
        expect(page.locator("#shifts li")).to_have_count(len(HOSTILE) - 1)
        for number in range(len(HOSTILE)):
            accounts.nth(number).click()
            expect(page.locator("#explanation")).to_contain_text(f"Seed #{number + 1}:")
            page.keyboard.press("Escape")
        assert page.locator("body img, body script, body i").count() == 0
