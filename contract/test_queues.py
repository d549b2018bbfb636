from pytest import mark

from contract.target import refused, settings


def members(*groups):
    return [{"computeNodeGroupId": group["id"]} for group in groups]


@mark.documented
def test_a_new_queue_shows_exactly_the_required_members(make, cluster):
    group = make.group(cluster)
    queue = make.start_queue(cluster, group)
    assert queue == {
        "name": queue["name"],
        "id": queue["id"],
        "arn": f"{cluster['arn']}/queue/{queue['id']}",
        "clusterId": cluster["id"],
        "createdAt": queue["createdAt"],
        "modifiedAt": queue["createdAt"],
        "status": "CREATING",
        "computeNodeGroupConfigurations": members(group),
    }


@mark.documented
def test_an_update_replaces_a_queues_lists_and_keeps_what_it_omits(make, cluster):
    first = make.group(cluster)
    second = make.group(cluster)
    queue = make.queue(cluster, first, slurmConfiguration={"slurmCustomSettings": settings(Default="YES")})
    queue = make.update(queue, computeNodeGroupConfigurations=members(second))
    assert queue["slurmConfiguration"] == {"slurmCustomSettings": settings(Default="YES")}
    queue = make.update(queue, slurmConfiguration={"slurmCustomSettings": settings(MaxTime="1-00:00:00")})
    assert queue["slurmConfiguration"] == {"slurmCustomSettings": settings(MaxTime="1-00:00:00")}
    assert queue["computeNodeGroupConfigurations"] == members(second)


@mark.assumed
def test_a_queue_may_have_no_groups(make, cluster):
    assert make.queue(cluster, computeNodeGroupConfigurations=None)["computeNodeGroupConfigurations"] == []


@mark.documented
def test_a_queue_names_active_groups_by_id(make, cluster):
    group = make.start_group(cluster)
    refused("ConflictException", make.start_queue, cluster, group)
    make.settled(group)
    assert group["id"] in refused("ValidationException", make.start_queue, cluster, {"id": group["name"]})["message"]


@mark.assumed
def test_a_queue_with_an_unknown_group_gives_not_found(make, cluster):
    """A queue with an unknown group gives `ResourceNotFoundException`."""
    error = refused("ResourceNotFoundException", make.start_queue, cluster, {"id": "pcs_0000000000"})
    assert error["resourceId"] == "pcs_0000000000"


@mark.observed
def test_a_group_cannot_be_deleted_while_a_queue_uses_it(make, cluster):
    group = make.group(cluster)
    queue = make.queue(cluster, group)
    assert refused("ConflictException", make.call, "delete", group)["message"] == (
        "AWS PCS can't delete the compute node group you specified because the cluster has associated queues."
    )
    make.delete(queue)
    error = refused("ResourceNotFoundException", make.call, "delete", queue)
    assert error["message"] == "AWS PCS couldn't find the queue you specified."


@mark.documented
def test_detaching_a_group_is_enough_to_delete_it(make, cluster):
    """A group can be deleted once its queue has been updated to leave it out."""
    old = make.group(cluster)
    new = make.group(cluster)
    queue = make.queue(cluster, old)
    make.call("update", queue, computeNodeGroupConfigurations=members(new))
    refused("ConflictException", make.call, "delete", old)
    make.settled(queue)
    make.delete(old)
