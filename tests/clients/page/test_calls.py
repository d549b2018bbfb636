"""The call log."""

import pytest

from pcs_emulator.calls.log import MAX_CALLS
from tests.clients.page.support import button, wait_for_refresh
from tests.support import create_all, create_cluster, refused, send_pcs

pytestmark = pytest.mark.clients


def test_the_call_log_can_be_filtered(page, expect, emulator, pcs):
    create_all(emulator, pcs)
    refused("ConflictException", create_cluster, pcs)
    rows = page.locator("#calls summary")
    expect(rows).to_have_count(4)
    page.get_by_label("Filter the calls").fill("createcluster demo")
    expect(rows).to_have_count(2)
    page.get_by_label("Refused only").check()
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("already exists")


def test_the_refusals_of_other_services_are_marked(page, expect, emulator, ec2):
    refused("NoSuchBucket", emulator.client("s3").get_object, Bucket="lacking", Key="key")
    refused("InvalidVpcID.NotFound", ec2.describe_vpcs, VpcIds=["vpc-1"])
    ec2.describe_vpcs()
    expect(page.locator("#calls .badge.bad")).to_have_text(["Refused: InvalidVpcID.NotFound", "Refused: NoSuchBucket"])


def test_an_open_call_stays_though_the_log_drops_it_and_the_page_says_what_was_dropped(page, expect, emulator, pcs):
    create_cluster(pcs)
    page.locator("#calls summary").click()
    expect(page.locator("#dropped-calls")).to_be_empty()
    for _ in range(MAX_CALLS + 2):
        send_pcs(emulator.endpoint_url, "ListClusters", {})
    expect(page.locator("#dropped-calls")).to_have_text("3 older calls were dropped. The log has the latest 1,000.")
    expect(page.locator("#calls details[open]")).to_contain_text('"clusterName": "demo"')
    button(page, "Show 1,000 newer calls").click()
    expect(page.locator("#calls strong")).to_have_text(["ListClusters"] * 15)


def test_an_older_page_stands_still(page, expect, pcs):
    create_cluster(pcs)
    for _ in range(15):
        pcs.list_clusters()
    button(page, "Next page of calls").click()
    expect(page.locator("#calls strong")).to_have_text(["CreateCluster"])
    pcs.list_clusters()
    wait_for_refresh(page)
    expect(page.locator("#calls strong")).to_have_text(["CreateCluster"])


def test_a_reset_empties_the_log_though_a_call_is_open(page, expect, emulator, pcs):
    create_cluster(pcs)
    page.locator("#calls summary").click()
    emulator.reset()
    pcs.list_clusters()
    expect(page.locator("#calls details:not([open]) strong")).to_have_text(["ListClusters"])
