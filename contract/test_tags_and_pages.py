from pytest import mark

from contract.target import refused


@mark.documented
def test_tags_are_given_at_creation_then_added_edited_and_removed(make, pcs):
    """Tags can be given at creation, and then added, edited and removed."""
    tags = {"team": "hpc", "Team": ""}
    cluster = make.cluster(tags=tags)
    for resource in (cluster, make.group(cluster, tags=tags), make.queue(cluster, tags=tags)):
        pcs.tag_resource(resourceArn=resource["arn"], tags={"team": "ml", "new": "1"})
        pcs.untag_resource(resourceArn=resource["arn"], tagKeys=["new", "never set"])
        assert pcs.list_tags_for_resource(resourceArn=resource["arn"])["tags"] == {"team": "ml", "Team": ""}


@mark.observed
def test_a_resource_holds_50_tags_and_a_refusal_stores_none(pcs, cluster):
    """A resource holds 50 tags, and a refused call stores none of its tags."""
    fifty = {f"key{number}": "value" for number in range(50)}
    pcs.tag_resource(resourceArn=cluster["arn"], tags=fifty)
    error = refused(
        "ServiceQuotaExceededException", pcs.tag_resource, resourceArn=cluster["arn"], tags={"key0": "", "more": ""}
    )
    assert error["message"] == "The resultant tag set must not have more than 50 user tags."
    assert pcs.list_tags_for_resource(resourceArn=cluster["arn"])["tags"] == fifty


@mark.assumed
def test_the_tag_quota_also_holds_at_creation(make):
    refused("ServiceQuotaExceededException", make.start_cluster, tags={f"key{number}": "" for number in range(51)})


@mark.observed
def test_tag_operations_on_an_unknown_arn_give_not_found(pcs, cluster):
    """A tag operation on an unknown ARN gives `ResourceNotFoundException`."""
    for arn in (
        cluster["arn"] + "x",
        cluster["arn"].replace(cluster["id"], cluster["name"]),
        cluster["arn"] + "/queue/pcs_0",
    ):
        error = refused("ResourceNotFoundException", pcs.list_tags_for_resource, resourceArn=arn)
        assert error["message"] == "Resource cannot be found."


@mark.documented
def test_listings_come_in_pages_and_the_last_has_no_token(make, pcs):
    """Listings come in pages, and the last page has no token."""
    clusters = [make.cluster(), make.cluster()]
    inside = {"clusterIdentifier": clusters[0]["id"]}
    groups = [make.group(clusters[0]) for _ in range(3)]
    queues = [make.queue(clusters[0], group) for group in groups]
    for operation, key, made, where in (
        ("list_clusters", "clusters", clusters, {}),
        ("list_compute_node_groups", "computeNodeGroups", groups, inside),
        ("list_queues", "queues", queues, inside),
    ):
        pages = list(pcs.get_paginator(operation).paginate(**where, PaginationConfig={"PageSize": 1}))
        assert {len(page[key]) for page in pages} == {1}
        assert {page[key][0]["id"] for page in pages} >= {resource["id"] for resource in made}
        assert len(getattr(pcs, operation)(**where, maxResults=0)[key]) == len(pages)


@mark.assumed
def test_a_page_neither_skips_nor_repeats_when_other_items_come_and_go(make, pcs, cluster):
    queues = [make.queue(cluster) for _ in range(4)]
    first = pcs.list_queues(clusterIdentifier=cluster["id"], maxResults=2)
    make.delete(queues[0])
    make.delete(queues[1])
    queues.append(make.queue(cluster))
    rest = pcs.list_queues(clusterIdentifier=cluster["id"], nextToken=first["nextToken"])
    assert [queue["id"] for queue in first["queues"] + rest["queues"]] == [queue["id"] for queue in queues]


@mark.assumed
def test_a_forged_or_foreign_page_token_is_invalid(make, pcs, cluster):
    make.queue(cluster)
    make.queue(cluster)
    token = pcs.list_queues(clusterIdentifier=cluster["id"], maxResults=1)["nextToken"]
    for call, cluster_id, sent in (
        (pcs.list_queues, cluster["id"], "forged"),
        (pcs.list_queues, cluster["id"], "1" + token[1:]),
        (pcs.list_queues, make.cluster()["id"], token),
        (pcs.list_compute_node_groups, cluster["id"], token),
    ):
        error = refused("ValidationException", call, clusterIdentifier=cluster_id, nextToken=sent)
        assert error["message"].startswith("InvalidToken")


@mark.assumed
def test_a_tag_key_may_not_be_a_reserved_one(make, pcs, cluster):
    """PCS refuses a tag key that starts with `aws:`."""
    refused("ValidationException", make.start_cluster, tags={"aws:team": "cfd"})
    refused("ValidationException", make.start_queue, cluster, tags={"AWS:team": "cfd"})
    refused(
        "ValidationException", pcs.tag_resource, resourceArn=cluster["arn"], tags={"aws:cloudformation:stack-id": ""}
    )
    refused("ValidationException", pcs.untag_resource, resourceArn=cluster["arn"], tagKeys=["aws:team"])


@mark.documented
def test_ec2_refuses_a_reserved_tag_key(account):
    """EC2 refuses a tag key that starts with `aws:`."""
    tags = [{"Key": "aws:pcs:cluster-id", "Value": "pcs_0123456789"}]
    refused("InvalidParameterValue", account.ec2.create_tags, Resources=[account.vpc], Tags=tags)
    specifications = [{"ResourceType": "vpc", "Tags": tags}]
    refused("InvalidParameterValue", account.ec2.create_vpc, CidrBlock="10.4.0.0/16", TagSpecifications=specifications)
