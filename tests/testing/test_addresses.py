"""No address that the emulator reports leads to a stranger."""

import ipaddress
import json
import socket
import subprocess
import sys

import boto3
import pytest

from pcs_emulator import Emulator, mock_pcs
from tests.cloudformation.support import body, lone_cluster
from tests.support import SUBNET, create_all, create_cluster, get_cluster, prepare, running_instances, send, send_pcs

REST = {"slurmConfiguration": {"slurmRest": {"mode": "STANDARD"}}}
NOBODYS = ipaddress.ip_network("198.18.0.0/15")
ASK = """
import boto3, json
print(json.dumps(boto3.client("pcs").get_cluster(clusterIdentifier="demo")["cluster"], default=str))
"""
ASK_FOR_OUTPUTS = """
import boto3
for output in boto3.client("cloudformation").describe_stacks()["Stacks"][0]["Outputs"]:
    print(output["OutputValue"])
"""


def start(emulator):
    create_cluster(prepare(emulator).client(), **REST)
    emulator.settle()


def url_in(cluster):
    (endpoint,) = [endpoint for endpoint in cluster["endpoints"] if endpoint["type"] == "SLURMRESTD"]
    return f"http://{endpoint['privateIpAddress']}:{endpoint['port']}"


def is_as_on_aws(url):
    return url.startswith("http://10.0.") and url.endswith(":6820")


def as_a_child_sees_it():
    return url_in(json.loads(subprocess.check_output([sys.executable, "-c", ASK])))


def test_the_tests_own_process_sees_the_form_of_aws_and_a_child_the_emulator(emulator):
    start(emulator)
    by_hand = send_pcs(emulator.endpoint_url, "GetCluster", {"clusterIdentifier": "demo"})[1]["cluster"]
    assert is_as_on_aws(url_in(get_cluster(boto3.client("pcs"))))
    assert is_as_on_aws(url_in(by_hand))
    assert as_a_child_sees_it() == emulator.endpoint_url


def test_the_setting_forces_either(emulator, pcs):
    start(emulator)
    emulator.configure(local_endpoints=True)
    assert url_in(get_cluster(pcs)) == emulator.endpoint_url
    emulator.configure(local_endpoints=False)
    assert is_as_on_aws(as_a_child_sees_it())


def test_an_emulator_that_redirects_nothing_names_itself(pcs_emulator):
    with Emulator() as other:
        start(other)
        assert url_in(get_cluster(other.client())) == other.endpoint_url


def test_under_a_mock_it_is_as_on_aws_unless_a_proxy_would_take_the_connection(monkeypatch):
    with mock_pcs() as emulator:
        start(emulator)
        pcs = boto3.client("pcs")
        assert is_as_on_aws(url_in(get_cluster(pcs)))
        monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
        assert url_in(get_cluster(pcs)) == emulator.endpoint_url


@pytest.mark.parametrize(("host", "expected"), [("pcs:4727", "http://pcs:4727"), ("pcs:99999", None), ("a b", None)])
def test_the_emulator_has_the_name_that_its_caller_used_if_that_is_one(host, expected):
    with Emulator() as emulator:
        start(emulator)
        headers = {"Host": host, "X-Amz-Target": "AWSParallelComputingService.GetCluster"}
        _, reply = send(emulator.endpoint_url, "POST", "/", {"clusterIdentifier": "demo"}, headers)
        assert url_in(json.loads(reply)["cluster"]) == (expected or emulator.endpoint_url)


def test_a_stacks_attributes_and_cloud_control_name_the_emulator_too():
    cluster = lone_cluster(SlurmConfiguration={"SlurmRest": {"Mode": "STANDARD"}})
    outputs = {"Endpoints": {"Value": {"Fn::ToJsonString": {"Fn::GetAtt": "C.Endpoints"}}}}
    with Emulator() as emulator:
        stack = prepare(emulator).deploy(body({"C": cluster}, Outputs=outputs, Transform="AWS::LanguageExtensions"))
        named = {"TypeName": "AWS::PCS::Cluster", "Identifier": stack.resources["C"].physical_id}
        model = json.loads(emulator.client("cloudcontrol").get_resource(**named)["ResourceDescription"]["Properties"])
        for endpoints in (json.loads(stack.outputs["Endpoints"]), model["Endpoints"]):
            assert "http://{PrivateIpAddress}:{Port}".format(**endpoints[-1]) == emulator.endpoint_url


def test_the_address_of_a_deleted_cluster_is_refused_in_this_process(monkeypatch, request):
    def connect(sock, address, original=socket.socket.connect):
        assert address[0] == "127.0.0.1", f"reached for {address}"
        return original(sock, address)

    monkeypatch.setattr(socket.socket, "connect", connect)
    emulator = request.getfixturevalue("emulator")  # After the guard, so that the redirection goes in front of it.
    start(emulator)
    address = get_cluster(emulator.client())["endpoints"][0]["privateIpAddress"]
    emulator.client().delete_cluster(clusterIdentifier="demo")
    emulator.settle()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((address, 6820))


def test_public_addresses_are_nobodys_and_no_two_nodes_share_one(emulator, pcs, ec2):
    ec2.modify_subnet_attribute(SubnetId=SUBNET, MapPublicIpOnLaunch={"Value": True})
    create_all(emulator, pcs, least=32, most=32)
    of_nodes = {instance["PublicIpAddress"] for instance in running_instances(ec2)}
    own = ec2.run_instances(ImageId=emulator.prerequisites().ami_id, MinCount=1, MaxCount=1, SubnetId=SUBNET)
    addresses = [*of_nodes, own["Instances"][0]["PublicIpAddress"], ec2.allocate_address()["PublicIp"]]
    assert (len(of_nodes), [text for text in addresses if ipaddress.ip_address(text) not in NOBODYS]) == (32, [])


def test_a_child_gets_the_emulator_from_the_outputs_of_a_stack_that_the_test_deployed(emulator):
    def url(event):
        return {"Url": "http://{PrivateIpAddress}:{Port}/slurm".format(**event["ResourceProperties"]["Endpoints"][-1])}

    endpoints = {"Fn::GetAtt": "C.Endpoints"}
    resources = {
        "C": lone_cluster(SlurmConfiguration={"SlurmRest": {"Mode": "STANDARD"}}),
        "Api": {"Type": "Custom::Url", "Properties": {"ServiceToken": "unused", "Endpoints": endpoints}},
    }
    outputs = {"Json": {"Value": {"Fn::ToJsonString": endpoints}}, "Url": {"Value": {"Fn::GetAtt": "Api.Url"}}}
    emulator.register_custom_resource("Api", url)
    own = emulator.deploy(body(resources, Outputs=outputs, Transform="AWS::LanguageExtensions")).outputs
    assert is_as_on_aws(own["Url"].removesuffix("/slurm"))
    as_json, in_url = subprocess.check_output([sys.executable, "-c", ASK_FOR_OUTPUTS], text=True).splitlines()
    assert "http://{PrivateIpAddress}:{Port}".format(**json.loads(as_json)[-1]) == emulator.endpoint_url
    assert in_url == f"{emulator.endpoint_url}/slurm"
