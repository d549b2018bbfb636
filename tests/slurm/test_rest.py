"""The REST API, through the clients that people use."""

import asyncio
import json
import socket
import time

import jwt
import pytest
import requests
from hypothesis import Phase, given, settings
from hypothesis import strategies as some

from pcs_emulator import Emulator, mock_pcs
from pcs_emulator.slurm.rest.description import FIELDS
from tests.slurm.support import SCRIPT, Site, claims
from tests.support import get_cluster, listed, scaling, send, serving

JOB = SCRIPT | {"partition": "jobs"}


@pytest.fixture
def site(emulator):
    return Site(emulator, accounting=True).group().queue()


def endpoint(site):
    return next(each for each in get_cluster(site.pcs)["endpoints"] if each["type"] == "SLURMRESTD")


def run_a_job(site, port):
    url, token = (
        f"http://{endpoint(site)['privateIpAddress']}:{port}/slurm/v0.0.43",
        jwt.encode(claims("al", 1, time.time()), site.key),
    )
    with requests.Session() as http:
        http.trust_env, http.headers["Authorization"] = False, f"Bearer {token}"
        job_id = http.post(f"{url}/job/submit", json={"job": JOB}, timeout=10).json()["job_id"]
        site.emulator.settle(jobs=True)
        (job,) = http.get(f"{url}/job/{job_id}", timeout=10).json()["jobs"]
    return job["job_state"], job["user_name"]


def test_a_script_that_hard_codes_the_port_runs_a_job_under_the_fixture(site):
    assert run_a_job(site, 6820) == (["COMPLETED"], "al")


def test_and_under_mock_pcs():
    with mock_pcs(timing="manual") as emulator:
        assert run_a_job(Site(emulator).group().queue(), 6820) == (["COMPLETED"], "al")


def test_and_in_another_process():
    with serving("--timing", "manual") as (_, url):
        site = Site(Emulator.connect(url)).group().queue()
        assert url.endswith("//{privateIpAddress}:{port}".format(**endpoint(site)))
        assert run_a_job(site, endpoint(site)["port"]) == (["COMPLETED"], "al")


def test_the_api_is_gone_when_it_is_turned_off_and_the_control_still_submits(emulator, site):
    address = endpoint(site)["privateIpAddress"]
    site.pcs.update_cluster(clusterIdentifier="demo", slurmConfiguration={"slurmRest": {"mode": "NONE"}})
    emulator.settle()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((address, 6820))
    assert (site.call("GET", "ping")[0], emulator.submit_job("jobs")) == (503, 1)


@pytest.mark.parametrize(
    ("version", "served"), [("25.05", [41, 42, 43]), ("25.11", [41, 42, 43, 44]), ("26.05", [42, 43, 44, 45])]
)
def test_a_slurm_version_serves_its_api_versions(emulator, version, served):
    site, answering = Site(emulator, version), []
    for number in range(39, 47):
        site.prefix = f"v0.0.{number}"
        answering += [number] if site.call("GET", "ping")[0] == 200 else []
    assert answering == served


def test_wrong_expired_and_rotated_tokens_are_refused_and_none_is_logged(emulator, site, caplog):
    caplog.set_level("INFO", "pcs_emulator")
    good, by_our_clock = emulator.slurm_token("demo"), jwt.encode(claims("al", 1, emulator.now().timestamp()), site.key)
    wrong = [
        jwt.encode(claims("al", 1, time.time() - 7200), site.key),
        jwt.encode(claims("al", 1, time.time()), site.key, "HS384"),
        "x",
    ]
    assert [site.call("GET", "jobs", token=token)[0] for token in (good, by_our_clock, *wrong)] == [
        200,
        200,
        511,
        511,
        511,
    ]
    emulator.advance(3600)
    assert site.call("GET", "jobs", token=by_our_clock)[0] == 511
    site.pcs.update_compute_node_group(
        clusterIdentifier="demo", computeNodeGroupIdentifier="compute", scalingConfiguration=scaling(0, 0)
    )
    emulator.settle()
    emulator.client("secretsmanager").rotate_secret(
        SecretId=get_cluster(site.pcs)["slurmConfiguration"]["authKey"]["secretArn"]
    )
    emulator.settle()
    assert (site.call("GET", "jobs", token=good)[0], site.call("GET", "jobs")[0], good in caplog.text) == (
        511,
        200,
        False,
    )


def test_a_job_belongs_to_its_user_and_a_field_without_effect_is_echoed_and_unchecked(site):
    site.call("POST", "job/submit", {"job": JOB | {"hold": True, "mail_user": "a@example.com"}})
    assert site.call("DELETE", "job/1", user="bob")[1]["status"][0]["error"]["code"] == 2002
    site.call("POST", "job/1", {"hold": False})
    site.emulator.settle()
    assert (site.jobs("state"), site.call("GET", "job/1")[1]["jobs"][0]["mail_user"]) == (["RUNNING"], "a@example.com")
    assert ("field", "mail_user of a job") in listed(site.emulator)


def test_accounting_outlives_the_controllers_record_until_its_purge_time(emulator):
    site = Site(emulator, slurm={"accounting": {"mode": "STANDARD", "defaultPurgeTimeInDays": 2}}).group().queue()
    emulator.submit_job("jobs")
    emulator.advance(86_400)
    assert (site.call("GET", "job/1")[0], len(site.call("GET", "job/1", root="slurmdb")[1]["jobs"])) == (404, 1)
    emulator.advance(2 * 86_400)
    assert site.call("GET", "job/1", root="slurmdb")[1]["jobs"] == []


