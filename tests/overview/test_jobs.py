"""A cluster's jobs in the overview: their order, what they wait for, and their output."""

import json

import pytest

from pcs_emulator.controls.page.job_output import SHOWN_BYTES
from tests.support import SECURITY_GROUP, create_all, prepare


@pytest.fixture(autouse=True)
def cluster(emulator, pcs):
    create_all(emulator, pcs, most=1)


@pytest.fixture
def job(contents):
    def open_job(number=1):
        return next(item for item in contents(open=[str(number)])["jobs"]["items"] if item["key"] == str(number))

    return open_job


def labels(contents):
    return [item["label"] for item in contents["jobs"]["items"]]


def test_the_latest_unfinished_jobs_come_first_and_any_can_be_found(emulator, contents, look):
    emulator.submit_job("jobs", name="early")
    emulator.settle(jobs=True)
    for _ in range(31):
        emulator.submit_job("jobs", "sleep 900")
    held = emulator.submit_job("jobs", hold=True)
    emulator.settle()
    assert labels(contents())[:2] == ["33", "32"]
    assert labels(contents(page=3)) == ["3", "2", "1"]
    assert (labels(contents(state="RUNNING")), labels(contents(filter="early"))) == (["3", "2"], ["1"])
    assert labels(contents(filter="jobheld")) == [str(held)]
    assert contents(state="RUNNING")["jobs"]["counts"] == {"PENDING": 30, "RUNNING": 2, "COMPLETED": 1}
    assert look()["clusters"]["items"][0]["unfinished_jobs"] == {"RUNNING": 2, "PENDING": 30}


def test_an_array_counts_for_its_tasks(emulator, contents):
    emulator.submit_job("jobs", "sleep 900", array="1-50")
    emulator.settle()
    assert labels(contents()) == ["1_2", "1_1", "1_[3-50]"]
    assert contents()["jobs"]["counts"] == {"RUNNING": 2, "PENDING": 48}


def test_the_job_with_the_filters_id_comes_first(emulator, contents):
    emulator.submit_job("jobs", "sleep 900", array="1-50%1")
    for _ in range(20):
        emulator.submit_job("jobs", name="run3")
    assert labels(contents(filter="3"))[0] == "3"
    assert labels(contents(filter="1_25")) == ["1_[2-50%1]"]
    assert labels(contents(filter="1_99")) == labels(contents(filter="1_25", state="COMPLETED")) == []


def test_a_pending_job_names_a_node_of_its_queue_that_cannot_launch(emulator, pcs, job):
    emulator.limit_capacity("c6i.xlarge", 0)
    for _ in range(4):
        emulator.submit_job("jobs", cpus_per_task=2)
    emulator.submit_job("jobs", hold=True)
    emulator.advance(10)
    for number in (1, 4):
        assert job(number)["state"] == "PENDING"
        assert "InsufficientInstanceCapacity" in job(number)["delay"]["trouble"]
    assert job(5)["delay"] is None


def test_the_size_does_not_grow_with_jobs(emulator, contents):
    def size_with(count):
        for _ in range(count):
            emulator.submit_job("jobs", name="x" * 1000)
        return len(json.dumps(contents()))

    assert size_with(20) * 1.02 > size_with(200)


def test_a_job_waits_for_its_node_to_boot_and_then_has_times(emulator, job, look):
    emulator.submit_job("jobs", "sleep 30")
    emulator.advance(50)
    assert (job()["state"], job()["start_time"]) == ("WAITING FOR NODE", None)
    assert job()["delay"] == {"node": "compute-1", "trouble": None, "seconds_left": 100}
    assert look()["clusters"]["items"][0]["unfinished_jobs"] == {"WAITING FOR NODE": 1}
    emulator.settle(jobs=True)
    [done] = emulator.jobs("demo")
    assert (job()["state"], job()["delay"]) == ("COMPLETED", None)
    for member in ("submit_time", "start_time", "end_time"):
        assert job()[member] == getattr(done, member).strftime("%Y-%m-%dT%H:%M:%SZ")


def test_a_boot_that_is_to_fail_is_named_before_and_after_it_is_given_up(emulator, job, contents):
    emulator.fail_boot("compute")
    emulator.submit_job("jobs")
    emulator.advance(60)
    assert job()["delay"] == {
        "node": "compute-1",
        "trouble": "Its boot fails, as fail_boot asked.",
        "seconds_left": 1740,
    }
    assert contents()["groups"][0]["grid"] == "s"
    emulator.advance(1741)
    assert (job()["state"], job()["delay"]["trouble"]) == ("PENDING", "ResumeTimeout reached")


