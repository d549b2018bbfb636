"""Bad requests, and requests from other web pages."""

import json
from urllib.parse import urlsplit

import pytest

from tests.support import FORM, cluster_request, create_cluster, send, signed, statuses

TARGET = {"X-Amz-Target": "AWSParallelComputingService.CreateCluster"}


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
