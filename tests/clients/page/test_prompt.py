"""The prompt on each cluster."""

import pytest

from tests.clients.page.support import MARKUP, button, job_row
from tests.support import create_all, create_cluster

pytestmark = pytest.mark.clients


@pytest.fixture
def field(page, emulator, pcs):
    create_all(emulator, pcs)
    return page.get_by_label("Command on demo")


def run(field, command):
    field.fill(command)
    field.press("Enter")


def test_a_command_shows_both_streams_and_its_exit_code_as_text(page, expect, field):
    page.get_by_label("User on demo").fill("alice")
    run(field, f"whoami\necho '{MARKUP}' >&2; exit 3")
    expect(page.locator(".stdout pre")).to_have_text("alice")
    expect(page.locator(".stderr pre")).to_have_text(MARKUP)
    expect(page.locator(".transcript .badge")).to_have_text("exit code 3")
    expect(field).to_have_value("")
    expect(field).to_be_focused()


def test_a_command_that_waits_moves_the_clock(page, expect, field):
    run(field, "srun -p jobs hostname")
    expect(page.locator(".stdout pre")).to_have_text("compute-1")
    expect(job_row(page, 1)).to_contain_text("COMPLETED")


def test_commands_can_be_typed_ahead_of_a_slow_one_and_run_in_order(page, expect, field):
    waiting = []
    page.route("**/shell", lambda route: waiting.append(route), times=1)
    run(field, "echo first > file")
    run(field, "cat file")
    field.fill("half a comm")
    expect(page.locator(".transcript .badge")).to_have_text(["running", "running"])
    waiting[0].continue_()
    expect(page.locator(".stdout pre")).to_have_text("first")
    expect(field).to_have_value("half a comm")
    for key, text in [("ArrowUp", "cat file"), ("ArrowUp", "echo first > file"), ("ArrowDown", "cat file")]:
        field.press(key)
        expect(field).to_have_value(text)
    field.press("ArrowDown")
    expect(field).to_have_value("half a comm")


def test_a_long_output_is_cut_and_says_so(page, expect, field):
    run(field, "seq 90000")
    expect(page.locator(".stdout")).to_contain_text("The first 508,894 characters are left out.")
    assert page.locator(".stdout pre").text_content().endswith("89999\n90000\n")
    assert page.locator(".transcript").bounding_box()["height"] < 400


def test_a_refusal_is_shown_with_its_command(page, expect, field):
    page.get_by_label("User on demo").fill("no one")
    run(field, "true")
    expect(page.locator(".transcript").get_by_role("alert")).to_contain_text("user: String should match")


@pytest.mark.pcs(seed=1)
def test_each_cluster_has_its_own_prompt_which_outlasts_a_fold_but_no_reset(page, expect, emulator, pcs, field):
    create_cluster(pcs, "other")
    run(field, "touch mine")
    run(page.get_by_label("Command on other"), "ls mine")
    expect(page.locator(".transcript .badge")).to_have_text(["exit code 0", "exit code 2"])
    field.fill("half a comm")
    page.locator(".cluster .name").first.click()
    expect(field).to_have_count(0)
    page.locator(".cluster .name").first.click()
    expect(field).to_have_value("half a comm")
    expect(page.get_by_role("log", name="Commands run on demo")).to_contain_text("touch mine")
    emulator.reset()
    emulator.configure(strict=False)
    create_cluster(pcs)
    expect(page.locator(".transcript")).to_have_count(0)
    expect(button(page, "Run on demo")).to_be_visible()
