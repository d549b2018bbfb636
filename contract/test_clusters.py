import hashlib
import re

import pytest
from pytest import mark

from contract.target import refused, settings, unique

SCRIPT = b"def job_submit(job):\n    pass\n"


def endpoints(cluster):
    return {endpoint["type"]: endpoint["port"] for endpoint in cluster["endpoints"]}


def plugin(source):
    return {"jobSubmitPlugins": [{"name": "policy", "type": "STARLARK", "scriptSource": source}]}


def full_slurm_configuration(account):
    return {
        "scaleDownIdleTimeInSeconds": 90,
        "slurmCustomSettings": settings(SelectTypeParameters="CR_CPU_Memory", AccountingStorageEnforce="qos,limits"),
        "slurmdbdCustomSettings": settings(TrackWCKey="yes"),
        "cgroupCustomSettings": settings(ConstrainRAMSpace="yes"),
        "accounting": {"mode": "STANDARD", "defaultPurgeTimeInDays": 30},
        "slurmRest": {"mode": "STANDARD"},
        **plugin(account.script(SCRIPT) | {"checksum": hashlib.sha256(SCRIPT).hexdigest()}),
    }


@mark.observed
def test_a_cluster_is_listed_while_creating_then_active_and_after_deletion_not_found(make, pcs):
    """A cluster is listed while it is `CREATING`, becomes `ACTIVE`, and is not found once deleted."""
    created = make.start_cluster()
    assert created["status"] == "CREATING"
    assert re.fullmatch(r"pcs_[a-z0-9]{10}", created["id"])
    assert re.fullmatch(rf"arn:aws:pcs:us-east-1:\d{{12}}:cluster/{created['id']}", created["arn"])
    assert created["id"] in [cluster["id"] for cluster in pcs.list_clusters()["clusters"]]
    active = make.settled(created)
    assert (active["status"], endpoints(active)) == ("ACTIVE", {"SLURMCTLD": "6817"})
    assert pcs.get_cluster(clusterIdentifier=created["name"])["cluster"] == active
    make.delete(active)
    refused("ResourceNotFoundException", make.call, "delete", active)
    assert created["id"] not in [cluster["id"] for cluster in pcs.list_clusters()["clusters"]]


@mark.assumed
def test_defaults_are_echoed_and_endpoints_and_the_key_appear_on_active(make):
    """A new cluster shows its defaults, and gets its endpoints and key once it is `ACTIVE`."""
    created = make.start_cluster()
    assert created["slurmConfiguration"] == {"scaleDownIdleTimeInSeconds": 600}
    assert created["networking"]["networkType"] == "IPV4"
    assert "endpoints" not in created
    active = make.settled(created)
    assert active["slurmConfiguration"].keys() == {"scaleDownIdleTimeInSeconds", "authKey"}
    assert active["modifiedAt"] == active["createdAt"] == created["createdAt"]


@mark.documented
def test_every_slurm_option_can_be_set_at_creation(make, account):
    given = full_slurm_configuration(account)
    cluster = make.cluster(slurmConfiguration=given)
    assert given.items() <= cluster["slurmConfiguration"].items()
    assert endpoints(cluster).items() >= {("SLURMCTLD", "6817"), ("SLURMRESTD", "6820")}
    assert cluster["slurmConfiguration"]["jwtAuth"]["jwtKey"] == cluster["slurmConfiguration"]["authKey"]


@mark.assumed
def test_accounting_adds_a_slurmdbd_endpoint(make):
    cluster = make.cluster(slurmConfiguration={"accounting": {"mode": "STANDARD"}})
    assert endpoints(cluster) == {"SLURMCTLD": "6817", "SLURMDBD": "6819"}


@mark.documented
def test_an_update_shows_its_changes_at_once_and_may_also_change_the_version(make, account):
    cluster = make.cluster("24.11")
    given = full_slurm_configuration(account)
    updating = make.call("update", cluster, slurmConfiguration=given, scheduler={"version": "25.11"})["cluster"]
    active = make.settled(cluster)
    assert (updating["status"], active["status"]) == ("UPDATING", "ACTIVE")
    for shown in (updating, active):
        assert given.items() <= shown["slurmConfiguration"].items()
        assert shown["scheduler"]["version"] == "25.11"
    assert "SLURMRESTD" in endpoints(active)


