import json
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from pcs_emulator.pcs import calls
from pcs_emulator.pcs.store import tokens
from tests.stacks.support import CLUSTER, IAM, body, setting
from tests.support import cluster_request, create_cluster, get_cluster, send, send_pcs, serving, signed, statuses

TARGET = {"X-Amz-Target": "AWSParallelComputingService.CreateCluster"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


BAD_REQUESTS = {
    "bad UTF-8": (TARGET, b'{"clusterName": "\xff"}', "not a JSON object"),
    "a lone surrogate": (TARGET, json.dumps(cluster_request(tags={"a": "\ud800"})).encode(), "not a JSON object"),
    "an array": (TARGET, b"[]", "not a JSON object"),
    "null": (TARGET, b"null", "not a JSON object"),
    "deep nesting": (TARGET, b'{"tags":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "recursion limit"),
    "a 10 MB value": (TARGET, json.dumps(cluster_request("a" * 10_000_000)).encode(), "limit for pcs is 1 MiB"),
    "a huge number": (TARGET, b'{"size": ' + b"9" * 100_000 + b"}", "ValidationException"),
    "100,000 faults": (TARGET, b'{"networking": {"subnetIds": [' + b"1," * 100_000 + b"1]}}", "50 validation error"),
    "a garbled Authorization": (
        TARGET | {"Authorization": "AWS4-HMAC-SHA256 Credential=//"},
        json.dumps(cluster_request()).encode(),
        "Authorization must",
    ),
    "no operation": (signed("pcs"), b"{}", "unknownOperation"),
    "a form in bad UTF-8": (signed("cloudformation"), b"Action=CreateStack&StackName=%ff", "UTF-8"),
    "a list that is none": (
        signed("cloudformation"),
        b"Action=CreateStack&Parameters.member.1=a&Parameters.member.1.b=c",
        "Parameters",
    ),
    "a 10 MB template": (signed("cloudformation"), b"Action=CreateStack&TemplateBody=" + b"a" * 10_000_000, "4 MiB"),
    "10 MB for EC2": (signed("ec2") | FORM, b"Action=CreateVpc&CidrBlock=" + b"a" * 10_000_000, "8 MiB"),
    "EC2 without members": (signed("ec2") | FORM, b"Action=CreateSubnet&Version=2016-11-15", "Error"),
    "an array for moto": (
        signed("logs") | {"X-Amz-Target": "Logs_20140328.CreateLogGroup"},
        b"[]",
        "moto could not serve",
    ),
    "an unknown region": (signed("ec2", "moon-1") | FORM, b"Action=DescribeVpcs", "moon-1"),
    "an unknown service": (signed("teleport"), b"{}", "no such service"),
}


@pytest.mark.parametrize("case", BAD_REQUESTS)
def test_a_bad_request_gets_a_4xx_that_names_the_cause(emulator, case):
    headers, content, text = BAD_REQUESTS[case]
    status, reply = send(emulator.endpoint_url, "POST", "/", content, headers)
    assert 400 <= status < 500
    assert text in reply.decode()
    assert statuses(emulator) == {}
    assert send(emulator.endpoint_url, "GET", "/_pcs/calls")[0] == 200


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
        emulator.configure(timing="instant", quotas={"clusters": quota})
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


def test_stalled_and_idle_connections_hold_nobody_up(emulator, pcs):
    address = ("127.0.0.1", urlsplit(emulator.endpoint_url).port)
    with ExitStack() as stack:
        connections = [stack.enter_context(socket.create_connection(address)) for _ in range(250)]
        for connection in connections[:50]:
            connection.sendall(b"POST / HTTP/1.1\r\nContent-Length: 100\r\n\r\n{")
        create_cluster(pcs)
        assert get_cluster(pcs)["status"] == "CREATING"


def test_pipelined_requests_are_answered_in_order(emulator):
    request = "POST / HTTP/1.1\r\nX-Amz-Target: AWSParallelComputingService.{}\r\nContent-Length: 2\r\n{}\r\n{{}}"
    with socket.create_connection(("127.0.0.1", urlsplit(emulator.endpoint_url).port), timeout=60) as connection:
        connection.sendall(
            (request.format("ListClusters", "") + request.format("GetQueue", "Connection: close\r\n")).encode()
        )
        with connection.makefile("rb") as replies:
            assert [reply[:3] for reply in replies.read().split(b"HTTP/1.1 ")[1:]] == [b"200", b"400"]


@pytest.mark.parametrize(
    ("method", "path", "headers"),
    [
        ("POST", "/", TARGET),
        ("POST", "/_pcs/reset", {}),
        ("POST", "/moto-api/reset", {}),
        ("GET", "/_pcs/state", {}),
        ("PUT", "/bucket", {}),
        ("OPTIONS", "/", {}),
    ],
)
@pytest.mark.parametrize(
    "page",
    [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "http://rebound.example:4727", "Host": "rebound.example:4727"},
    ],
    ids=["another site", "a file", "another port", "a rebound name"],
)
def test_a_foreign_web_page_is_refused_on_every_route(emulator, pcs, method, path, headers, page):
    create_cluster(pcs, "kept")
    assert send(emulator.endpoint_url, method, path, cluster_request(), headers | page)[0] == 403
    assert list(statuses(emulator)) == ["kept"]


def test_a_foreign_image_tag_is_refused_and_the_own_page_is_not(emulator):
    url = emulator.endpoint_url
    assert send(url, "GET", "/?Action=DeleteStack", headers={"Sec-Fetch-Site": "cross-site"})[0] == 403
    for host in (urlsplit(url).netloc, "localhost:4727", "pcs:4727", "[::1]:4727"):
        assert send(url, "POST", "/_pcs/settle", headers={"Origin": f"http://{host}", "Host": host})[0] == 200


def test_custom_resources_beyond_loopback_bring_a_warning(monkeypatch, caplog):
    from pcs_emulator.cli import main as cli

    def interrupt(seconds):
        raise KeyboardInterrupt

    # The server stays on loopback: a test should not offer to run code for the whole network.
    monkeypatch.setattr("pcs_emulator.web.server.Server.is_on_loopback", False)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    monkeypatch.setattr(cli.time, "sleep", interrupt)
    caplog.set_level("WARNING", "pcs_emulator")
    assert cli.main(["--port", "0", "--run-custom-resources"]) == 0
    assert "can run code on this machine" in caplog.text


def test_on_loopback_there_is_no_warning():
    with serving("--run-custom-resources", stderr=subprocess.PIPE) as (process, _):
        process.terminate()
        assert process.communicate()[1] == ""


@pytest.mark.pcs(timing="instant")
def test_calls_tokens_and_deleted_stacks_are_bounded(emulator, pcs, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_TOKENS", 2)
    first = create_cluster(pcs, clientToken="oldest-token")
    pcs.update_cluster(clusterIdentifier="demo")
    pcs.delete_cluster(clusterIdentifier="demo")
    assert create_cluster(pcs, clientToken="oldest-token")["id"] != first["id"]
    for _ in range(calls.MAX_CALLS):
        send_pcs(emulator.endpoint_url, "ListClusters", {})
    assert [call.operation for call in emulator.calls()] == ["ListClusters"] * calls.MAX_CALLS
    cfn = emulator.client("cloudformation")
    for _ in range(101):
        cfn.create_change_set(
            StackName="stack", ChangeSetName="a", ChangeSetType="CREATE", TemplateBody=body({"A": setting()})
        )
        cfn.delete_stack(StackName="stack")
    assert len(cfn.list_stacks()["StackSummaries"]) == 100
