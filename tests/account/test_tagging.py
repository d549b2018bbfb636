"""The Tagging API, with PCS's resources beside moto's."""

import pytest

from pcs_emulator import Emulator
from tests.support import create_cluster, get_cluster, refused

QUEUE = "arn:aws:sqs:us-east-1:123456789012:inbox"


@pytest.fixture
def tagging(emulator):
    return emulator.client("resourcegroupstaggingapi")


@pytest.fixture
def cluster(emulator, pcs):
    """Its ARN. The account also has its secret, its network interface and a queue."""
    emulator.client("sqs").create_queue(QueueName="inbox", tags={"team": "cfd", "stage": "test"})
    create_cluster(pcs, tags={"team": "cfd", "stage": "live"})
    emulator.settle()
    return get_cluster(pcs)["arn"]


def pages_of(tagging, **query):
    pages = tagging.get_paginator("get_resources").paginate(**query)
    return [[mapping["ResourceARN"] for mapping in page["ResourceTagMappingList"]] for page in pages]


def test_filters_apply_to_both(tagging, cluster):
    assert pages_of(tagging, TagFilters=[{"Key": "team"}]) == [[cluster, QUEUE]]
    assert pages_of(tagging, TagFilters=[{"Key": "team"}, {"Key": "stage", "Values": ["live", "old"]}]) == [[cluster]]
    assert pages_of(tagging, ResourceTypeFilters=["pcs:cluster", "sqs"]) == [[cluster, QUEUE]]
    assert pages_of(tagging, ResourceTypeFilters=["pcs:queue"]) == [[]]
    assert pages_of(tagging, ResourceARNList=[QUEUE]) == [[QUEUE]]


def test_pages_cover_each_resource_once(tagging, cluster):
    (everything,) = pages_of(tagging)
    assert sorted(arn.split(":")[2] for arn in everything) == ["ec2", "pcs", "secretsmanager", "sqs"]
    assert pages_of(tagging, ResourcesPerPage=3) == [everything[:3], everything[3:]]
    refused("PaginationTokenExpiredException", tagging.get_resources, PaginationToken="made-up")


def test_a_page_holds_no_more_tags_than_were_asked_for(emulator, tagging):
    for name in "abc":
        emulator.client("sqs").create_queue(QueueName=name, tags={f"{name}{number}": "" for number in range(45)})
    assert [len(page) for page in pages_of(tagging, TagsPerPage=100)] == [2, 1]
    assert len(set(tagging.get_paginator("get_tag_keys").paginate().search("TagKeys"))) == 135


def test_each_key_and_value_is_listed_once(tagging, cluster):
    keys = tagging.get_tag_keys()["TagKeys"]
    assert sorted(keys) == ["AWSPCSManaged", "aws:pcs:cluster-id", "aws:secretsmanager:owningService", "stage", "team"]
    assert tagging.get_tag_values(Key="team")["TagValues"] == ["cfd"]
    assert tagging.get_tag_values(Key="stage")["TagValues"] == ["live", "test"]


def test_one_call_changes_both_and_reports_what_failed(emulator, pcs, tagging, cluster):
    sns = emulator.client("sns")
    topic = sns.create_topic(Name="alerts", Tags=[{"Key": "team", "Value": "cfd"}])["TopicArn"]
    missing = f"{cluster.rpartition('/')[0]}/pcs_0000000000"
    failed = tagging.tag_resources(ResourceARNList=[cluster, missing, topic], Tags={"owner": "ann"})
    assert {arn: why["ErrorCode"] for arn, why in failed["FailedResourcesMap"].items()} == {
        missing: "ResourceNotFoundException"
    }
    for arn in (cluster, topic):
        assert tagging.untag_resources(ResourceARNList=[arn], TagKeys=["team", "stage"])["FailedResourcesMap"] == {}
    assert pcs.list_tags_for_resource(resourceArn=cluster)["tags"] == {"owner": "ann"}
    assert sns.list_tags_for_resource(ResourceArn=topic)["Tags"] == [{"Key": "owner", "Value": "ann"}]


def test_another_emulator_lists_none_of_them():
    with Emulator() as one, Emulator() as other:
        one.client("sqs").create_queue(QueueName="inbox", tags={"team": "cfd"})
        assert pages_of(other.client("resourcegroupstaggingapi")) == [[]]
        assert pages_of(one.client("resourcegroupstaggingapi")) == [[QUEUE]]
