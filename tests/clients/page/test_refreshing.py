"""A refresh takes away no selection, focus, typed text or open fold."""

import json

import pytest

from tests.clients.page.support import button, job_row, open_form, selection, wait_for_refresh
from tests.support import create_all, create_cluster, create_queue

pytestmark = pytest.mark.clients

SELECT_WORD = """(element, word) => {
  const text = element.firstChild;
  const start = text.data.indexOf(word);
  getSelection().setBaseAndExtent(text, start, text, start + word.length);
}"""
COUNT_CHANGES = """() => {
  window.changes = 0;
  const everything = {subtree: true, childList: true, attributes: true, characterData: true};
  new MutationObserver((records) => window.changes += records.length).observe(document.body, everything);
}"""


def test_nothing_is_written_while_nothing_changes(page, expect, emulator):
    emulator.deploy("examples/jobs/cluster.yaml")
    emulator.submit_job("jobs", "echo hello")
    emulator.settle()
    emulator.job_outcome()
    for opener in ("#policy summary", "#stacks summary", "#interrupt summary", "[data-job]"):
        page.locator(opener).click()
    wait_for_refresh(page)
    page.evaluate(COUNT_CHANGES)
    wait_for_refresh(page)
    assert page.evaluate("window.changes") == 0


def test_a_selection_in_the_least_policy_outlasts_a_change_of_it(page, expect, pcs):
    pcs.list_clusters()
    page.locator("#policy summary").click()
    policy = page.locator("#policy pre")
    policy.evaluate(SELECT_WORD, "pcs:ListClusters")
    create_cluster(pcs)
    wait_for_refresh(page)
    assert selection(page) == "pcs:ListClusters"


@pytest.mark.parametrize("has_clipboard", [True, False])
def test_the_least_policy_is_copied_as_it_is_now(page, expect, emulator, pcs, has_clipboard):
    pcs.list_clusters()
    page.locator("#policy summary").click()
    page.locator("#policy pre").evaluate(SELECT_WORD, "pcs:ListClusters")
    create_all(emulator, pcs)
    wait_for_refresh(page)
    page.evaluate("() => { window.clipboard = navigator.clipboard }")
    if not has_clipboard:  # As under a container's name.
        page.evaluate("() => { delete Navigator.prototype.clipboard }")
    button(page, "Copy the least policy").click()
    expect(button(page, "Copy the least policy")).to_have_text("Copied")
    assert json.loads(page.evaluate("window.clipboard.readText()")) == emulator.least_policy()


def test_text_that_changes_under_a_selection_waits_for_its_end(page, expect, emulator, pcs):
    create_cluster(pcs)
    left = page.locator(".cluster .left")
    left.evaluate(SELECT_WORD, "in 5")
    emulator.advance(60)
    wait_for_refresh(page)
    assert selection(page) == "in 5"
    page.evaluate("getSelection().removeAllRanges()")
    expect(left).to_have_text("ACTIVE in 4 min")


def test_what_is_open_typed_picked_and_focused_stays(page, expect, emulator, pcs):
    create_cluster(pcs)
    page.get_by_text("Details").click()
    page.locator("#calls summary").click()
    page.get_by_label("Command on demo").fill("half a comm")
    form = open_form(page, "Accept, then fail")
    form.get_by_label("Operation").select_option("DeleteQueue")
    form.get_by_label("Message").fill("half a thou")
    emulator.settle()
    create_queue(pcs)
    expect(page.locator("#clusters")).to_contain_text("jobs")
    expect(page.locator("pre:visible")).to_contain_text(['"status": "ACTIVE"', '"clusterName": "demo"'])
    expect(page.get_by_label("Command on demo")).to_have_value("half a comm")
    expect(form.get_by_label("Operation")).to_have_value("DeleteQueue")
    expect(form.get_by_label("Message")).to_have_value("half a thou")
    expect(form.get_by_label("Message")).to_be_focused()


def test_a_job_keeps_focus_and_selection_when_it_changes_places_and_leaves_the_page(page, expect, emulator, pcs):
    create_all(emulator, pcs)
    emulator.submit_job("jobs", "sleep 9000", name="slow")
    emulator.submit_job("jobs", "sleep 10", name="quick")
    button(page, "Job 1").focus()
    job_row(page, 2).locator('[data-label="Name"]').evaluate(SELECT_WORD, "quick")
    emulator.advance(200)
    expect(page.locator("[data-job]")).to_have_text(["1", "2"])
    assert selection(page) == "quick"
    for _ in range(20):
        emulator.submit_job("jobs")
    expect(button(page, "Job 22")).to_be_visible()
    expect(button(page, "Job 1")).to_be_focused()
    assert selection(page) == "quick"


def test_a_focused_call_does_not_scroll_out(page, expect, pcs):
    create_cluster(pcs)
    page.locator("#calls summary").focus()
    for _ in range(20):
        pcs.list_clusters()
    expect(button(page, "Show 20 newer calls")).to_be_visible()
    expect(page.locator("#calls summary")).to_be_focused()


def test_the_focus_stays_in_its_list_when_its_row_is_deleted(page, expect, emulator, pcs):
    create_cluster(pcs)
    emulator.settle()
    page.get_by_label("Command on demo").focus()
    pcs.delete_cluster(clusterIdentifier="demo")
    emulator.settle()
    expect(page.locator("#clusters-section")).to_be_focused()
