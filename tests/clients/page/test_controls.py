"""The forms, and the controls of the clock."""

import pytest

from tests.clients.page.support import (
    THIRTY,
    button,
    create_thirty_clusters,
    job_row,
    open_form,
    submit_form,
    wait_for_refresh,
)
from tests.support import create_all, create_cluster, refused, statuses

pytestmark = pytest.mark.clients


@pytest.mark.pcs(quotas=THIRTY)
def test_queues_groups_and_nodes_of_one_name_are_picked_by_their_cluster(page, expect, emulator, pcs):
    create_thirty_clusters(emulator, pcs)
    form = open_form(page, "Submit a job")
    form.locator("[data-offers=clusters]").select_option(label="cluster27")
    expect(form.locator("[name=queue] option:checked")).to_have_text("jobs")
    button(page, "Submit job").click()
    expect(form.locator(".feedback")).to_have_text("Submitted job 1.")
    assert (len(emulator.jobs("cluster27")), emulator.jobs("cluster00")) == (1, [])
    expect(submit_form(page, "Fail boots", times="2")).to_have_text("Done.")
    expect(page.locator(".rule")).to_have_text("2 boots of compute in cluster27 to fail")
    form = open_form(page, "Interrupt a node")
    form.locator("[data-offers=clusters]").select_option(label="cluster13")
    form.locator("[name=node]").select_option(label="compute-1")
    before = emulator.nodes("cluster13")[0].instance_id
    button(page, "Interrupt").click()
    expect(form.locator(".feedback")).to_have_text("Done.")
    assert emulator.nodes("cluster13")[0].instance_id != before
    expect(form.locator("[name=node]")).to_have_value("")  # Its next instance is not picked in its place.


def test_boots_can_fail_for_a_group_that_is_yet_to_be_made(page, expect):
    expect(submit_form(page, "Fail boots", node_group="later")).to_have_text("Done.")
    expect(page.locator(".rule")).to_have_text("1 boot of later to fail")


def test_a_double_click_submits_one_job(page, expect, emulator, pcs):
    create_all(emulator, pcs)
    form = open_form(page, "Submit a job")
    expect(form.locator("[name=queue] option:checked")).to_have_text("jobs")
    button(page, "Submit job").dblclick()
    wait_for_refresh(page)
    assert len(emulator.jobs("demo")) == 1


@pytest.mark.pcs(quotas=THIRTY)
def test_no_cluster_is_picked_in_place_of_one_that_has_gone(page, expect, emulator, pcs):
    create_cluster(pcs, "first")
    menu = open_form(page, "Submit a job").locator("[data-offers=clusters]")
    expect(menu.locator("option:checked")).to_have_text("first")
    create_cluster(pcs, "second")
    emulator.settle()
    pcs.delete_cluster(clusterIdentifier="first")
    emulator.settle()
    expect(menu.locator("option")).to_have_text(["Choose…", "second"])
    wait_for_refresh(page)
    expect(menu).to_have_value("")


def test_a_step_stops_at_what_a_client_has_made_due_meanwhile(page, expect, emulator, pcs):
    def submit_first(route):
        emulator.submit_job("jobs", "sleep 300")
        route.continue_()

    create_all(emulator, pcs)
    emulator.scale("compute", 1)
    emulator.settle()
    page.route("**/step", submit_first)
    wait_for_refresh(page)
    before = emulator.now()
    button(page, "Step").click()
    expect(job_row(page, 1).locator(".badge")).to_have_text("COMPLETED")
    assert (emulator.now() - before).total_seconds() == 300  # The idle node's 600 were due when the page last looked.


def test_an_error_stands_beside_its_form_and_can_be_closed(page, expect):
    feedback = submit_form(page, "Limit capacity", instance_type="large")
    expect(feedback.get_by_role("alert")).to_contain_text("does not look like c6i.xlarge")
    wait_for_refresh(page)
    expect(page.get_by_role("alert")).to_have_count(1)
    expect(page.get_by_role("status")).to_be_empty()
    button(page, "Close the error").press("Enter")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator("#limit-capacity form")).to_be_focused()


def test_the_error_of_a_clusters_button_stands_in_its_card(page, expect, emulator, pcs):
    def suspend_first(route):
        emulator.suspend("demo")
        route.continue_()

    create_all(emulator, pcs)
    page.route("**/suspend", suspend_first)
    button(page, "Suspend demo").click()
    expect(page.locator(".capacity").get_by_role("alert")).to_be_visible()
    wait_for_refresh(page)
    expect(page.locator(".capacity").get_by_role("alert")).to_contain_text("ACTIVE")


