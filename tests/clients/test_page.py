"""The page in a real Chromium."""

import shutil

import pytest

from tests.cloudformation.support import body, lone_cluster
from tests.slurm.support import Site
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
    expect(page.locator("#clusters pre")).to_contain_text(f"AWS_ENDPOINT_URL={emulator.endpoint_url}")
    create_cluster(pcs)
    expect(page.locator("#clusters")).to_contain_text("ACTIVE in 5 min 0 s")
    expect(page.locator("#clusters h3")).to_have_text("123456789012 · us-east-1")


def test_a_queue_shows_its_groups_and_the_cluster_its_nodes(page, expect, emulator, pcs):
    create_all(emulator, pcs, least=3)
    expect(page.locator(".branch", has_text="jobs").locator(".indented summary")).to_contain_text("3 running of 3")
    expect(page.locator(".capacity")).to_contain_text("3 of 32 nodes")


def test_what_is_unchecked_is_listed_as_text(page, expect, emulator, pcs):
    expect(page.locator("#unchecked-section")).to_be_hidden()
    create_all(emulator, pcs)
    emulator.submit_job("jobs", "./solve", name=MARKUP)
    emulator.settle(jobs=True)
    expect(page.locator("#unchecked tbody tr")).to_contain_text([MARKUP])
    assert page.locator("main img, main b").count() == 0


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
    emulator.deploy(body({"Disk": {"Type": "AWS::ImageBuilder::Image"}}))
    page.locator("#stacks summary").click()
    expect(page.get_by_role("group", name="Resources").locator("tbody")).to_contain_text("Image placeholder")
    expect(page.get_by_role("group", name="Latest events").locator("tbody tr")).to_have_count(5)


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


def test_jobs_and_shortages_are_asked_for_and_shown_on_the_nodes(page, expect, emulator):
    def submit(title, button, **fields):
        panel = page.locator("aside details", has_text=title)
        panel.locator("summary").click()
        for label, value in fields.items():
            panel.get_by_label(label).fill(value)
        panel.get_by_role("button", name=button).click()
        return panel.locator(".feedback")

    Site(emulator, size="LARGE").group(least=1, most=2048).queue()
    expect(submit("Limit capacity", "Set limit", Instance="c6i.2xlarge", most="1")).to_have_text("Done.")
    emulator.submit_job("jobs", nodes="2")
    expect(submit("Submit a job", "Submit job", Queue="jobs", Name=MARKUP)).to_have_text("Submitted job 2.")
    expect(page.get_by_role("img", name="Nodes of compute: 1 with jobs, 1 failed, 2046 powered down")).to_be_visible()
    expect(page.locator(".jobs tbody tr")).to_contain_text(["BeginTime", "RUNNING"])
    page.get_by_role("button", name="Remove At most 1").click()
    page.get_by_role("button", name="Finish jobs").click()
    expect(page.locator(".jobs summary")).to_contain_text("2 COMPLETED")
    expect(page.get_by_role("img", name="At most 2 instances")).to_be_visible()
    page.locator("#policy summary").click()
    expect(page.locator("#policy-text")).to_contain_text("pcs:CreateQueue")
    assert page.locator("main img, main b").count() == 0


def test_an_open_call_stays_put_and_the_filter_sees_what_was_sent(page, expect, emulator, pcs):
    create_cluster(pcs, tags={"team": "genomics"})
    page.locator("#calls summary").click()
    expect(page.locator("#paused")).to_be_visible()
    for _ in range(300):
        pcs.list_clusters()
    emulator.settle()
    expect(page.locator("#clusters")).to_contain_text("Suspend")
    expect(page.locator("#calls summary")).to_contain_text(["123456789012 · us-east-1"])
    expect(page.locator("#calls summary")).to_have_count(1)
    page.get_by_label("Filter the calls").fill("genomics")
    expect(page.locator("#calls summary")).to_contain_text(["CreateCluster"])


def test_a_stack_that_was_deleted_on_failure_keeps_its_reason_in_a_readable_table(page, expect, emulator):
    page.set_viewport_size({"width": 960, "height": 700})
    emulator.fail_next("CreateCluster", message="Sold out.")
    emulator.client("cloudformation").create_stack(
        StackName="a", TemplateBody=body({"C": lone_cluster()}), OnFailure="DELETE"
    )
    emulator.settle()
    expect(page.locator("#stacks .problem")).to_contain_text("Sold out.")
    page.locator("#stacks summary").click()
    assert page.locator("#stacks td", has_text="Sold out.").first.bounding_box()["width"] > 200


def test_a_rule_shows_its_options_and_can_be_removed_alone(page, expect, emulator):
    emulator.inject_error("GetCluster", "ThrottlingException", after_commit=True)
    emulator.inject_error("fsx:CreateFileSystem", "BadRequest")
    page.get_by_role(
        "button", name="Remove 1 \u00d7 ThrottlingException on GetCluster, after it has taken effect"
    ).click()
    expect(page.locator("#faults li span")).to_have_text(["1 \u00d7 BadRequest on fsx:CreateFileSystem"])


def test_a_server_that_stops_answering_is_noticed(page, expect):
    page.route("**/overview", lambda route: None)
    expect(page.get_by_role("status")).to_contain_text("does not answer", timeout=10_000)
    page.unroute_all(behavior="ignoreErrors")


@pytest.mark.pcs(timing="instant", quotas={"clusters": 30})
def test_with_many_clusters_the_calls_are_near(page, expect, pcs):
    for number in range(30):
        create_cluster(pcs, f"cluster{number}", tags={f"{n}" * 100: "v" * 200 for n in range(9)})
    expect(page.locator("#clusters article")).to_have_count(30)
    assert page.locator("#calls-title").bounding_box()["y"] < page.viewport_size["height"]
