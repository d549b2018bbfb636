"""Slurm's requests are calls like any other."""

import json

import pytest

from pcs_emulator import ControlError
from pcs_emulator.slurm.rest.operations import SLURM_OPERATIONS
from pcs_emulator.slurm.rest.server import ROUTES
from tests.support import create_cluster, create_group, create_queue, send

JOB = {"script": "#!/bin/sh", "partition": "jobs", "current_working_directory": "/tmp", "environment": ["A=1"]}


@pytest.fixture
def rest(emulator, pcs):
    create_cluster(pcs, slurmConfiguration={"slurmRest": {"mode": "STANDARD"}})
    emulator.settle()
    group = create_group(pcs)
    emulator.settle()
    create_queue(pcs, group)
    emulator.settle()
    headers = {"X-SLURM-USER-TOKEN": emulator.slurm_token("demo", "alice"), "Content-Type": "application/json"}
    return lambda method, path, body=b"": send(emulator.endpoint_url, method, f"/slurm/v0.0.44/{path}", body, headers)


def test_each_request_is_logged_with_its_user_and_slurms_error(emulator, rest):
    rest("POST", "job/submit", {"job": JOB})
    rest("GET", "job/99")
    rest("GET", "nonsense")
    send(emulator.endpoint_url, "GET", "/slurm/v0.0.44/jobs")
    assert [(call.operation, call.caller, call.outcome) for call in emulator.calls("slurm")] == [
        ("post_job_submit", "alice", "OK"),
        ("get_job", "alice", "2017"),
        ("GET", "alice", "HTTP 404"),
        ("GET", "nobody", "HTTP 401"),
    ]


def test_an_injected_error_has_slurms_status_number_and_empty_lists(emulator, rest):
    emulator.inject_error("slurm:*", "1800")
    status, reply = rest("GET", "jobs")
    error = json.loads(reply)["errors"][0]
    assert (status, error["error_number"], json.loads(reply)["jobs"]) == (502, 1800, [])
    assert error["error"] == "Unable to contact slurm controller (connect failure)"
    assert rest("GET", "jobs")[0] == 200


def test_a_ping_says_that_the_controller_is_down_and_is_no_error(emulator, rest):
    emulator.inject_error("slurm:*", "1800")
    status, reply = rest("GET", "ping")
    assert (status, json.loads(reply)["pings"][0]["responding"]) == (200, False)
    assert emulator.calls("slurm")[-1].outcome == "1800"


@pytest.mark.parametrize("after_commit", [False, True])
def test_an_error_for_one_operation_spares_the_others(emulator, rest, after_commit):
    emulator.inject_error("slurm:post_job_submit", "1800", after_commit=after_commit, resource="demo")
    assert rest("GET", "jobs")[0] == 200
    assert rest("POST", "job/submit", {"job": JOB})[0] == 502
    assert len(emulator.jobs("demo")) == after_commit


def test_an_error_can_be_for_one_job(emulator, rest):
    for _ in range(2):
        emulator.submit_job("jobs")
    emulator.inject_error("slurm:*", "1800", resource="2")
    assert [rest("GET", f"job/{job_id}")[0] for job_id in (1, 2)] == [200, 502]


@pytest.mark.parametrize(
    ("operation", "error", "hint"), [("slurm:submit", "1800", "post_job_submit"), ("slurm:*", "Down", "1800")]
)
def test_an_unknown_operation_or_number_is_refused_with_the_choices(emulator, operation, error, hint):
    with pytest.raises(ControlError, match=hint):
        emulator.inject_error(operation, error)


def test_every_route_can_be_made_to_fail_by_name():
    assert {rule.endpoint.operation for rule in ROUTES.iter_rules()} | {"get_openapi"} == set(SLURM_OPERATIONS)
