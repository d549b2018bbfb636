"""Widths and colours."""

import pytest

from tests.clients.page.support import button

pytestmark = pytest.mark.clients

TOO_WIDE = """() => [document.documentElement, ...document.querySelectorAll(".card, .scroll, aside, pre")]
  .filter((element) => element.scrollWidth > element.clientWidth)
  .map((element) => element.className || element.tagName)"""


@pytest.mark.parametrize("width", [340, 700, 925, 960, 1400])
def test_nothing_scrolls_sideways(page, expect, emulator, pcs, width):
    page.set_viewport_size({"width": width, "height": 700})
    emulator.deploy("examples/jobs/cluster.yaml", name="s" * 128, tags={"k" * 128: "v" * 256})
    emulator.submit_job("jobs", "./solve", name="n" * 200, nodes="3")
    emulator.submit_job("jobs", f"echo {'o' * 300}; exit 1")
    emulator.settle(jobs=True)
    emulator.advance(86_400)
    emulator.fail_boot("compute", 9)
    emulator.submit_job("jobs", array="1-200:7", hold=True)
    emulator.submit_job("jobs", nodes="2")
    emulator.answer_command("p" * 300)
    expect(page.locator("[data-job]")).to_have_count(4)
    button(page, "Job 2").click()
    page.locator("#stacks summary").click()
    page.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
    expect(page.locator("table")).to_have_count(4)
    expect(page.locator(".output pre, #policy pre")).to_have_count(2)
    assert page.evaluate(TOO_WIDE) == []


def test_the_page_follows_a_dark_scheme(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
