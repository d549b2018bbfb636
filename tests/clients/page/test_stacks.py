"""Stacks."""

import pytest

from tests.cloudformation.support import body, lone_cluster

pytestmark = pytest.mark.clients


def test_a_stack_shows_resources_events_and_placeholders(page, expect, emulator):
    emulator.deploy(body({"Disk": {"Type": "AWS::ImageBuilder::Image"}}))
    page.locator("#stacks summary").click()
    expect(page.get_by_role("group", name="Resources").locator("tbody")).to_contain_text("Image placeholder")
    expect(page.get_by_role("group", name="Latest events").locator("tbody tr")).to_have_count(5)
    page.get_by_label("Filter the stacks").fill("lacking")
    expect(page.locator("#stacks")).to_have_text("No stack matches.")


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
