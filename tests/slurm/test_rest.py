"""The REST API, where it is served, and to whom."""

import socket
import time

import jwt
import pytest
import requests

from pcs_emulator import Emulator, mock_pcs
from tests.slurm.support import SCRIPT, Site, claims
from tests.support import get_cluster, listed, scaling, serving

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


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("lacking", ["iat", "uid", "gid", "id", "gecos", "dir", "shell", "gids"])
def test_even_a_read_needs_the_whole_identity_that_aws_documents(emulator, site, strict, lacking):
    emulator.configure(strict=strict)
    given = claims("al", 1, time.time())
    assert site.call("GET", "jobs", token=jwt.encode(given, site.key))[0] == 200
    del (given if lacking in given else given["id"])[lacking]
    assert site.call("GET", "jobs", token=jwt.encode(given, site.key))[1]["errors"][0]["error_number"] == 1007
