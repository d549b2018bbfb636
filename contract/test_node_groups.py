import base64

import pytest
from pytest import mark

from contract.target import refused, scaling, settings, unique

ABSENT = {"CapacityReservationId": "cr-0123456789abcdef0"}
GPU = [{"instanceType": "g5.xlarge"}]
SCRIPT = {
    "name": "mount home",
    "scriptSource": {"scriptLocation": "s3://scripts/mount.sh", "s3VersionId": "v1", "checksum": "a" * 64},
    "arguments": ["/home"],
    "onError": "CONTINUE",
    "executionPolicy": "EVERY_BOOT",
}
OPTIONS = {
    "purchaseOption": "SPOT",
    "spotOptions": {"allocationStrategy": "lowest-price"},
    "slurmConfiguration": {
        "scaleDownIdleTimeInSeconds": 60,
        "slurmCustomSettings": settings(Weight="5", Gres="gpu:1"),
        "gresCustomSettings": [{"AutoDetect": "nvml"}],
    },
    "nodeLifecycleActions": {
        "stages": {"nodeBootstrapped": [SCRIPT], "nodeReady": [SCRIPT | {"name": "announce"}]},
        "scriptCachingPolicy": "REFRESH_ON_REBOOT",
    },
    "instanceHealthChecks": {
        "healthMonitoring": {"mode": "STANDARD", "repairAction": "ISOLATE"},
        "deepHealthChecks": {"onStart": {"profile": "QUICK", "repairAction": "REPLACE"}},
    },
}


def managed(account):
    return {"launchTemplateMode": "MANAGED", "amiId": account.image, "securityGroupIds": [account.group]}


@mark.observed
def test_a_group_becomes_active_and_after_deletion_is_not_found(make, cluster):
    """A group becomes `ACTIVE`, and is not found once deleted."""
    created = make.start_group(cluster)
    assert (created["status"], created["arn"]) == ("CREATING", f"{cluster['arn']}/computenodegroup/{created['id']}")
    assert make.settled(created)["status"] == "ACTIVE"
    make.delete(created)
    error = refused("ResourceNotFoundException", make.call, "delete", created)
    assert error["message"] == "AWS PCS couldn't find the compute node group you specified."


@mark.documented
def test_a_group_shows_its_defaults_and_copies_nothing_from_its_template(make, cluster):
    group = make.group(cluster)
    assert (group["purchaseOption"], group["launchTemplateMode"]) == ("ONDEMAND", "CUSTOM")
    assert not group.keys() & {"amiId", "securityGroupIds", "sshKeyName", "spotOptions", "slurmConfiguration"}


@mark.documented
def test_every_option_of_a_group_can_be_set_at_creation(make, cluster, account):
    given = OPTIONS | managed(account) | {"sshKeyName": account.key_pair(), "instanceConfigs": GPU}
    group = make.group(cluster, customLaunchTemplate=None, **given)
    assert given.items() <= group.items()
    assert "customLaunchTemplate" not in group


@mark.documented
def test_every_option_of_a_group_can_be_set_by_an_update_and_shows_when_that_ends(make, cluster, account):
    """An update can set every option of a group, which shows once the update ends."""
    group = make.group(cluster, instanceConfigs=GPU)
    given = OPTIONS | {
        "amiId": account.image,
        "securityGroupIds": [account.security_group(account.vpc)],
        "sshKeyName": account.key_pair(),
        "subnetIds": [account.subnet, account.new_subnet(account.vpc, "10.3.7.0/24")],
        "launchTemplateMode": "CUSTOM",
        "customLaunchTemplate": account.launch_template(ImageId=account.image),
        "iamInstanceProfileArn": account.instance_profile(unique(), path="/aws-pcs/"),
        "scalingConfiguration": scaling(0, 2),
    }
    make.call("update", group, **given)
    assert make.get(group)["scalingConfiguration"] == scaling(0, 0)
    refused("ConflictException", make.call, "update", group)
    assert given.items() <= make.settled(group).items()


@mark.documented
def test_empty_values_and_minus_1_remove_a_groups_own_settings(make, cluster, account):
    own = {"amiId": account.image, "securityGroupIds": [account.group], "sshKeyName": account.key_pair()}
    group = make.group(cluster, slurmConfiguration={"scaleDownIdleTimeInSeconds": 60}, **own)
    assert own.items() <= make.update(group, scalingConfiguration=scaling(0, 1)).items()
    removal = {"slurmConfiguration": {"scaleDownIdleTimeInSeconds": -1}}
    group = make.update(group, amiId="", securityGroupIds=[], sshKeyName="", **removal)
    assert not group.keys() & {*own, *removal}


