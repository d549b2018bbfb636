"""A cluster's jobs, and their output."""

import pytest

from tests.clients.page.support import MARKUP, button, job_row, wait_for_refresh
from tests.support import create_all

pytestmark = pytest.mark.clients


@pytest.fixture(autouse=True)
def cluster(emulator, pcs):
    create_all(emulator, pcs)


def test_any_of_many_jobs_can_be_found_with_its_reason(page, expect, emulator):
    for number in range(30):
        emulator.submit_job("jobs", "sleep 9000", name=f"old{number}")
    emulator.submit_job("jobs", name="late", hold=True)
    emulator.settle()
    ids = page.locator("[data-job]")
    expect(job_row(page, 31)).to_contain_text("PENDING JobHeld")
    button(page, "Next page of jobs of demo").click()
    expect(ids).to_have_text([str(number) for number in range(21, 11, -1)])
    button(page, "8 running").click()
    expect(ids).to_have_text([str(number) for number in range(8, 0, -1)])
    button(page, "8 running").click()
    page.get_by_label("Filter the jobs of demo").fill("resources")
    expect(ids).to_have_text(["9"])


def test_a_job_whose_node_will_not_boot_waits_for_it_and_says_why(page, expect, emulator):
    emulator.fail_boot("compute")
    emulator.submit_job("jobs")
    emulator.advance(600)
    row = job_row(page, 1)
    expect(row.locator(".badge")).to_have_text("WAITING FOR NODE")
    expect(row.locator(".problem")).to_have_text(
        "compute-1 will not join. Its boot fails, as fail_boot asked. It is given up in 20 min."
    )
    expect(page.locator(".cluster > summary")).to_contain_text("1 job waiting for node")
    expect(page.get_by_role("img", name="1 will not join")).to_be_visible()
    emulator.advance(1201)
    expect(row).to_contain_text("It was requeued when it lost compute-1. ResumeTimeout reached")


def test_a_job_shows_its_times_and_its_output_as_it_grows(page, expect, emulator):
    emulator.submit_job("jobs", f"echo '{MARKUP}'; sleep 90; echo second; exit 3", name=MARKUP)
    button(page, "Job 1").click()
    row = job_row(page, 1)
    expect(row).to_contain_text("compute-1 is booting, and joins in 2 min 30 s.")
    expect(row).to_contain_text("Its script has not started.")
    emulator.settle()
    expect(row.locator("pre")).to_have_text(MARKUP)
    emulator.settle(jobs=True)
    expect(row.locator("pre")).to_have_text(f"{MARKUP}\nsecond")
    expect(row).to_contain_text("ran for 1 min 30 s · exit code 3")
    [job] = emulator.jobs("demo")
    times = [time.strftime("%H:%M:%S") for time in (job.submit_time, job.start_time, job.end_time)]
    expect(row.locator("time")).to_contain_text(times)
    button(page, "Copy /home/ec2-user/slurm-1.out").click()
    expect(row.locator("[data-copy]")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{MARKUP}\nsecond\n"


def test_an_open_job_stays_when_others_push_it_off_the_page_until_the_page_is_turned(page, expect, emulator):
    emulator.submit_job("jobs", "echo mine")
    button(page, "Job 1").click()
    for _ in range(30):
        emulator.submit_job("jobs")
    emulator.settle(jobs=True)
    wait_for_refresh(page)
    expect(job_row(page, 1).locator("pre")).to_have_text("mine")
    button(page, "Next page of jobs of demo").click()
    expect(job_row(page, 1)).to_have_count(0)


def test_what_is_unchecked_is_counted_paged_and_filtered(page, expect, emulator):
    expect(page.locator("#unchecked")).to_have_text("Nothing is listed as unchecked.")
    for number in range(10):
        emulator.submit_job("jobs", "./solve", name=f"job{number}")
    emulator.settle(jobs=True)
    emulator.submit_job("jobs", "./solve", name=MARKUP)
    emulator.settle(jobs=True)
    expect(page.get_by_role("link", name="Unchecked 11")).to_be_visible()
    rows = page.locator("#unchecked tbody tr")
    button(page, "Next page of what is unchecked").click()
    expect(rows).to_contain_text([MARKUP])
    page.get_by_label("Filter what is unchecked").fill("job7")
    expect(rows).to_contain_text(["job7"])
    expect(rows).to_contain_text("The node lacks ./solve")


def test_a_job_that_has_not_started_names_a_node_that_its_queue_cannot_use(page, expect, emulator):
    emulator.limit_capacity("c6i.xlarge", 0)
    for _ in range(6):
        emulator.submit_job("jobs", nodes="4", cpus_per_task=2)
    emulator.advance(10)
    expect(job_row(page, 6).locator(".problem")).to_contain_text("Its queue cannot use compute-1.")


def test_a_long_output_opens_at_its_end(page, expect, emulator):
    emulator.submit_job("jobs", "seq 500")
    emulator.settle(jobs=True)
    button(page, "Job 1").click()
    text = job_row(page, 1).locator("pre")
    expect(text).to_contain_text("500")
    scrolled_up = text.evaluate("box => { box.scrollTop = -100000; return box.scrollTop }")
    assert scrolled_up < -1000  # Such a box counts from its end.
