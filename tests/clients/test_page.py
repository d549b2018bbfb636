"""The page in a real Chromium."""

import shutil

import pytest

from tests.stacks.support import body
from tests.support import create_all, create_cluster, create_queue, refused, statuses

pytestmark = pytest.mark.clients

MARKUP = '<img src=x onerror="window.hit=1"><b>bold</b>'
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
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith(emulator.endpoint_url) or problems.append(request.url))
    page.goto(emulator.endpoint_url)
    yield page
    page.close()
    assert problems == []


def test_the_empty_page_shows_a_command_and_then_the_cluster_by_itself(page, expect, emulator, pcs):
    expect(page.locator("#clusters pre")).to_contain_text(f"create-cluster --endpoint-url {emulator.endpoint_url}")
    create_cluster(pcs)
    expect(page.locator("#clusters")).to_contain_text("ACTIVE in 5 min 0 s")
    expect(page.locator("#clusters h3")).to_have_text("123456789012 · us-east-1")


def test_a_queue_shows_its_groups_and_the_cluster_its_nodes(page, expect, emulator, pcs):
    create_all(emulator, pcs, least=3)
    expect(page.locator(".branch", has_text="jobs").locator(".indented summary")).to_contain_text("3 running of 3")
    expect(page.locator(".capacity")).to_contain_text("3 of 32 nodes")


def test_users_text_stays_text(page, expect, emulator, pcs):
    emulator.fail_next("CreateCluster", code=MARKUP, message=MARKUP)
    create_cluster(pcs, tags={MARKUP: MARKUP})
    refused("ValidationException", create_cluster, pcs, version=MARKUP)
    emulator.settle()
    for place in ("#clusters .tag", "#clusters .problem", "#calls .problem"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert (page.locator("main img, main b").count(), page.evaluate("window.hit")) == (0, None)


def test_an_update_keeps_what_is_open_typed_and_focused(page, expect, emulator, pcs):
    create_cluster(pcs)
    page.locator("#clusters summary").click()
    page.locator("#calls summary").click()
    page.get_by_label("Message").fill("half a thou")
    emulator.settle()
    create_queue(pcs)
    expect(page.locator("#clusters")).to_contain_text("jobs")
    expect(page.locator("details[open] pre")).to_contain_text(['"status": "ACTIVE"', '"clusterName": "demo"'])
    expect(page.get_by_label("Message")).to_have_value("half a thou")
    expect(page.get_by_label("Message")).to_be_focused()


def test_the_call_log_can_be_filtered(page, expect, emulator, pcs):
    create_all(emulator, pcs)
    refused("ConflictException", create_cluster, pcs)
    rows = page.locator("#calls summary")
    expect(rows).to_have_count(4)
    page.get_by_label("Filter the calls").fill("createcluster demo")
    expect(rows).to_have_count(2)
    page.get_by_label("Refused only").check()
    expect(rows).to_contain_text(["already exists"])
    expect(rows).to_have_count(1)


def test_every_control_works_by_keyboard(page, expect, emulator, pcs):
    def press(name):
        page.get_by_role("button", name=name).press("Enter")

    create_cluster(pcs)
    for button, shown in [
        ("Advance", "ACTIVE in 4 min 0 s"),
        ("Settle", "Suspend"),
        ("Suspend demo", "SUSPENDING"),
        ("Settle", "Resume"),
        ("Resume demo", "RESUMING"),
    ]:
        press(button)
        expect(page.locator("#clusters")).to_contain_text(shown)
    press("Inject error")
    press("Fail next")
    expect(page.locator("#faults li")).to_contain_text(["ThrottlingException on any call", "on CreateCluster"])
    refused("ThrottlingException", pcs.list_clusters)
    press("Clear failures")
    expect(page.locator("#faults li")).to_have_count(0)
    page.get_by_label("Seconds to advance").fill("1e30")
    press("Advance")
    expect(page.get_by_role("status")).to_contain_text("year 9000")
    page.on("dialog", lambda dialog: dialog.accept())
    press("Reset")
    expect(page.locator("#clusters")).to_contain_text("no cluster yet")
    assert statuses(emulator) == {}


def test_a_stack_shows_resources_events_and_placeholders(page, expect, emulator):
    emulator.deploy(body({"Alerts": {"Type": "AWS::SNS::Topic"}}))
    page.locator("#stacks summary").click()
    expect(page.get_by_role("group", name="Resources").locator("tbody")).to_contain_text("Topic placeholder")
    expect(page.get_by_role("group", name="Latest events").locator("tbody tr")).to_have_count(4)


def test_a_narrow_dark_window_needs_no_sideways_scrolling(page, expect, emulator, pcs):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    cluster, _, _ = create_all(emulator, pcs)
    pcs.tag_resource(resourceArn=cluster["arn"], tags={"k" * 128: "v" * 256})
    light = background()
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 340, "height": 700})
    expect(page.locator("#clusters .tag")).to_be_visible()
    page.locator("#clusters summary").first.click()
    assert (page.evaluate("document.documentElement.scrollWidth"), background() != light) == (340, True)