@mark.documented
def test_health_checks_are_replaced_whole(make, cluster):
    group = make.group(cluster, instanceConfigs=GPU, instanceHealthChecks=OPTIONS["instanceHealthChecks"])
    checks = {"healthMonitoring": {"mode": "STANDARD"}}
    assert make.update(group, instanceHealthChecks=checks)["instanceHealthChecks"] == checks


@mark.documented
def test_switching_the_template_mode_needs_what_the_new_mode_needs(make, cluster, account):
    """A change of `launchTemplateMode` must bring the members that the new mode needs."""
    group = make.group(cluster)
    template = group["customLaunchTemplate"]
    refused("ValidationException", make.call, "update", group, launchTemplateMode="MANAGED")
    assert "customLaunchTemplate" not in make.update(group, **managed(account))
    for change in (
        {"amiId": ""},
        {"securityGroupIds": []},
        {"customLaunchTemplate": template},
        {"launchTemplateMode": "CUSTOM"},
    ):
        refused("ValidationException", make.call, "update", group, **change)
    group = make.update(group, launchTemplateMode="CUSTOM", customLaunchTemplate=template)
    assert group["customLaunchTemplate"] == template


def case(rule, level, text, **changes):
    return pytest.param(changes, text, id=rule, marks=getattr(mark, level))


def types(*names):
    return [{"instanceType": name} for name in names]


def stage(*scripts):
    return {"stages": {"nodeReady": list(scripts)}}


@mark.parametrize(
    ("changes", "text"),
    [
        case("min above max", "assumed", "minInstanceCount (2)", scalingConfiguration=scaling(2, 1)),
        case("no subnet", "assumed", "at least 1 subnet", subnetIds=[]),
        case("an unknown subnet", "assumed", "1 or more of the subnets", subnetIds=["subnet-00000000"]),
        case("a malformed subnet id", "assumed", "1 or more of the subnets", subnetIds=["nonsense"]),
        case("no instance type", "assumed", "instanceType", instanceConfigs=[{}]),
        case("an unknown instance type", "assumed", "z9.huge", instanceConfigs=types("z9.huge")),
        case("mixed architectures", "documented", "architecture", instanceConfigs=types("c6i.large", "c7g.large")),
        case("mixed vCPU counts", "documented", "vCPU", instanceConfigs=types("c6i.large", "c6i.xlarge")),
        case("mixed GPU counts", "documented", "GPU", instanceConfigs=types("c6i.xlarge", "g5.xlarge")),
        case("CUSTOM without a template", "documented", "customLaunchTemplate", customLaunchTemplate=None),
        case("MANAGED with a template", "documented", "MANAGED", launchTemplateMode="MANAGED"),
        case(
            "an empty template id",
            "observed",
            "Launch template id is required",
            customLaunchTemplate={"id": "", "version": "1"},
        ),
        case(
            "an unknown template", "assumed", "lt-00000000", customLaunchTemplate={"id": "lt-00000000", "version": "1"}
        ),
        case("an unknown image", "observed", "AWS PCS can't find an AMI you specified", amiId="ami-00000000"),
        case("an unknown key pair", "documented", "key pair you specified in sshKeyName: gone.", sshKeyName="gone"),
        case("an unknown security group", "assumed", "sg-00000000", securityGroupIds=["sg-00000000"]),
        case(
            "a Capacity Block that the template lacks", "documented", "capacity-block", purchaseOption="CAPACITY_BLOCK"
        ),
        case("empty health checks", "documented", "healthMonitoring, deepHealthChecks", instanceHealthChecks={}),
        case(
            "monitoring without a mode", "documented", "mode is required", instanceHealthChecks={"healthMonitoring": {}}
        ),
        case(
            "deep checks without onStart",
            "documented",
            "onStart is required",
            instanceHealthChecks={"deepHealthChecks": {}},
        ),
        case(
            "a repair action with NONE",
            "documented",
            "repairAction",
            instanceHealthChecks={"healthMonitoring": {"mode": "NONE", "repairAction": "AUTO"}},
        ),
        case(
            "deep checks without NVIDIA GPUs",
            "documented",
            "NVIDIA",
            instanceHealthChecks=OPTIONS["instanceHealthChecks"],
        ),
        case("two scripts of one name in a stage", "assumed", "unique", nodeLifecycleActions=stage(SCRIPT, SCRIPT)),
        case(
            "an S3 version of an HTTPS script",
            "documented",
            "s3VersionId",
            nodeLifecycleActions=stage(
                SCRIPT | {"scriptSource": {"scriptLocation": "https://example.com/a", "s3VersionId": "1"}}
            ),
        ),
    ],
)
def test_a_group_is_refused_for(make, cluster, pcs, changes, text):
    assert text in refused("ValidationException", make.start_group, cluster, **changes)["message"]
    assert pcs.list_compute_node_groups(clusterIdentifier=cluster["id"])["computeNodeGroups"] == []


