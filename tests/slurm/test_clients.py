"""The clients that people use, on each version of the API."""

import asyncio

import pytest
import slurm_requests
import slurmrestapi
import slurmrestpy

from tests.slurm.support import SCRIPT, Site
from tests.support import get_cluster, send

JOB = SCRIPT | {"partition": "jobs"}
GENERATED = [(slurmrestpy, 41), (slurmrestpy, 42), *((slurmrestapi, number) for number in (41, 42, 43, 44))]


@pytest.fixture
def site(emulator):
    return Site(emulator, accounting=True).group().queue()


def members_not_in_the_specification(sent, read):
    """A generated client drops what its version's schema lacks, and gives None for what the reply lacks."""
    if isinstance(sent, list):
        return {path for pair in zip(sent, read, strict=True) for path in members_not_in_the_specification(*pair)}
    if not (isinstance(sent, dict) and hasattr(read, "model_fields_set")):
        return set()
    fields = {field.alias or name: name for name, field in type(read).model_fields.items()}
    inner = (
        f"{name}.{path}"
        for name in sent.keys() & fields.keys()
        for path in members_not_in_the_specification(sent[name], getattr(read, fields[name]))
    )
    return (sent.keys() - fields.keys()) | set(inner)


@pytest.mark.filterwarnings("ignore:.* is deprecated:DeprecationWarning")
@pytest.mark.parametrize(("library", "number"), GENERATED, ids=lambda value: getattr(value, "__name__", value))
def test_a_generated_client_reads_every_reply_and_gets_no_member_of_another_version(emulator, site, library, number):
    version = f"v00{number}"
    site.prefix = f"v0.0.{number}"
    configuration = library.Configuration(emulator.endpoint_url, access_token=emulator.slurm_token("demo", "alice"))
    client = library.ApiClient(configuration)
    apis = {"slurm": library.SlurmApi(client), "slurmdb": library.SlurmdbApi(client)}

    def call(root, operation, *arguments):
        return getattr(apis[root], f"{root}_{version}_{operation}")(*arguments)

    site.call("POST", "wckeys", {"wckeys": [{"name": "a", "user": "b", "cluster": "demo"}]}, "root", root="slurmdb")
    job_id = str(call("slurm", "post_job_submit", {"job": JOB | {"array": "1-20"}}).job_id)
    listings = {
        "slurm": ("ping", "diag", "jobs", "nodes", "partitions"),
        "slurmdb": ("jobs", "accounts", "users", "associations", "qos", "clusters", "tres", "wckeys"),
    }
    for _ in range(2):
        for root, names in listings.items():
            for name in names:
                read = call(root, f"get_{name}")
                sent = site.call("GET", name, root=root)[1]
                assert (name, read.errors, members_not_in_the_specification(sent, read)) == (name, [], set())
        emulator.settle()
    call("slurm", "post_job", job_id, {"comment": "changed"})
    call("slurm", "delete_job", job_id)
    jobs = call("slurm", "get_job", job_id).jobs
    assert {(job.job_state[0], job.comment) for job in jobs} == {("CANCELLED", "changed")}


def test_slurm_requests_follows_a_job(emulator, site):
    endpoint = next(one for one in get_cluster(site.pcs)["endpoints"] if one["type"] == "SLURMRESTD")
    where = {"url": f"http://{endpoint['privateIpAddress']}:6820", "api_version": "v0.0.43", "user_name": "al"}
    where["user_token"] = emulator.slurm_token("demo", "al")
    job = {"name": "a", "working_directory": "/tmp", "script": "#!/bin/sh", "partition": "jobs", "environment": ["A=1"]}
    job_id, _ = asyncio.run(slurm_requests.job_submit(**job, **where))
    emulator.settle(jobs=True)
    states, _ = asyncio.run(slurm_requests.job_current_state_and_reason(job_id, **where))
    assert [state.name for state in states] == ["COMPLETED"]
    assert asyncio.run(slurm_requests.jobs_list_names(**where)) == ["a"]


@pytest.mark.parametrize("path", ["//slurm/v0.0.42/ping/", "///slurm//v0.0.43//jobs//state", "//openapi/v3"])
def test_empty_parts_of_a_path_do_not_count(emulator, site, path):
    assert (
        send(emulator.endpoint_url, "GET", path, headers={"X-SLURM-USER-TOKEN": emulator.slurm_token("demo")})[0] == 200
    )


def test_the_oldest_version_has_its_own_fields_and_errors(emulator, site):
    site.prefix = "v0.0.41"
    assert site.call("POST", "job/submit", {"job": JOB | {"exclusive": ["true"]}})[1]["result"]["job_id"] == 1
    emulator.settle()
    (job,) = site.call("GET", "job/1")[1]["jobs"]
    assert (job["exclusive"], job["cpus"]["number"]) == (["true"], 4)
    assert site.call("DELETE", "job/1", user="bob")[1]["errors"][0]["error_number"] == 2002