def test_no_feedback_outlives_a_reset(page, expect, emulator):
    expect(submit_form(page, "Decide how jobs end")).to_have_text("Done.")
    expect(submit_form(page, "Limit capacity", instance_type="large")).to_contain_text("does not look like")
    emulator.reset()
    expect(page.locator(".feedback:not(:empty)")).to_have_count(0)


def test_every_control_works_by_keyboard(page, expect, emulator, pcs):
    create_cluster(pcs)
    for name, shown in [
        ("Advance", "ACTIVE in 4 min"),
        ("Settle", "demoACTIVE"),
        ("Suspend demo", "SUSPENDING"),
        ("Settle", "demoSUSPENDED"),
        ("Resume demo", "RESUMING"),
    ]:
        button(page, name).press("Enter")
        expect(page.locator("#clusters")).to_contain_text(shown)
        expect(page.locator("button:focus")).to_have_count(1)
    for form, name in [("#errors", "Inject error"), ("#failures", "Fail next")]:
        page.locator(f"{form} summary").press("Enter")
        button(page, name).press("Enter")
    expect(page.locator("#rules li")).to_contain_text(["ThrottlingException on any call", "on CreateCluster"])
    refused("ThrottlingException", pcs.list_clusters)
    button(page, "Clear all failures").press("Enter")
    expect(page.locator("#rules li")).to_have_count(0)
    page.get_by_label("Seconds to advance").fill("1e30")
    button(page, "Advance").press("Enter")
    expect(page.locator("header").get_by_role("alert")).to_contain_text("year 9000")
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Reset").press("Enter")
    expect(page.locator("#clusters")).to_contain_text("no cluster yet")
    assert statuses(emulator) == {}


@pytest.mark.pcs(quotas=THIRTY)
def test_the_controls_and_each_section_are_a_few_presses_away(page, expect, emulator, pcs):
    def presses_until(selector):
        page.reload()
        expect(page.locator(".cluster")).to_have_count(10)
        for count in range(1, 100):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return count
        return 100

    create_thirty_clusters(emulator, pcs)
    assert presses_until("#submit-job summary") <= 15
    assert presses_until('[href="#calls-section"]') <= 5
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator("#calls-section :focus")).to_be_in_viewport()


@pytest.mark.pcs(timing="fast")
def test_a_job_can_be_watched_step_by_step_at_the_default_timing(page, expect, emulator, pcs):
    create_all(emulator, pcs)
    expect(button(page, "Step")).to_be_disabled()
    button(page, "Pause the clock").dblclick()
    expect(page.locator("#clock")).to_contain_text("paused")
    expect(submit_form(page, "Submit a job")).to_have_text("Submitted job 1.")
    for state in ("WAITING FOR NODE", "RUNNING"):
        wait_for_refresh(page)
        expect(job_row(page, 1).locator(".badge")).to_have_text(state)
        button(page, "Step").click()
    expect(job_row(page, 1).locator(".badge")).to_have_text("COMPLETED")
    button(page, "Run the clock").click()
    expect(button(page, "Pause the clock")).to_be_visible()
    shown = page.locator("#clock time").text_content()
    expect(page.locator("#clock time")).not_to_have_text(shown)


def test_the_timing_is_shown_and_can_be_changed(page, expect, emulator):
    expect(page.get_by_label("Timing")).to_have_value("manual")
    expect(button(page, "Pause the clock")).to_be_disabled()
    page.get_by_label("Timing").select_option("realistic")
    expect(button(page, "Pause the clock")).to_be_enabled()
    assert emulator.configure()["timing"] == "realistic"


def test_a_server_that_stops_answering_is_noticed_and_so_is_its_return(page, expect):
    waiting = []
    page.route("**/overview", lambda route: waiting.append(route))
    expect(page.get_by_role("status")).to_contain_text("It may be busy", timeout=10_000)
    [request] = waiting  # No more pile up behind it.
    request.abort()
    expect(page.get_by_role("status")).to_contain_text("The emulator does not answer. This")
    page.unroute_all(behavior="ignoreErrors")
    expect(page.get_by_role("status")).to_be_empty()