@mark.documented
def test_image_and_security_groups_come_from_the_group_or_else_the_template(make, cluster, account):
    bare = {"customLaunchTemplate": account.launch_template(InstanceType="c6i.xlarge")}
    assert refused("ValidationException", make.start_group, cluster, **bare)["message"] == (
        "The launch template with provided ID and version has no image ID set, "
        "and the request doesn't specify an amiId."
    )
    assert refused("ValidationException", make.start_group, cluster, amiId=account.image, **bare)["message"] == (
        "You must specify at least 1 security group in securityGroupIds or in your launch template."
    )
    group = make.group(cluster, amiId=account.image, securityGroupIds=[account.group], **bare)
    refused("ValidationException", make.call, "update", group, amiId="")


@mark.documented
def test_security_groups_cannot_be_given_beside_a_templates_network_interfaces(make, cluster, account):
    interfaces = [{"DeviceIndex": 0, "Groups": [account.group]}]
    template = {"customLaunchTemplate": account.launch_template(ImageId=account.image, NetworkInterfaces=interfaces)}
    error = refused("ValidationException", make.start_group, cluster, securityGroupIds=[account.group], **template)
    assert error["message"].startswith("Cannot use securityGroupIds with a launch template that defines Network")
    assert make.group(cluster, **template)["status"] == "ACTIVE"


@mark.documented
def test_a_template_may_not_ask_for_elastic_accelerators(make, cluster, account):
    for field in ("ElasticGpuSpecifications", "ElasticInferenceAccelerators"):
        data = {"ImageId": account.image, "SecurityGroupIds": [account.group], field: [{"Type": "eia1.medium"}]}
        template = account.launch_template(**data)
        error = refused("ValidationException", make.start_group, cluster, customLaunchTemplate=template)
        assert field in error["message"]


@mark.assumed
def test_a_template_version_must_exist_or_be_latest(make, cluster, account):
    named = {"id": account.template, "version": "9"}
    refused("ValidationException", make.start_group, cluster, customLaunchTemplate=named)
    group = make.group(cluster, customLaunchTemplate=named | {"version": "$Latest"})
    assert group["customLaunchTemplate"]["version"] == "$Latest"


@mark.observed
def test_a_template_version_may_not_be_default(make, cluster, account):
    named = {"id": account.template, "version": "$Default"}
    refused("ValidationException", make.start_group, cluster, customLaunchTemplate=named)


def with_user_data(account, text):
    encoded = base64.b64encode(text.encode()).decode()
    return account.launch_template(ImageId=account.image, SecurityGroupIds=[account.group], UserData=encoded)


ARCHIVE = 'Content-Type: multipart/mixed; boundary="cut"\n\n--cut\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n'


@mark.observed
def test_user_data_must_be_a_mime_archive_which_need_not_be_closed(make, cluster, account):
    """User data must be a MIME archive, which needs no closing boundary."""
    group = make.group(cluster, customLaunchTemplate=with_user_data(account, ARCHIVE))
    plain = with_user_data(account, "#!/bin/sh\n")
    refused("ValidationException", make.call, "update", group, customLaunchTemplate=plain)
    refused("ValidationException", make.start_group, cluster, customLaunchTemplate=plain)


@mark.observed
def test_user_data_has_at_most_13384_bytes(make, cluster, account):
    too_long = with_user_data(account, ARCHIVE.ljust(13_385, "#"))
    refused("ValidationException", make.start_group, cluster, customLaunchTemplate=too_long)
    assert make.start_group(cluster, customLaunchTemplate=with_user_data(account, ARCHIVE.ljust(13_384, "#")))


@mark.documented
def test_each_network_interface_of_a_template_needs_groups(make, cluster, account):
    """Each network interface of a launch template needs security groups."""
    interfaces = [{"DeviceIndex": 0, "Groups": [account.group]}, {"DeviceIndex": 1}]
    template = account.launch_template(ImageId=account.image, NetworkInterfaces=interfaces)
    refused("ValidationException", make.start_group, cluster, customLaunchTemplate=template)