def test_a_node_that_cannot_join_says_why_until_that_is_mended(emulator, ec2, job):
    [group] = ec2.describe_security_groups(GroupIds=[SECURITY_GROUP])["SecurityGroups"]
    rules = {"GroupId": SECURITY_GROUP, "IpPermissions": group["IpPermissions"]}
    ec2.revoke_security_group_ingress(**rules)
    emulator.submit_job("jobs")
    assert job()["state"] == "WAITING FOR NODE"
    assert "lets TCP port 6817 through" in job()["delay"]["trouble"]
    ec2.authorize_security_group_ingress(**rules)
    assert job()["delay"] == {"node": "compute-1", "trouble": None, "seconds_left": 150}


def test_a_job_whose_instance_is_gone_says_so_before_slurm_knows(emulator, job):
    emulator.submit_job("jobs", "sleep 900")
    emulator.settle()
    emulator.interrupt("compute-1")
    assert job()["state"] == "RUNNING"
    assert "Its instance is gone" in job()["delay"]["trouble"]


def test_the_output_grows_as_the_job_runs(emulator, job, contents):
    def texts():
        return {file["path"]: file["text"] for file in job()["output"]["files"]}

    emulator.submit_job("jobs", "echo one; echo oops >&2; sleep 60; echo two", standard_error="../%j.err")
    assert job()["output"] == {"note": "Its script has not started.", "files": []}
    emulator.settle()
    assert texts() == {"/home/ec2-user/slurm-1.out": "one\n", "/home/1.err": "oops\n"}
    emulator.shell("demo", "rm /home/1.err")
    emulator.settle(jobs=True)
    assert texts() == {"/home/ec2-user/slurm-1.out": "one\ntwo\n", "/home/1.err": None}
    assert contents()["jobs"]["items"][0]["output"] is None


def test_only_the_end_of_a_long_output_is_sent(emulator, job):
    emulator.submit_job("jobs", "seq 20000")
    emulator.settle(jobs=True)
    whole = emulator.shell("demo", "cat /home/ec2-user/slurm-1.out").stdout
    [file] = job()["output"]["files"]
    assert (file["text"], file["omitted_bytes"]) == (whole[-SHOWN_BYTES:], len(whole) - SHOWN_BYTES)


def test_text_that_is_not_unicode_does_not_stop_the_overview(emulator, job):
    emulator.submit_job("jobs", r"printf 'a\377b'", name="caf\xe9 \ud800")
    emulator.submit_job("jobs", "./solve", name="\ud800")
    emulator.answer_command("other", stdout="\ud800")
    emulator.settle(jobs=True)
    assert job()["name"].startswith("caf\xe9")
    assert job()["output"]["files"][0]["text"].startswith("a")


def test_output_that_is_discarded_or_cannot_be_opened_is_not_shown(emulator, job):
    emulator.shell("demo", "mkdir folder; for to in /dev/null folder; do sbatch -p jobs -o $to --wrap 'echo hi'; done")
    emulator.settle(jobs=True)
    assert [file["text"] for file in job(1)["output"]["files"]] == [None]
    assert "could not be opened" in job(2)["output"]["note"]


def test_a_job_without_output_says_why(emulator, job):
    emulator.job_outcome("told", exit_code=1)
    emulator.submit_job("jobs", "echo hello", name="told")
    emulator.submit_job("jobs", "./solve")
    emulator.submit_job("jobs", hold=True)
    emulator.shell("demo", "scancel 3; srun -p jobs true")
    emulator.settle(jobs=True)
    for number, cause in enumerate(["job outcome", "could not run here", "ended before", "srun"], 1):
        assert cause in job(number)["output"]["note"]


@pytest.mark.pcs(timing="manual", seed=1)
def test_looking_changes_nothing(emulator, pcs, contents, look):
    def run(look_at_it):
        emulator.reset()
        create_all(prepare(emulator), pcs, most=1)
        for _ in range(3):
            emulator.submit_job("jobs", "echo one; sleep 60; cat slurm-1.out")
        for _ in range(10):
            emulator.advance(40)
            look_at_it()
        jobs = [(job.state, job.end_time - job.submit_time) for job in emulator.jobs("demo")]
        calls = [call.operation for call in emulator.calls("*")]
        output = emulator.shell("demo", "cat /home/ec2-user/*.out").stdout
        return jobs, calls, output, emulator.nodes("demo"), emulator.unchecked(), emulator.least_policy()

    assert run(lambda: (contents(open=["1", "2", "3"]), look(shows_policy=True))) == run(lambda: None)
