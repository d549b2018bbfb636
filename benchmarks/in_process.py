"""What each test pays, against moto's `mock_aws`."""

import collections
import contextlib
import io
import json
import statistics
from functools import partial
from pathlib import Path

import boto3
import pytest
from botocore.awsrequest import AWSResponse
from moto.core.models import botocore_stubber

from benchmarks.timing import interleaved, milliseconds
from pcs_emulator import mock_pcs
from tests.support import create_cluster


class Stopwatch:
    def __init__(self):
        self.seconds = collections.Counter()

    def pytest_collection_modifyitems(self, items):
        items.sort(key=lambda item: item.callspec.params["repeat"] // 5)  # Turns of five tests.

    def pytest_runtest_logreport(self, report):
        self.seconds[report.nodeid.partition("::")[2]] += report.duration

    def median(self, test):
        return statistics.median(
            seconds * 1000 for name, seconds in self.seconds.items() if name.startswith(f"{test}[")
        )


def fixtures():
    watch = Stopwatch()
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert pytest.main([str(Path(__file__).with_name("fixture_cases.py"))], [watch]) == 0, output.getvalue()
    for title, test in (
        ("A later test with prerequisites and one create, ms", "test_a_cluster"),
        ("A later test that makes a cluster by API and runs a job, ms", "test_a_job"),
        ("A later test that deploys a stack and runs a job, ms", "test_a_stack_and_a_job"),
    ):
        yield title, {"pcs-emulator": watch.median(test), "mock_aws": watch.median("test_mock_aws")}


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