@mark.assumed
def test_an_instance_type_is_one_that_ec2_has(make, cluster):
    """An instance type must be one that EC2 has."""
    refused("ValidationException", make.start_group, cluster, instanceConfigs=[{"instanceType": "c6i.xlarg"}])
    assert make.start_group(cluster, instanceConfigs=[{"instanceType": "p6e-gb200.36xlarge"}])


@mark.assumed
@mark.parametrize(
    "data",
    [
        pytest.param({"Placement": {"GroupName": "absent"}}, id="its placement group"),
        pytest.param({"CapacityReservationSpecification": {"CapacityReservationTarget": ABSENT}}, id="its reservation"),
    ],
)
def test_what_a_template_names_must_exist(make, cluster, account, data):
    template = account.launch_template(ImageId=account.image, SecurityGroupIds=[account.group], **data)
    refused("ValidationException", make.start_group, cluster, customLaunchTemplate=template)


@mark.documented
def test_a_capacity_block_needs_the_reservation_and_its_instance_type(make, cluster, account):
    data = {"ImageId": account.image, "SecurityGroupIds": [account.group], "InstanceType": "g5.xlarge"}
    data["InstanceMarketOptions"] = {"MarketType": "capacity-block"}
    block = {"purchaseOption": "CAPACITY_BLOCK", "customLaunchTemplate": account.launch_template(**data)}
    assert "CapacityReservationId" in refused("ValidationException", make.start_group, cluster, **block)["message"]
    reservation = {"CapacityReservationTarget": {"CapacityReservationId": "cr-0123456789abcdef0"}}
    block["customLaunchTemplate"] = account.launch_template(CapacityReservationSpecification=reservation, **data)
    assert "g5.xlarge" in refused("ValidationException", make.start_group, cluster, **block)["message"]


@mark.documented
def test_a_groups_subnets_and_security_groups_share_the_clusters_vpc(make, cluster, account):
    _, subnet, group = account.network()
    for change in ({"subnetIds": [subnet]}, {"securityGroupIds": [group]}):
        assert account.vpc in refused("ValidationException", make.start_group, cluster, **change)["message"]


@mark.observed
def test_the_instance_profile_is_looked_up_before_the_cluster(make, account):
    absent = account.profile.rpartition("/")[0] + "/absent"
    error = refused("ValidationException", make.start_group, {"id": "pcs_0000000000"}, iamInstanceProfileArn=absent)
    assert error["message"].startswith("Instance Profile absent cannot be found. (Service: Iam, Status Code: 404")


@mark.observed
def test_the_profiles_role_is_named_awspcs_or_lies_under_aws_pcs(make, cluster, account):
    error = refused(
        "ValidationException", make.start_group, cluster, iamInstanceProfileArn=account.instance_profile(unique())
    )
    assert error["message"].startswith("AWS PCS can't access a role associated with the instance profile")


@mark.documented
def test_groups_and_queues_need_an_active_cluster_and_a_name_of_their_own(make):
    cluster = make.start_cluster()
    refused("ConflictException", make.start_group, cluster)
    refused("ConflictException", make.start_queue, cluster)
    group = make.group(make.settled(cluster))
    refused("ConflictException", make.start_group, cluster, computeNodeGroupName=group["name"])
    refused("ConflictException", make.start_queue, cluster, group, queueName=make.queue(cluster, group)["name"])


@mark.documented
def test_a_cluster_holds_ten_groups_and_ten_queues(make, cluster):
    group = make.settled([make.start_group(cluster) for _ in range(10)][-1])
    refused("ServiceQuotaExceededException", make.start_group, cluster)
    for _ in range(10):
        make.start_queue(cluster, group)
    refused("ServiceQuotaExceededException", make.start_queue, cluster, group)


@mark.assumed
@mark.parametrize(("size", "limit"), [("SMALL", 32), ("MEDIUM", 512), ("LARGE", 2048)])
def test_the_maxima_of_all_groups_total_at_most_the_clusters_size(make, size, limit):
    """The groups' `maxInstanceCount` may add up to the limit of the cluster's size."""
    cluster = make.cluster(size=size)
    make.group(cluster, scalingConfiguration=scaling(0, limit - 1))
    refused("ServiceQuotaExceededException", make.start_group, cluster, scalingConfiguration=scaling(0, 2))
    last = make.group(cluster, scalingConfiguration=scaling(0, 1))
    refused("ServiceQuotaExceededException", make.call, "update", last, scalingConfiguration=scaling(0, 2))