@mark.assumed
def test_an_update_keeps_omitted_members_replaces_lists_and_clears_empty_ones(make, account):
    """An update keeps omitted members, replaces lists, and clears a list that it gives empty."""
    given = full_slurm_configuration(account)
    change = {
        "slurmCustomSettings": settings(KillWait="60"),
        "cgroupCustomSettings": [],
        "jobSubmitPlugins": [],
        "accounting": {"defaultPurgeTimeInDays": 7},
        "slurmRest": {"mode": "NONE"},
    }
    cluster = make.update(make.cluster(slurmConfiguration=given), slurmConfiguration=change)
    del cluster["slurmConfiguration"]["authKey"]
    assert cluster["slurmConfiguration"] == {
        "scaleDownIdleTimeInSeconds": 90,
        "slurmCustomSettings": settings(KillWait="60"),
        "slurmdbdCustomSettings": given["slurmdbdCustomSettings"],
        "accounting": {"mode": "STANDARD", "defaultPurgeTimeInDays": 7},
        "slurmRest": {"mode": "NONE"},
    }
    assert endpoints(cluster).keys() == {"SLURMCTLD", "SLURMDBD"}


@mark.documented
def test_an_ipv6_cluster_has_an_ipv6_endpoint_and_an_empty_private_address(make, account):
    _, subnet, group = account.network(ipv6=True)
    cluster = make.cluster(networking={"subnetIds": [subnet], "securityGroupIds": [group], "networkType": "IPV6"})
    assert cluster["endpoints"][0]["privateIpAddress"] == ""
    assert ":" in cluster["endpoints"][0]["ipv6Address"]


@mark.documented
def test_an_ipv6_cluster_needs_an_ipv6_subnet(make, account):
    networking = {"subnetIds": [account.subnet], "securityGroupIds": [account.group], "networkType": "IPV6"}
    assert account.subnet in refused("ValidationException", make.start_cluster, networking=networking)["message"]


@mark.observed
def test_an_unknown_cluster_id_is_not_found(pcs):
    """An unknown cluster id gives `ResourceNotFoundException`."""
    error = refused("ResourceNotFoundException", pcs.get_cluster, clusterIdentifier="pcs_0000000000")
    assert error["message"] == "AWS PCS couldn't find the cluster you specified."
    assert (error["resourceId"], error["resourceType"]) == ("pcs_0000000000", "Cluster ID")


@mark.observed
@mark.parametrize(
    ("operation", "member"),
    [
        pytest.param("get_compute_node_group", "computeNodeGroupIdentifier", id="GetComputeNodeGroup"),
        pytest.param("delete_compute_node_group", "computeNodeGroupIdentifier", id="DeleteComputeNodeGroup"),
        pytest.param("create_queue", "queueName", id="CreateQueue"),
        pytest.param("get_queue", "queueIdentifier", id="GetQueue"),
        pytest.param("delete_queue", "queueIdentifier", id="DeleteQueue"),
    ],
)
def test_an_unknown_cluster_name_is_denied(pcs, operation, member):
    """An unknown cluster name gives `AccessDeniedException`."""
    error = refused("AccessDeniedException", getattr(pcs, operation), clusterIdentifier="absent", **{member: "any"})
    assert f"pcs:{pcs.meta.method_to_api_mapping[operation]} on resource: absent as either" in error["message"]


@mark.assumed
def test_an_unknown_cluster_name_is_not_found_on_other_operations(pcs):
    """On other operations, an unknown cluster name gives `ResourceNotFoundException`."""
    for call in (pcs.get_cluster, pcs.update_cluster, pcs.delete_cluster, pcs.list_queues):
        refused("ResourceNotFoundException", call, clusterIdentifier="absent")


@mark.observed
def test_a_name_may_not_start_like_an_id(make):
    error = refused("ValidationException", make.start_cluster, clusterName="pcs_reserved")
    assert error["message"] == (
        "1 validation error(s) detected: Value at 'clusterName' failed to satisfy constraint: "
        "Member must satisfy regular expression pattern: (?!pcs_)^[A-Za-z][A-Za-z0-9-]+"
    )


