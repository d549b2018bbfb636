import json

import pytest
from botocore.config import Config
from botocore.exceptions import ReadTimeoutError

from contract import conformance
from pcs_emulator import ControlError, Emulator
from pcs_emulator.api.errors import ERRORS
from tests.support import (
    NO_RETRIES,
    create_all,
    create_cluster,
    create_group,
    create_queue,
    get_cluster,
    refused,
    scaling,
    send,
    send_pcs,
    statuses,
)

GROUP = {"clusterIdentifier": "demo", "computeNodeGroupIdentifier": "compute"}
QUEUE = {"clusterIdentifier": "demo", "queueIdentifier": "jobs"}


@pytest.fixture(params=["in process", "connected"])
def emulator(request, emulator):
    return emulator if request.param == "in process" else Emulator.connect(emulator.endpoint_url + "/")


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
    emulator.inject_error(None, "ThrottlingException", resource=cluster["arn"])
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


@pytest.mark.parametrize("way_back", ["resume", "update"])
def test_suspension_takes_the_children_along_and_back(emulator, pcs, way_back):
    cluster, group, _ = create_all(emulator, pcs, least=2)
    emulator.suspend(cluster["id"])
    assert set(statuses(emulator).values()) == {"SUSPENDING"}
    emulator.settle()
    assert set(statuses(emulator).values()) == {"SUSPENDED"}
    assert emulator.state()["resources"][1]["nodes"] == []
    pcs.tag_resource(resourceArn=group["arn"], tags={"still": "taggable"})
    refused("ConflictException", pcs.update_queue, **QUEUE)
    refused("ConflictException", create_group, pcs, "another")
    emulator.resume("demo") if way_back == "resume" else pcs.update_cluster(clusterIdentifier="demo")
    assert set(statuses(emulator).values()) == {"RESUMING"}
    emulator.settle()
    assert set(statuses(emulator).values()) == {"ACTIVE"}
    assert len(emulator.state()["resources"][1]["nodes"]) == 2


def test_a_busy_child_is_suspended_when_it_is_free_and_can_then_be_deleted(emulator, pcs):
    create_cluster(pcs)
    emulator.settle()
    create_queue(pcs)
    emulator.suspend("demo")
    assert statuses(emulator) == {"demo": "SUSPENDING", "jobs": "CREATING"}
    emulator.settle()
    assert statuses(emulator) == {"demo": "SUSPENDED", "jobs": "SUSPENDED"}
    pcs.delete_queue(**QUEUE)
    emulator.settle()
    pcs.delete_cluster(clusterIdentifier="demo")
    emulator.settle()
    assert statuses(emulator) == {}


def test_calls_are_typed_records_with_the_reason_for_each_refusal(emulator, pcs):
    create_cluster(pcs)
    refused("ConflictException", pcs.delete_cluster, clusterIdentifier="demo")
    made, refusal = emulator.calls()
    assert (made.operation, made.outcome, made.parameters["size"], made.reason) == (
        "CreateCluster",
        "OK",
        "SMALL",
        None,
    )
    assert (refusal.resource, refusal.outcome, refusal.time) == ("demo", "ConflictException", emulator.now())
    assert "CREATING" in refusal.reason


def test_no_secret_shows_in_the_calls_or_the_state(emulator, pcs):
    create_all(emulator, pcs, least=1)
    node = emulator.client("pcs", aws_access_key_id=emulator.state()["resources"][1]["nodes"][0]["instance_id"])
    secret = node.register_compute_node_group_instance(clusterIdentifier="demo", bootstrapId="1")["sharedSecret"]
    assert secret not in repr((emulator.calls(), emulator.state()))


def test_a_seed_gives_the_same_ids_whatever_is_refused_in_between(emulator, pcs):
    def ids(seed, with_refusal=False):
        emulator.reset()
        emulator.configure(seed=seed)
        if with_refusal:
            refused("ValidationException", create_cluster, pcs, version="1")
        made = create_all(emulator, pcs)
        return [resource["arn"] for resource in made], get_cluster(pcs)["slurmConfiguration"]

    assert ids(7) == ids(7, with_refusal=True) != ids(8)


