"""A node's life, as EC2 shows it. One that does not join is ended and replaced."""

from pytest import fixture, mark

from contract.target import scaling, unique

PAST_THE_AGENTS_PATIENCE = 15 * 60
PAST_SLURMS_PATIENCE = 40 * 60
STOCK = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"


@fixture
def running(account):
    return lambda group: [instance["InstanceId"] for instance in account.instances(group)]


@fixture
def stays(make, pace, cluster, running):
    """Whether the instance of a static group with these members is still there after that long."""

    def stays(seconds, **members):
        group = make.group(cluster, scalingConfiguration=scaling(1, 1), **members)
        pace.until(lambda: running(group))
        (first,) = running(group)
        pace.wait(seconds)
        assert make.get(group)["status"] == "ACTIVE"
        return first in running(group)

    return stays


@mark.documented
def test_a_node_with_the_role_the_rules_and_the_image_stays(stays):
    """A node stays up if its role, security groups and image let it join."""
    assert stays(PAST_SLURMS_PATIENCE)


@mark.documented
def test_a_node_whose_role_may_not_register_ends_after_ten_minutes(stays, account):
    profile = account.instance_profile(unique("AWSPCS"), may_register=False)
    assert not stays(PAST_THE_AGENTS_PATIENCE, iamInstanceProfileArn=profile)


@mark.documented
def test_a_node_that_the_controller_does_not_let_in_ends_after_half_an_hour(stays, account):
    """A node that the controller's security groups shut out ends after half an hour."""
    strangers = [account.security_group(account.vpc)]
    assert stays(PAST_THE_AGENTS_PATIENCE, securityGroupIds=strangers)
    assert not stays(PAST_SLURMS_PATIENCE, securityGroupIds=strangers)


@mark.documented
def test_a_node_of_a_stock_image_without_user_data_ends_after_half_an_hour(stays, client):
    assert not stays(PAST_SLURMS_PATIENCE, amiId=client("ssm").get_parameter(Name=STOCK)["Parameter"]["Value"])


@mark.documented
def test_nothing_is_launched_once_a_groups_key_pair_is_deleted(make, account, cluster, running):
    key = account.key_pair()
    group = make.group(cluster, sshKeyName=key)
    account.ec2.delete_key_pair(KeyName=key)
    assert make.update(group, scalingConfiguration=scaling(1, 1))["status"] == "ACTIVE"
    assert running(group) == []


@mark.assumed
def test_an_image_of_another_architecture_launches_nothing(make, cluster, running):
    group = make.group(cluster, scalingConfiguration=scaling(1, 1), instanceConfigs=[{"instanceType": "c7g.large"}])
    assert (group["status"], running(group)) == ("ACTIVE", [])


@mark.documented
def test_a_lower_maximum_ends_instances_at_once(make, pace, cluster, running):
    group = make.group(cluster, scalingConfiguration=scaling(2, 2))
    pace.until(lambda: len(running(group)) == 2)
    make.update(group, scalingConfiguration=scaling(1, 1))
    assert len(running(group)) == 1


@mark.documented
def test_the_instances_of_a_group_end_with_its_last_queue(make, pace, cluster, running):
    group = make.group(cluster, scalingConfiguration=scaling(1, 1))
    queue = make.queue(cluster, group)
    pace.until(lambda: running(group))
    (first,) = running(group)
    make.delete(queue)
    assert first not in running(group)


@mark.assumed
def test_each_group_has_a_template_of_pcs_that_is_named_for_its_id(make, account, cluster):
    """PCS makes a launch template for each group, named for the group's id."""
    group = make.group(cluster)
    name = f"pcs-{group['id']}-do-not-delete"
    assert len(account.ec2.describe_launch_templates(LaunchTemplateNames=[name])["LaunchTemplates"]) == 1