@mark.assumed
def test_every_broken_constraint_is_listed_with_its_field(make):
    error = refused("ValidationException", make.start_cluster, clusterName="ab", size="HUGE", scheduler=None)
    assert error["message"].startswith("3 validation error(s) detected: ")
    assert error["reason"] == "fieldValidationFailed"
    assert {field["name"]: field["message"] for field in error["fieldList"]} == {
        "clusterName": "Member must have length greater than or equal to 3",
        "scheduler": "Member must not be null",
        "size": "Member must satisfy enum value set: [SMALL, MEDIUM, LARGE]",
    }


@mark.observed
def test_a_made_up_version_is_reported_ahead_of_missing_security_groups(make, account):
    networking = {"subnetIds": [account.subnet]}
    error = refused("ValidationException", make.start_cluster, "99.99", networking=networking)
    assert error["message"] == "Scheduler version not found: type=SLURM, version=99.99"
    error = refused("ValidationException", make.start_cluster, networking=networking)
    assert "1 or more required parameters are missing" in error["message"]


@mark.observed
def test_a_cluster_has_exactly_one_subnet_which_must_exist(make, account):
    """A cluster has exactly one subnet, which must exist."""
    networking = {"subnetIds": [account.subnet, "subnet-00000000"], "securityGroupIds": [account.group]}
    error = refused("ValidationException", make.start_cluster, networking=networking)
    assert error["message"] == "You can only specify 1 subnet when you create a cluster."
    networking["subnetIds"] = ["subnet-00000000"]
    error = refused("ValidationException", make.start_cluster, networking=networking)
    assert error["message"] == "AWS PCS couldn't find 1 or more of the subnets you provided."


@mark.documented
def test_security_groups_must_exist_in_the_vpc_of_the_subnet(make, account):
    _, _, foreign_group = account.network()
    for group in ("sg-00000000", foreign_group):
        networking = {"subnetIds": [account.subnet], "securityGroupIds": [group]}
        assert group in refused("ValidationException", make.start_cluster, networking=networking)["message"]


@mark.observed
def test_cluster_names_are_unique(make, cluster):
    error = refused("ConflictException", make.start_cluster, clusterName=cluster["name"])
    assert error["message"] == "A cluster with the name you specified already exists."


@mark.documented
def test_only_one_cluster_can_be_creating(make):
    make.start_cluster()
    assert refused("ServiceQuotaExceededException", make.start_cluster)["serviceCode"] == "pcs"


@mark.documented
def test_a_region_holds_five_clusters(make, pcs):
    for _ in range(5 - len(pcs.list_clusters()["clusters"])):
        make.cluster()
    assert refused("ServiceQuotaExceededException", make.start_cluster)["quotaCode"] == "L-0ADE95E3"


@mark.documented
def test_purge_time_cannot_be_0(make):
    slurm = {"accounting": {"mode": "STANDARD", "defaultPurgeTimeInDays": 0}}
    assert "PurgeTime" in refused("ValidationException", make.start_cluster, slurmConfiguration=slurm)["message"]


@mark.observed
def test_an_update_to_a_made_up_version_changes_nothing(make, cluster):
    error = refused("ValidationException", make.call, "update", cluster, scheduler={"version": "99.99"})
    assert error["message"] == "AWS PCS doesn't support the scheduler version you provided."
    assert make.get(cluster) == cluster


@mark.documented
def test_a_version_moves_only_forward_by_up_to_three_releases(make):
    """A cluster's Slurm version moves only forward, by up to three releases."""
    cluster = make.cluster("24.11")
    for version in ("24.05", "24.11"):
        refused("ValidationException", make.call, "update", cluster, scheduler={"version": version})
    assert make.update(cluster, scheduler={"version": "26.05"})["scheduler"]["version"] == "26.05"


@mark.documented
@mark.parametrize("version", ["23.11", "24.05"])
def test_a_version_that_guide_and_model_have_dropped_cannot_be_created(make, version):
    """A Slurm version that PCS's guide and API model have both dropped is refused."""
    refused("ValidationException", make.start_cluster, version)


