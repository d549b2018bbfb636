import json

import pytest

from pcs_emulator import ControlError, Emulator
from tests.support import (
    create_all,
    create_cluster,
    get_cluster,
    prepare,
    refused,
    send,
    statuses,
)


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
    node = emulator.client("pcs", aws_access_key_id=emulator.nodes("demo")[0].instance_id)
    secret = node.register_compute_node_group_instance(clusterIdentifier="demo", bootstrapId="1")["sharedSecret"]
    assert secret not in repr((emulator.calls(), emulator.state()))


def test_a_seed_gives_the_same_ids_whatever_is_refused_in_between(emulator, pcs):
    def ids(seed, with_refusal=False):
        emulator.reset()
        prepare(emulator).configure(seed=seed)
        if with_refusal:
            refused("ValidationException", create_cluster, pcs, version="1")
        made = create_all(emulator, pcs)
        return [resource["arn"] for resource in made], get_cluster(pcs)["slurmConfiguration"]

    assert ids(7) == ids(7, with_refusal=True) != ids(8)


def test_reset_restores_everything_and_the_settings_too(emulator, pcs):
    create_all(emulator, pcs, ids=emulator.prerequisites())
    emulator.configure(strict=False, quotas={"queues": 1})
    emulator.inject_error("*", "ThrottlingException")
    emulator.reset()
    assert (emulator.calls(), statuses(emulator), pcs.list_clusters()["clusters"]) == ([], {}, [])
    assert emulator.client("iam").list_roles()["Roles"] == []
    assert emulator.configure() == Emulator().configure()


@pytest.mark.parametrize(
    ("control", "arguments", "text"),
    [
        ("inject_error", {"operation": "MakeCluster", "error": "ThrottlingException"}, "CreateCluster"),
        ("inject_error", {"operation": None, "error": "ThrottlingException"}, "valid string"),
        ("inject_error", {"operation": "*", "error": "Throttle"}, "ThrottlingException"),
        ("inject_error", {"operation": "*", "error": "ThrottlingException", "times": 0}, "greater than or equal to 1"),
        ("inject_error", {"operation": "*", "error": "ThrottlingException", "resource": "pcs_0"}, "demo"),
        ("fail_next", {"operation": "GetCluster"}, "DeleteQueue"),
        ("fail_next", {"operation": "DeleteCluster", "resource": "demo"}, "ambiguous"),
        ("configure", {"speed": "fast"}, "timing"),
        ("configure", {"timing": "slow", "strict": False}, "realistic"),
        ("configure", {"quotas": {"nodes": 1}}, "node_groups"),
        ("configure", {"strict": "no"}, "boolean"),
        ("advance", {"seconds": -1}, "greater than or equal to 0"),
        ("advance", {"seconds": float("nan")}, "finite"),
        ("advance", {"seconds": 1e300}, "year 9000"),
        ("suspend", {"cluster": "demo"}, "eu-west-1"),
        ("suspend", {"cluster": "absent"}, "demo"),
        ("scale", {"node_group": "compute", "count": 5}, "between 0 and 4"),
        ("prerequisites", {"region": "moon-1"}, "us-east-1"),
        ("limit_capacity", {"instance_type": "c6i.xlarg", "count": 0}, "no instance type c6i.xlarg"),
        (
            "limit_capacity",
            {"instance_type": "c6i.xlarge", "count": 0, "subnet": "subnet-0bad"},
            "no subnet subnet-0bad",
        ),
        ("fail_boot", {"node_group": "pcs_0123456789"}, "compute"),
    ],
)
def test_a_wrong_control_call_names_the_choices_and_changes_nothing(emulator, pcs, control, arguments, text):
    create_all(emulator, pcs)
    create_cluster(prepare(emulator, "eu-west-1").client("pcs", "eu-west-1"))
    before = emulator.state(), emulator.configure()
    with pytest.raises(ControlError, match=text):
        getattr(emulator, control)(**arguments)
    assert (emulator.state(), emulator.configure()) == before


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "text"),
    [
        ("GET", "/_pcs/health", b"", 200, "ok"),
        ("POST", "/moto-api/reset", b"", 200, "{}"),
        ("POST", "/_pcs/advance", b"[1]", 400, "JSON object"),
        ("POST", "/_pcs/advance", b"seconds=1", 400, "not JSON"),
        ("POST", "/_pcs/advance", {"second": 1}, 400, "Choose from: seconds"),
        ("POST", "/_pcs/settle?all=1", b"", 400, "query string"),
        ("GET", "/_pcs/state?cluster=demo", b"", 400, "Unknown argument"),
        ("POST", "/_pcs/rewind", b"", 404, "POST /_pcs/advance"),
        ("GET", "/_pcs/reset", b"", 405, "POST /_pcs/reset"),
        ("PATCH", "/_pcs/settings", {"run_custom_resources": True}, 400, "over HTTP"),
    ],
)
def test_the_http_controls_answer_in_json(pcs_emulator, method, path, body, status, text):
    answer = send(pcs_emulator.endpoint_url, method, path, body)
    assert answer[0] == status
    assert text in json.dumps(json.loads(answer[1]))
