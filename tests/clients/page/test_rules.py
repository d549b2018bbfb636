"""The list of rules."""

import pytest

from tests.clients.page.support import TIMES, button, submit_form, wait_for_refresh
from tests.support import refused

pytestmark = pytest.mark.clients
OPERATIONS = ["ListClusters", "GetCluster", "GetQueue"]


@pytest.fixture
def removers(page, expect, emulator):
    for operation in OPERATIONS:
        emulator.inject_error(operation, "ThrottlingException")
    expect(page.locator("#rules button")).to_have_count(3)
    return page.locator("#rules button")


def waiting(emulator):
    return [rule["operation"] for rule in emulator.state()["errors"]]


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_double_click_removes_one_rule(page, emulator, removers):
    removers.first.dblclick()
    wait_for_refresh(page)
    assert waiting(emulator) == OPERATIONS[1:]


def test_a_second_click_or_key_press_after_a_refresh_removes_no_other(page, expect, emulator, removers):
    place = middle(removers.first)
    for _ in range(2):
        page.mouse.click(*place)
        wait_for_refresh(page)
    assert waiting(emulator) == OPERATIONS[1:]
    page.mouse.move(0, 0)
    expect(removers).to_have_count(2)
    page.keyboard.press("Tab")
    removers.first.focus()
    for _ in range(2):
        page.keyboard.press("Enter")
        wait_for_refresh(page)
    assert waiting(emulator) == OPERATIONS[2:]
    expect(removers.first).to_be_focused()


def test_no_row_moves_under_the_pointer_when_a_client_uses_a_rule_up(page, expect, emulator, pcs, removers):
    place = middle(removers.nth(1))
    page.mouse.move(*place)
    refused("ThrottlingException", pcs.list_clusters)
    expect(removers).to_have_text(["Gone", "Remove", "Remove"])
    page.mouse.click(*place)
    expect(removers).to_have_text(["Gone", "Gone", "Remove"])
    assert waiting(emulator) == ["GetQueue"]


@pytest.mark.parametrize("height", [700, 1400])
def test_no_row_moves_under_the_pointer_when_the_pager_goes(page, expect, emulator, pcs, height):
    page.set_viewport_size({"width": 960, "height": height})
    emulator.inject_error("ListClusters", "ThrottlingException")
    for number in range(10):
        emulator.job_outcome(f"job{number}")
    button(page, "Next page of rules").scroll_into_view_if_needed()
    remover = button(page, "Remove Jobs named job7")
    remover.hover()
    place = middle(remover)
    refused("ThrottlingException", pcs.list_clusters)
    expect(button(page, "Next page of rules")).to_have_count(0)
    assert middle(remover) == place


def test_a_click_on_a_rule_from_before_a_reset_removes_nothing(page, expect, emulator, removers):
    def reset_first(route):
        emulator.reset()
        emulator.inject_error("ListQueues", "ThrottlingException")
        route.continue_()

    page.route("**/rules", reset_first)
    removers.first.click()
    expect(page.get_by_role("alert")).to_contain_text("There is no rule")
    assert waiting(emulator) == ["ListQueues"]


def test_rules_of_every_kind_are_listed_with_their_options_and_removed(page, expect, emulator):
    emulator.inject_error("fsx:CreateFileSystem", "BadRequest", after_commit=True)
    emulator.fail_next("CreateQueue")
    emulator.limit_capacity("c6i.xlarge", 2)
    emulator.fail_boot("compute", 3)
    expect(submit_form(page, "Decide how jobs end", name="align*", exit_code="0", times="2")).to_have_text("Done.")
    expect(submit_form(page, "Answer a command", pattern="solve *", stdout="ok")).to_have_text("Done.")
    texts = [
        f"1 {TIMES} BadRequest on fsx:CreateFileSystem, after it has taken effect",
        f"1 {TIMES} InternalFailure on CreateQueue",
        "At most 2 c6i.xlarge",
        "3 boots of compute to fail",
        "Jobs named align*, exit code 0, 2 more times",
        'solve * gives exit code 0, stdout "ok"',
    ]
    expect(page.locator(".rule")).to_have_text(texts)
    for text in texts:
        button(page, f"Remove {text}").click()
        expect(button(page, f"Remove {text}")).to_have_count(0)
    page.reload()
    expect(page.locator("#rules")).to_have_text("No rule is set.")


def test_many_rules_are_paged(page, expect, emulator):
    for number in range(11):
        emulator.job_outcome(f"job{number}")
    button(page, "Next page of rules").click()
    expect(page.locator(".rule")).to_have_text(["Jobs named job10"])