@mark.observed
def test_an_unknown_subnet_is_reported_ahead_of_a_dropped_version(make, account):
    networking = {"subnetIds": ["subnet-0123456789abcdef0"], "securityGroupIds": [account.group]}
    assert "subnets" in refused("ValidationException", make.start_cluster, "23.11", networking=networking)["message"]


@mark.observed
def test_a_cluster_needs_an_outbound_rule(make, account):
    """One of a cluster's security groups needs an outbound rule."""
    shut = account.security_group(account.vpc)
    everywhere = {"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
    account.ec2.revoke_security_group_egress(GroupId=shut, IpPermissions=[everywhere])
    networking = {"subnetIds": [account.subnet], "securityGroupIds": [shut]}
    error = refused("ValidationException", make.start_cluster, networking=networking)
    assert error["message"] == "At least one security group must have outbound rules to allow outgoing traffic"


@mark.assumed
def test_a_region_without_pcs_refuses_every_call(client):
    refused("ValidationException", client("pcs", region_name="me-south-1").list_clusters)


@mark.documented
def test_an_upgrade_to_26_05_is_refused_while_enable_job_state_cache_is_set(make):
    slurm = {"slurmCustomSettings": settings(SchedulerParameters="enable_job_state_cache")}
    cluster = make.cluster("25.11", slurmConfiguration=slurm)
    refused("ValidationException", make.call, "update", cluster, scheduler={"version": "26.05"})


@mark.documented
def test_an_update_needs_the_cluster_and_all_its_children_at_rest(make):
    """A cluster cannot be updated while it, a group or a queue is in transition."""
    cluster = make.start_cluster()
    refused("ConflictException", make.call, "update", cluster)
    group = make.start_group(make.settled(cluster))
    assert refused("ConflictException", make.call, "update", cluster)["resourceId"] == group["id"]


@mark.assumed
def test_a_resource_in_transition_cannot_be_deleted(make):
    refused("ConflictException", make.call, "delete", make.start_cluster())


@mark.observed
def test_a_cluster_cannot_be_deleted_while_it_has_children_even_deleting_ones(make, cluster):
    """A cluster cannot be deleted while it has groups or queues, even ones that are `DELETING`."""
    make.call("delete", make.group(cluster))
    assert refused("ConflictException", make.call, "delete", cluster)["message"] == (
        "AWS PCS can't delete the cluster you specified because it has associated queues or compute node groups."
    )


@mark.documented
def test_an_unreadable_job_submit_script_fails_the_call(make, account):
    location = account.script(SCRIPT)["scriptLocation"] + ".missing"
    error = refused("ValidationException", make.start_cluster, slurmConfiguration=plugin({"scriptLocation": location}))
    assert location in error["message"]


@mark.documented
def test_a_job_submit_script_with_a_wrong_checksum_or_over_1_mb_fails_later(make, account):
    """A job submit script with a wrong checksum, or over 1 MB, fails the transition."""
    wrong = plugin(account.script(SCRIPT) | {"checksum": "0" * 64})
    assert make.cluster(slurmConfiguration=wrong)["status"] == "CREATE_FAILED"
    failed = make.update(make.cluster(), slurmConfiguration=plugin(account.script(b"#" * 1_100_000)))
    assert failed["status"] == "UPDATE_FAILED"
    assert failed["errorInfo"]
    assert "jobSubmitPlugins" not in failed["slurmConfiguration"]


@mark.documented
def test_a_repeated_client_token_gives_the_first_reply_and_has_no_second_effect(make, pcs):
    request = {"clusterName": unique(), "clientToken": unique()}
    first = make.start_cluster(**request)
    make.settled(first)
    assert make.start_cluster(**request) == first
    assert [cluster["name"] for cluster in pcs.list_clusters()["clusters"]].count(first["name"]) == 1


@mark.assumed
def test_a_client_token_conflicts_with_other_parameters_and_outlives_its_resource(make):
    """A client token is refused with other parameters, and outlives its resource."""
    token = unique()
    cluster = make.cluster(clientToken=token)
    refused("ConflictException", make.start_cluster, clientToken=token)
    make.call("delete", cluster, clientToken=token)
    assert make.settled(cluster) is None
    assert make.call("delete", cluster, clientToken=token)["ResponseMetadata"]["HTTPStatusCode"] == 200
