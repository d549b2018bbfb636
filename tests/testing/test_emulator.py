"""One scenario gives the same story through every way in."""

import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

import boto3
import pytest

from pcs_emulator import Emulator, mock_pcs
from tests.support import NO_RETRIES, create_all, create_cluster, refused, running_instances, serving, statuses


@contextmanager
def in_process(request):
    with Emulator() as emulator:
        yield emulator, emulator.client


@contextmanager
def by_fixture(request):
    yield request.getfixturevalue("pcs_emulator"), boto3.client


@contextmanager
def by_command_line(request):
    with serving() as (_, url), Emulator.connect(url) as emulator:
        yield emulator, emulator.client


@contextmanager
def mocked(request):
    with mock_pcs() as emulator:
        yield emulator, boto3.client


@pytest.mark.parametrize("way", [in_process, by_fixture, by_command_line, mocked])
def test_a_lifecycle(request, way):
    with Emulator(seed=1) as other:
        expected_id = create_cluster(other.client("pcs"))["id"]
    with way(request) as (emulator, client):
        emulator.configure(timing="manual", strict=True, seed=1)
        pcs, story = client("pcs", config=NO_RETRIES), []
        cluster, _, _ = create_all(emulator, pcs, ids=emulator.prerequisites(), least=1)
        emulator.scale("compute", 3)
        story.append(len(running_instances(client("ec2"))))
        emulator.inject_error("DeleteQueue", "ThrottlingException")
        emulator.fail_next("DeleteQueue")
        refused("ThrottlingException", pcs.delete_queue, clusterIdentifier="demo", queueIdentifier="jobs")
        pcs.delete_queue(clusterIdentifier="demo", queueIdentifier="jobs")
        emulator.suspend("demo")
        emulator.advance(120)
        story += [statuses(emulator), len(running_instances(client("ec2"))), len(emulator.calls()), cluster["id"]]
    assert story == [3, {"demo": "SUSPENDED", "compute": "SUSPENDED", "jobs": "DELETE_FAILED"}, 0, 5, expected_id]


def test_a_stopped_emulator_frees_its_port_though_a_client_is_still_connected():
    with Emulator() as emulator:
        emulator.client("pcs").list_clusters()
        port = urlsplit(emulator.endpoint_url).port
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
