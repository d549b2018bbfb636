"""The page in a real Chromium."""

import shutil

import pytest

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    assert shutil.which("chromium"), "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def page(browser, emulator):
    """It fails its test if a script fails, if it asks another host, or if users' text has become markup."""
    page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
    problems = []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith(emulator.endpoint_url) or problems.append(request.url))
    page.goto(emulator.endpoint_url)
    page.locator("#clock time").wait_for()
    yield page
    markup = page.locator("main img, main b").count()
    page.close()
    assert (problems, markup) == ([], 0)
