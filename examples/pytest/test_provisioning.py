"""`pytest examples/pytest`: ordinary provisioning code, tested against time and failure."""

import time

import boto3
import pytest


def provision(subnet_id, security_group_id, patience=1800):
    """The code under test knows nothing of the emulator."""
    pcs = boto3.client("pcs")
    cluster = pcs.create_cluster(
        clusterName="research",
        size="SMALL",
        scheduler={"type": "SLURM", "version": "25.11"},
        networking={"subnetIds": [subnet_id], "securityGroupIds": [security_group_id]},
    )["cluster"]
    deadline = time.monotonic() + patience
    while cluster["status"] == "CREATING":
        if time.monotonic() > deadline:
            raise TimeoutError(cluster["id"])
        time.sleep(30)
        cluster = pcs.get_cluster(clusterIdentifier=cluster["id"])["cluster"]
    if cluster["status"] != "ACTIVE":
        raise RuntimeError(cluster["errorInfo"][0]["message"])
    return cluster


@pytest.fixture
def network(pcs_prerequisites, pcs_virtual_time):
    return pcs_prerequisites.subnet_id, pcs_prerequisites.security_group_id


def test_it_waits_for_the_cluster(network):
    assert provision(*network)["endpoints"][0]["port"] == "6817"


def test_it_gives_up_in_time(network):
    with pytest.raises(TimeoutError):
        provision(*network, patience=120)


def test_it_reports_a_failed_creation(network, pcs_emulator):
    pcs_emulator.fail_next("CreateCluster", code="NoCapacity", message="Try another zone.")
    with pytest.raises(RuntimeError, match="another zone"):
        provision(*network)


def test_a_lost_reply_does_not_make_a_second_cluster(network, pcs_emulator, pcs_client):
    pcs_emulator.inject_error("CreateCluster", "InternalServerException", after_commit=True)
    provision(*network)
    assert len(pcs_client.list_clusters()["clusters"]) == 1