def test_enforced_accounting_needs_an_association(emulator):
    site = Site(emulator, accounting=True, AccountingStorageEnforce="associations").group().queue()
    assert site.call("POST", "job/submit", {"job": JOB})[1]["errors"][0]["error_number"] == 2045
    for path in ("accounts_association", "users_association"):
        site.call(
            "POST", path, {"association_condition": {"accounts": ["lab"], "users": ["alice"]}}, "root", root="slurmdb"
        )
    site.call("POST", "job/submit", {"job": JOB})
    assert site.call("GET", "job/1")[1]["jobs"][0]["account"] == "lab"


@pytest.mark.parametrize("version", ["v0043", "v0044"])
def test_the_generated_client_reads_every_reply(emulator, site, version):
    import slurmrestapi

    client = slurmrestapi.ApiClient(
        slurmrestapi.Configuration(emulator.endpoint_url, access_token=emulator.slurm_token("demo"))
    )
    slurm, database = slurmrestapi.SlurmApi(client), slurmrestapi.SlurmdbApi(client)
    request = getattr(slurmrestapi, f"{version.upper()}JobSubmitReq").from_dict({"job": JOB | {"array": "1-20"}})
    job_id = str(getattr(slurm, f"slurm_{version}_post_job_submit")(request).job_id)
    for _ in range(2):
        for name in ("ping", "diag", "jobs", "nodes", "partitions"):
            assert not getattr(slurm, f"slurm_{version}_get_{name}")().errors
        for name in ("jobs", "accounts", "users", "associations", "qos", "clusters"):
            assert not getattr(database, f"slurmdb_{version}_get_{name}")().errors
        emulator.settle()
    getattr(slurm, f"slurm_{version}_delete_job")(job_id)
    assert {job.job_state[0] for job in getattr(slurm, f"slurm_{version}_get_job")(job_id).jobs} == {"CANCELLED"}


def test_slurm_requests_follows_a_job(emulator, site):
    import slurm_requests

    where = {"url": f"http://{endpoint(site)['privateIpAddress']}:6820", "api_version": "v0.0.43", "user_name": "al"}
    where["user_token"] = emulator.slurm_token("demo", "al")
    job = {"name": "a", "working_directory": "/tmp", "script": "#!/bin/sh", "partition": "jobs", "environment": ["A=1"]}
    job_id, _ = asyncio.run(slurm_requests.job_submit(**job, **where))
    emulator.settle(jobs=True)
    states, _ = asyncio.run(slurm_requests.job_current_state_and_reason(job_id, **where))
    assert ([state.name for state in states], asyncio.run(slurm_requests.jobs_list_names(**where))) == (
        ["COMPLETED"],
        ["a"],
    )


def test_a_body_past_a_limit_is_refused(emulator, site):
    headers = {"X-SLURM-USER-TOKEN": emulator.slurm_token("demo"), "Content-Type": "application/json"}
    bodies = [b" " * 5_000_000, b"[" * 100_000, json.dumps({"job": JOB | {"name": "x" * 20_000}}).encode()]
    assert [send(emulator.endpoint_url, "POST", "/slurm/v0.0.44/job/submit", body, headers)[0] for body in bodies] == [
        413,
        400,
        500,
    ]
    assert emulator.jobs("demo") == []


VALUES = some.recursive(
    some.sampled_from(
        [
            None,
            True,
            0,
            1,
            2,
            -1,
            10**30,
            1.5,
            "",
            "1",
            "1-3",
            "²",
            "compute-[1-2]",
            "gres/gpu:1",
            "afterok:1",
            "a|b&",
            "root",
        ]
    ),
    lambda inner: (
        some.lists(inner, max_size=2)
        | some.dictionaries(
            some.sampled_from(["set", "number", "name", "account", "accounts", "users"]), inner, max_size=3
        )
    ),
    max_leaves=4,
)
NAMES = [*FIELDS, "accounts", "association_condition", "associations", "jobs", "qos", "signal", "state", "users"]
WRITES = [
    "slurm job/1",
    "slurm node/compute-1",
    *(f"slurmdb {name}" for name in ("accounts", "associations", "qos", "users", "users_association")),
]


@settings(max_examples=150, phases=[Phase.generate])
@given(members=some.dictionaries(some.sampled_from(NAMES), VALUES, max_size=3), target=some.sampled_from(WRITES))
def test_odd_members_get_slurms_errors_and_no_fault(emulator, site, members, target):
    root, path = target.split()
    replies = [
        site.call("POST", "job/submit", {"job": JOB | members}),
        site.call("POST", path, members, "root", root=root),
        site.call("DELETE", "jobs", members),
        site.call("GET", f"job/{len(emulator.jobs('demo')) or 1}"),
    ]
    assert all("errors" in reply for _, reply in replies)


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("lacking", ["iat", "uid", "gid", "id", "gecos", "dir", "shell", "gids"])
def test_even_a_read_needs_the_whole_identity_that_aws_documents(emulator, site, strict, lacking):
    emulator.configure(strict=strict)
    given = claims("al", 1, time.time())
    assert site.call("GET", "jobs", token=jwt.encode(given, site.key))[0] == 200
    del (given if lacking in given else given["id"])[lacking]
    assert site.call("GET", "jobs", token=jwt.encode(given, site.key))[1]["errors"][0]["error_number"] == 1007
