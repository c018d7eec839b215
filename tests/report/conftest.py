"""One browser, with a tab of each width. REPORT_BROWSER=firefox-esr runs the tests in Firefox."""

import os
import shutil
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import sync_playwright

# The page draws its charts after a frame and a timer.
SETTLED = """() => new Promise(done => requestAnimationFrame(
    () => requestAnimationFrame(() => setTimeout(done))))"""


@pytest.fixture(scope="module")
def browser():
    name = os.environ.get("REPORT_BROWSER", "chromium")
    program = shutil.which(name) or shutil.which(f"{name}-browser")
    if not program:
        stop = pytest.fail if os.environ.get("FAIL_ON_SKIP") else pytest.skip
        stop(f"needs {name} on the PATH")
    with sync_playwright() as playwright:
        if "firefox" in name:
            no_hosts = {"network.dns.disabled": True}
            started = playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=no_hosts
            )
        else:
            no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND"
            started = playwright.chromium.launch(executable_path=program, args=[no_hosts])
        yield started
        started.close()


class Reader:
    """Someone at a tab. `trouble` gathers errors, and requests for anything but the file."""

    def __init__(self, page):
        self.page = page
        self.trouble = []
        page.set_default_timeout(20_000)
        page.on("console", lambda message: self.trouble.append(message.text))
        page.on("pageerror", lambda error: self.trouble.append(error.stack))
        page.on("request", self._note)

    def _note(self, request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            self.trouble.append(request.url)

    def open(self, path, **address):
        file = Path(path).resolve().as_uri()
        if self.page.url.startswith(file):  # in Firefox, `goto` would wait for a load
            self.page.evaluate("address => { location.hash = address; }", urlencode(address))
        else:
            self.page.goto(f"{file}#{urlencode(address)}")
        return self.settle()

    def settle(self):
        """Waits for the view, of which nothing may be cut off at the side."""
        self.page.evaluate(SETTLED)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return self.page

    def submit(self, label, text):
        box = self.page.get_by_label(label, exact=True)
        box.fill(text)
        box.press("Enter")
        return self.settle()

    def heading(self):
        return self.settle().locator("h1").first.text_content()

    def section(self, title):
        return self.page.locator("section", has=self.page.locator("h2", has_text=title))

    def rows(self, title):
        rows = self.page.locator(f'table[aria-label^="{title}"] tbody tr')
        return rows.evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.textContent))")

    def lists(self, number=0):
        """{head: words}, on the page of a word."""
        columns = self.page.locator(".lists").nth(number).locator("> div")
        read = """all => all.map(one => [one.firstChild.textContent,
            [...one.querySelectorAll("li")].map(item => item.firstChild.textContent)])"""
        return dict(columns.evaluate_all(read))

    def save(self, label):
        with self.page.expect_download() as started:
            self.page.get_by_label(label).first.click()
        return Path(started.value.path()).read_bytes()


@pytest.fixture(scope="module")
def tab(browser):
    return Reader(browser.new_page())


def at_width(tab, width):
    tab.page.set_viewport_size({"width": width, "height": 800})
    tab.trouble.clear()
    yield tab
    assert not tab.trouble


@pytest.fixture(params=[1280, 390])
def reader(tab, request):
    yield from at_width(tab, request.param)


@pytest.fixture
def phone(tab):
    yield from at_width(tab, 390)
