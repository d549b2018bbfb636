"""Races and resets."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pcs_emulator import ControlError, Emulator
from pcs_emulator.cloudformation.language.decode import decode
from tests.cloudformation.support import CLUSTER, IAM
from tests.cloudformation.test_custom_resources import template as with_function
from tests.support import FORM, cluster_request, prepare, send, send_pcs, serving, signed, statuses

SMALL_CLUSTER = Path(__file__).parents[2] / "examples/aws-cli/cluster.yaml"


def race(url, operation, requests):
    barrier = threading.Barrier(len(requests))

    def run(request):
        barrier.wait()
        return send_pcs(url, operation, request)

    with ThreadPoolExecutor(len(requests)) as pool:
        return [reply["cluster"]["id"] for status, reply in pool.map(run, requests) if status == 200]


@pytest.mark.parametrize(
    ("requests", "quota", "replies"),
    [
        ([cluster_request()] * 8, 8, 1),
        ([cluster_request(f"name-{n}") for n in range(8)], 1, 1),
        ([cluster_request(clientToken="one-token")] * 8, 8, 8),
    ],
    ids=["name", "quota", "client token"],
)
def test_a_race_has_one_winner(emulator, requests, quota, replies):
    for _ in range(20):
        emulator.reset()
        prepare(emulator).configure(timing="instant", quotas={"clusters": quota})
        winners = race(emulator.endpoint_url, "CreateCluster", requests)
        assert (len(winners), len(set(winners)), len(statuses(emulator))) == (replies, 1, 1)


def test_resets_during_traffic_and_stack_operations_harm_nobody(emulator, caplog):
    url, cfn = emulator.endpoint_url, emulator.client("cloudformation")

    def traffic(number):
        made = send_pcs(url, "CreateCluster", cluster_request(f"name-{number}"))[0]
        return made, send(
            url, "POST", "/", b"Action=DescribeNetworkInterfaces&Version=2016-11-15", signed("ec2") | FORM
        )[0]

    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(traffic, range(100))
        for number in range(8):
            cfn.create_stack(StackName="stack", TemplateBody=CLUSTER.read_text(), Capabilities=IAM)
            emulator.advance(number % 3)
            emulator.reset()
        assert set(replies) <= {(200, 200), (400, 200)}
    emulator.reset()
    assert emulator.deploy(CLUSTER).status == "CREATE_COMPLETE"
    assert not any(record.exc_info for record in caplog.records)


def test_a_reset_with_a_stack_is_atomic(tmp_path):
    template = json.loads(
        with_function("import cfnresponse as r\ndef handler(e, c): r.send(e, c, r.SUCCESS, {'Answer': 1})")
    )
    template["Resources"] |= decode(SMALL_CLUSTER.read_text())["Resources"]
    template["Resources"]["Cluster"] |= {"DependsOn": "Lookup"}
    template["Parameters"] = {"Size": {"Type": "String", "Default": "SMALL"}}
    (path := tmp_path / "base.json").write_text(json.dumps(template))
    with serving("--stack", path, "--run-custom-resources") as (_, url), ThreadPoolExecutor() as pool:
        emulator = Emulator.connect(url)
        resets, seen = [pool.submit(emulator.reset) for _ in range(3)], set()
        while not all(reset.done() for reset in resets):
            seen.add(tuple(statuses(emulator).values()))
        assert (seen, [reset.result() for reset in resets]) == ({("ACTIVE",)}, [None] * 3)
        before = statuses(emulator)
        path.unlink()
        with pytest.raises(ControlError, match="Cannot read"):
            emulator.reset()
        assert statuses(emulator) == before
