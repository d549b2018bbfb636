"""Errors on a call, and failures later."""

import json

import pytest
from botocore.config import Config
from botocore.exceptions import ReadTimeoutError

from contract import conformance
from pcs_emulator.api.errors import ERRORS
from tests.support import (
    NO_RETRIES,
    create_all,
    create_cluster,
    get_cluster,
    refused,
    scaling,
    send_pcs,
    statuses,
)

GROUP = {"clusterIdentifier": "demo", "computeNodeGroupIdentifier": "compute"}
QUEUE = {"clusterIdentifier": "demo", "queueIdentifier": "jobs"}


@pytest.mark.parametrize("error", ERRORS)
def test_each_injected_error_is_well_formed_and_is_spent(emulator, error):
    emulator.inject_error("CreateQueue", error, message="Not now.")
    request = {"clusterIdentifier": "pcs_0", "queueName": "jobs"}
    status, reply = send_pcs(emulator.endpoint_url, "CreateQueue", request)
    assert reply["__type"].endswith(f"#{error}")
    assert "Not now." in reply.values()
    assert conformance.reply_violations("CreateQueue", status, json.dumps(reply)) == []
    assert "Not now." not in send_pcs(emulator.endpoint_url, "CreateQueue", request)[1].values()


@pytest.mark.parametrize("after_commit", [False, True])
def test_two_throttles_and_boto3s_retries_create_exactly_one_cluster(emulator, pcs_virtual_time, after_commit):
    pcs = emulator.client("pcs", config=Config(retries={"mode": "standard"}))
    emulator.inject_error("CreateCluster", "ThrottlingException", times=2, after_commit=after_commit)
    cluster = create_cluster(pcs)
    assert [call.outcome for call in emulator.calls()] == ["ThrottlingException", "ThrottlingException", "OK"]
    assert [found["id"] for found in pcs.list_clusters()["clusters"]] == [cluster["id"]]


@pytest.mark.parametrize(("after_commit", "made"), [(False, {}), (True, {"demo": "CREATING"})])
def test_only_after_commit_lets_the_operation_take_effect(emulator, pcs, after_commit, made):
    emulator.inject_error("*", "InternalServerException", after_commit=after_commit)
    refused("InternalServerException", create_cluster, pcs)
    assert statuses(emulator) == made


def test_an_error_can_be_limited_to_a_resource_or_an_account(emulator, pcs):
    cluster, _, _ = create_all(emulator, pcs)
    emulator.inject_error("*", "ThrottlingException", resource=cluster["arn"])
    emulator.inject_error("CreateCluster", "ConflictException", resource="later")
    emulator.inject_error("ListClusters", "AccessDeniedException", account="111122223333")
    pcs.list_clusters()
    create_cluster(pcs, "other")
    refused("ConflictException", create_cluster, pcs, "later")
    refused("ThrottlingException", pcs.get_queue, **QUEUE)
    refused("AccessDeniedException", emulator.client("pcs", aws_access_key_id="111122223333").list_clusters)


def test_a_delayed_error_runs_into_the_clients_timeout_and_holds_nobody_else_up(emulator, pcs):
    emulator.inject_error("CreateCluster", "InternalServerException", after_commit=True, delay=100)
    with pytest.raises(ReadTimeoutError):
        create_cluster(emulator.client("pcs", config=NO_RETRIES.merge(Config(read_timeout=0.3))))
    assert get_cluster(pcs)["status"] == "CREATING"


def test_waiting_errors_and_failures_can_be_seen_and_cleared(emulator, pcs):
    emulator.inject_error("*", "ThrottlingException", times=9)
    emulator.fail_next("CreateCluster")
    assert (emulator.state()["errors"][0]["times"], len(emulator.state()["failures"])) == (9, 1)
    emulator.clear_errors()
    emulator.clear_failures()
    create_cluster(pcs)
    emulator.settle()
    assert statuses(emulator) == {"demo": "ACTIVE"}


def test_a_failed_creation_keeps_its_name_until_it_is_deleted(emulator, pcs):
    emulator.fail_next("CreateCluster", code="NoCapacity", message="Try later.")
    assert create_cluster(pcs)["status"] == "CREATING"
    emulator.settle()
    failed = get_cluster(pcs)
    assert (failed["status"], failed["errorInfo"]) == (
        "CREATE_FAILED",
        [{"code": "NoCapacity", "message": "Try later."}],
    )
    refused("ConflictException", create_cluster, pcs)
    refused("ConflictException", pcs.update_cluster, clusterIdentifier="demo")
    pcs.delete_cluster(clusterIdentifier="demo")
    emulator.settle()
    assert create_cluster(pcs)["id"] != failed["id"]


def test_a_failed_update_keeps_the_old_configuration_and_a_retry_clears_the_error(emulator, pcs):
    create_all(emulator, pcs)
    emulator.fail_next("UpdateComputeNodeGroup", resource="compute")
    for status, most in (("UPDATE_FAILED", 4), ("ACTIVE", 9)):
        pcs.update_compute_node_group(**GROUP, scalingConfiguration=scaling(0, 9))
        emulator.settle()
        group = pcs.get_compute_node_group(**GROUP)["computeNodeGroup"]
        assert (group["status"], group["scalingConfiguration"]) == (status, scaling(0, most))
        assert ("errorInfo" in group) == (status == "UPDATE_FAILED")


def test_a_failed_deletion_can_be_repeated(emulator, pcs):
    create_all(emulator, pcs)
    emulator.fail_next("DeleteQueue")
    for status in ("DELETE_FAILED", None):
        pcs.delete_queue(**QUEUE)
        emulator.settle()
        assert statuses(emulator).get("jobs") == status


def test_a_refused_call_does_not_spend_a_failure(emulator, pcs):
    emulator.fail_next("CreateCluster")
    refused("ValidationException", create_cluster, pcs, version="1")
    assert len(emulator.state()["failures"]) == 1
