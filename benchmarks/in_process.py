"""What each test pays, against moto's `mock_aws`."""

import collections
import json
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import boto3
from botocore.awsrequest import AWSResponse
from moto.core.models import botocore_stubber

from benchmarks.timing import interleaved, milliseconds
from pcs_emulator import mock_pcs
from tests.support import create_cluster


def _later_tests(file_name):
    """The name and the milliseconds of each test in a new process, but for the first of each name."""
    with tempfile.NamedTemporaryFile() as report:
        command = [sys.executable, "-m", "pytest", Path(__file__).with_name(file_name), f"--junitxml={report.name}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        for case in ElementTree.parse(report.name).iter("testcase"):
            name, _, repeat = case.get("name").partition("[")
            if repeat != "0]":
                yield name, 1000 * float(case.get("time"))


def fixtures():
    costs = collections.defaultdict(list)
    for file_name in ["fixture_cases.py", "moto_cases.py"] * 3:
        for name, cost in _later_tests(file_name):
            costs[name].append(cost)
    medians = {name: statistics.median(of_one_test) for name, of_one_test in costs.items()}
    for title, test in (
        ("A later test with prerequisites and one create, ms", "test_a_cluster"),
        ("A later test that makes a cluster by API and runs a job, ms", "test_a_job"),
        ("A later test that deploys a stack and runs a job, ms", "test_a_stack_and_a_job"),
    ):
        yield title, {"pcs-emulator": medians[test], "mock_aws": medians["test_mock_aws"]}


class CannedBody(bytes):
    def stream(self):
        return [self]


def mocked():
    with mock_pcs() as emulator:
        ours = boto3.client("pcs")
        create_cluster(ours, ids=emulator.prerequisites())
        emulator.settle()
        body = CannedBody(json.dumps({"cluster": emulator.state()["resources"][0]["details"]}).encode())
        session = boto3.Session()
        session.events.unregister("before-send", botocore_stubber)
        canned = session.client("pcs")
        canned.meta.events.register("before-send", lambda request, **_: AWSResponse(request.url, 200, {}, body))
        clients = {"pcs-emulator": ours, "canned": canned}
        timed = {
            name: milliseconds(partial(client.get_cluster, clusterIdentifier="demo"), 200)
            for name, client in clients.items()
        }
        yield "GetCluster under mock_pcs, ms", interleaved(timed, 15)