def test_reset_restores_everything_and_the_settings_too(emulator, pcs):
    create_all(emulator, pcs, ids=emulator.prerequisites())
    emulator.configure(strict=True, quotas={"queues": 1})
    emulator.inject_error("*", "ThrottlingException")
    emulator.reset()
    assert (emulator.calls(), statuses(emulator), pcs.list_clusters()["clusters"]) == ([], {}, [])
    assert emulator.client("iam").list_roles()["Roles"] == []
    assert emulator.configure() == Emulator().configure()


@pytest.mark.parametrize(
    ("control", "arguments", "text"),
    [
        ("inject_error", {"operation": "MakeCluster", "error": "ThrottlingException"}, "CreateCluster"),
        ("inject_error", {"operation": "*", "error": "Throttle"}, "ThrottlingException"),
        ("inject_error", {"operation": "*", "error": "ThrottlingException", "times": 0}, "greater than or equal to 1"),
        ("inject_error", {"operation": "*", "error": "ThrottlingException", "resource": "pcs_0"}, "demo"),
        ("fail_next", {"operation": "GetCluster"}, "DeleteQueue"),
        ("fail_next", {"operation": "DeleteCluster", "resource": "demo"}, "ambiguous"),
        ("configure", {"speed": "fast"}, "timing"),
        ("configure", {"timing": "slow", "strict": True}, "realistic"),
        ("configure", {"quotas": {"nodes": 1}}, "node_groups"),
        ("configure", {"strict": "no"}, "boolean"),
        ("advance", {"seconds": -1}, "greater than or equal to 0"),
        ("advance", {"seconds": float("nan")}, "finite"),
        ("advance", {"seconds": 1e300}, "year 9000"),
        ("suspend", {"cluster": "demo"}, "eu-west-1"),
        ("suspend", {"cluster": "absent"}, "demo"),
        ("scale", {"node_group": "compute", "count": 5}, "between 0 and 4"),
        ("prerequisites", {"region": "moon-1"}, "us-east-1"),
    ],
)
def test_a_wrong_control_call_names_the_choices_and_changes_nothing(emulator, pcs, control, arguments, text):
    create_all(emulator, pcs)
    create_cluster(emulator.client("pcs", "eu-west-1"))
    before = emulator.state(), emulator.configure()
    with pytest.raises(ControlError, match=text):
        getattr(emulator, control)(**arguments)
    assert (emulator.state(), emulator.configure()) == before


def test_only_a_suspended_cluster_can_be_resumed(emulator, pcs):
    create_all(emulator, pcs)
    with pytest.raises(ControlError, match="must be SUSPENDED"):
        emulator.resume("demo")


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "text"),
    [
        ("GET", "/_pcs/health", b"", 200, "ok"),
        ("POST", "/moto-api/reset", b"", 200, "{}"),
        ("POST", "/_pcs/advance", b"[1]", 400, "JSON object"),
        ("POST", "/_pcs/advance", b"seconds=1", 400, "not JSON"),
        ("POST", "/_pcs/advance", {"second": 1}, 400, "Choose from: seconds"),
        ("POST", "/_pcs/settle?all=1", b"", 400, "query string"),
        ("POST", "/_pcs/rewind", b"", 404, "POST /_pcs/advance"),
        ("GET", "/_pcs/reset", b"", 405, "POST /_pcs/reset"),
        ("PATCH", "/_pcs/settings", {"run_custom_resources": True}, 400, "over HTTP"),
    ],
)
def test_the_http_controls_answer_in_json(pcs_emulator, method, path, body, status, text):
    answer = send(pcs_emulator.endpoint_url, method, path, body)
    assert answer[0] == status
    assert text in json.dumps(json.loads(answer[1]))
