"""A headless Chromium on the web lab."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=120_000)
# The browser logs these itself, whatever the page makes of them.
REFUSED = "Failed to load resource: the server responded with a status of 4"


@contextmanager
def browse(url, *flags, expects_refusals=False, **settings):
    """A page that must end with no errors in its console, having asked nobody else for anything."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page, errors = browser.new_page(base_url=url, **settings), []
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", lambda dialog: errors.append(dialog.message))
        page.on("request", lambda sent: url in sent.url or errors.append(sent.url))
        yield page
        assert all(expects_refusals and REFUSED in error for error in errors), errors


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def choose(page, **choices):
    for name, value in choices.items():
        page.select_option(f"select[name={name}]", value)


def figure(page, title):
    """The number under a title."""
    return float(page.locator(f"dt:text-is('{title}') + dd").first.inner_text().split()[0])


def assert_fits_its_width(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
