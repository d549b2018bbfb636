import json

import pytest

from tests.support import cluster_request, create_cluster, create_group, prepare, refused, send_pcs


def in_account(emulator, service, key, region="us-east-1"):
    return emulator.client(service, region, aws_access_key_id=key)


def test_accounts_and_regions_are_isolated(emulator, pcs):
    cluster = create_cluster(pcs)
    prepare(emulator, account="111122223333")
    prepare(emulator, "eu-west-1")
    for other in (in_account(emulator, "pcs", "111122223333"), emulator.client("pcs", "eu-west-1")):
        assert other.list_clusters()["clusters"] == []
        refused("ResourceNotFoundException", other.get_cluster, clusterIdentifier=cluster["id"])
        refused("ResourceNotFoundException", other.list_tags_for_resource, resourceArn=cluster["arn"])
        assert create_cluster(other)["id"] != cluster["id"]


@pytest.mark.parametrize(
    ("region", "partition"), [("eu-west-1", "aws"), ("us-gov-west-1", "aws-us-gov"), ("cn-north-1", "aws-cn")]
)
def test_arns_carry_the_partition_region_and_account(emulator, region, partition):
    prepare(emulator, region, "111122223333").configure(strict=partition != "aws-cn")  # China has no PCS.
    cluster = create_cluster(in_account(emulator, "pcs", "111122223333", region))
    assert cluster["arn"].startswith(f"arn:{partition}:pcs:{region}:111122223333:cluster/")


def test_a_page_token_is_bound_to_its_account_and_region(emulator, pcs):
    emulator.configure(quotas={"creating_clusters": 2})
    create_cluster(pcs, "one"), create_cluster(pcs, "two")
    token = pcs.list_clusters(maxResults=1)["nextToken"]
    for other in (in_account(emulator, "pcs", "111122223333"), emulator.client("pcs", "eu-west-1")):
        assert refused("ValidationException", other.list_clusters, nextToken=token)["message"].startswith(
            "InvalidToken"
        )


def test_sts_pcs_and_moto_agree_on_the_account_of_an_assumed_role(emulator):
    role = "arn:aws:iam::444455556666:role/deployer"
    keys = emulator.client("sts").assume_role(RoleArn=role, RoleSessionName="test")["Credentials"]
    for key in (keys["AccessKeyId"], "444455556666"):
        assert in_account(emulator, "sts", key).get_caller_identity()["Account"] == "444455556666"
        assert in_account(emulator, "ec2", key).create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["OwnerId"] == "444455556666"
    prepare(emulator, account="444455556666")
    pcs = in_account(emulator, "pcs", keys["AccessKeyId"])
    assert ":444455556666:" in create_cluster(pcs)["arn"]
    denial = refused("AccessDeniedException", pcs.get_queue, clusterIdentifier="absent", queueIdentifier="any")
    assert denial["message"].startswith("User: arn:aws:sts::444455556666:assumed-role/deployer/test is not")


def test_each_quota_can_be_changed(emulator, pcs):
    emulator.configure(quotas={"clusters": 1, "node_groups": 0, "queues": 0, "tags": 1})
    cluster = create_cluster(pcs, tags={"one": ""})
    emulator.settle()
    refused("ServiceQuotaExceededException", create_cluster, pcs, "second")
    refused("ServiceQuotaExceededException", create_group, pcs)
    refused("ServiceQuotaExceededException", pcs.create_queue, clusterIdentifier="demo", queueName="jobs")
    refused("ServiceQuotaExceededException", pcs.tag_resource, resourceArn=cluster["arn"], tags={"two": ""})


def test_errors_have_the_recorded_wire_form(emulator):
    url = emulator.endpoint_url
    status, denied = send_pcs(url, "GetQueue", {"clusterIdentifier": "absent", "queueIdentifier": "any"})
    assert (status, denied["__type"]) == (400, "com.amazon.coral.service#AccessDeniedException")
    assert denied.keys() == {"__type", "Message"}
    _, invalid = send_pcs(url, "CreateCluster", cluster_request(version="1"))
    assert invalid["__type"] == "com.amazon.aws.pcs.service.exceptions#ValidationException"
    assert send_pcs(url, "StartCluster", {})[1]["reason"] == "unknownOperation"
    assert send_pcs(url, "ListClusters", b"{")[1]["reason"] == "cannotParse"


def test_null_means_absent_and_unknown_members_are_ignored(emulator):
    request = cluster_request(tags=None, colour="red", slurm_configuration={"scaleDownIdleTimeInSeconds": 1})
    status, reply = send_pcs(emulator.endpoint_url, "CreateCluster", request)
    assert (status, reply["cluster"]["slurmConfiguration"]) == (200, {"scaleDownIdleTimeInSeconds": 600})
    assert reply["cluster"]["createdAt"].endswith(".000000000Z")
    assert "colour" not in json.dumps(reply)
