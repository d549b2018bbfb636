"""Clusters, their nodes and their chart."""

import pytest

from tests.clients.page.support import DASH, MARKUP, THIRTY, button, create_thirty_clusters, submit_form
from tests.slurm.support import Site
from tests.support import create_all, create_cluster, refused

pytestmark = pytest.mark.clients


def test_the_empty_page_shows_a_command_and_then_the_cluster_by_itself(page, expect, emulator, pcs):
    expect(page.locator("#clusters pre")).to_contain_text(f"AWS_ENDPOINT_URL={emulator.endpoint_url}")
    create_cluster(pcs)
    expect(page.locator("#clusters")).to_contain_text("ACTIVE in 5 min")
    expect(page.locator("#clusters .place")).to_have_text("123456789012 · us-east-1")


def test_a_queue_shows_its_groups_and_the_cluster_its_nodes(page, expect, emulator, pcs):
    create_all(emulator, pcs, least=3)
    expect(page.locator(".branch", has_text="jobs").locator(".indented summary")).to_contain_text("3 running of 3")
    expect(page.locator(".capacity")).to_contain_text("3 of 32 nodes")


def test_users_text_stays_text(page, expect, emulator, pcs):
    emulator.fail_next("CreateCluster", code=MARKUP, message=MARKUP)
    emulator.answer_command(MARKUP)
    create_cluster(pcs, tags={MARKUP: MARKUP})
    refused("ValidationException", create_cluster, pcs, version=MARKUP)
    emulator.settle()
    for place in ("#clusters .tag", "#clusters .problem", "#calls .problem", "#rules .rule"):
        expect(page.locator(place)).to_contain_text(MARKUP)


@pytest.mark.pcs(quotas=THIRTY)
def test_clusters_are_folded_paged_and_filtered(page, expect, emulator, pcs):
    create_thirty_clusters(emulator, pcs)
    page.reload()
    names = page.locator(".cluster .name")
    expect(names).to_have_count(10)
    expect(page.locator(".cluster[open]")).to_have_count(0)
    names.first.click()
    expect(page.locator(".capacity")).to_contain_text("1 of 32 nodes")
    button(page, "Last page of clusters").click()
    expect(page.locator("#clusters-pager")).to_contain_text(f"21{DASH}30 of 30")
    expect(names).to_have_text([f"cluster{number}" for number in range(20, 30)])
    page.get_by_label("Filter the clusters").fill("cluster00")
    expect(page.locator(".cluster[open] .name")).to_have_text(["cluster00"])
    names.click()
    expect(page.locator(".capacity")).to_have_count(0)
    page.get_by_label("Filter the clusters").fill("lacking")
    expect(page.locator("#clusters")).to_have_text("No cluster matches.")


def test_a_shortage_is_asked_for_and_shown_on_the_nodes(page, expect, emulator):
    Site(emulator, size="LARGE").group(least=1, most=2048).queue()
    expect(submit_form(page, "Limit capacity", instance_type="c6i.2xlarge", count="1")).to_have_text("Done.")
    emulator.submit_job("jobs", nodes="2")
    expect(submit_form(page, "Submit a job")).to_have_text("Submitted job 2.")
    expect(page.get_by_role("img", name="Nodes of compute: 1 with jobs, 1 failed, 2046 powered down")).to_be_visible()
    expect(page.locator(".cluster > summary")).to_contain_text("1 node in trouble")
    button(page, "Remove At most 1 c6i.2xlarge").click()
    expect(page.locator("#rules button")).to_have_text("Gone")
    button(page, "Finish jobs").click()
    expect(button(page, "2 completed")).to_be_visible()


def test_the_chart_shows_a_short_job_with_a_title_scales_and_a_legend(page, expect, emulator, pcs):
    create_all(emulator, pcs)
    emulator.configure(timing="instant")
    emulator.submit_job("jobs", nodes="3")
    emulator.advance(86_400)
    chart = page.get_by_role("figure", name="Instances")
    expect(chart.get_by_role("img", name="At most 3 instances, and 3 with jobs, in the last 24 h")).to_be_visible()
    expect(chart.locator(".key")).to_have_text(["with jobs", "without"])
    expect(chart.locator(".y-axis span, .x-axis span")).to_have_text(["3", "0", "24 h ago", "now"])
    mark = chart.locator("path.node-j").evaluate("path => [path.getBBox().height, path.isPointInFill({x: .5, y: -2})]")
    assert mark == [3, True]
