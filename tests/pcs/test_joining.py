"""A node joins only if it could, and says why not."""

import base64
import json

import pytest

from tests.pcs.support import BOOTING, UP, states, template
from tests.support import SECURITY_GROUP, SUBNET, create_all, create_cluster, create_group, listed

ROLE = {"RoleName": "AWSPCS-prerequisites-1"}
NODE_POLICY = {"PolicyArn": "arn:aws:iam::aws:policy/AWSPCSComputeNodePolicy"}
EVERYWHERE = {"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
YEAR = 365 * 86_400


def first(emulator):
    return emulator.nodes("demo")[0]


def vpc_id(ec2):
    return ec2.describe_subnets(SubnetIds=[SUBNET])["Subnets"][0]["VpcId"]


def shut_group(ec2, name):
    group_id = ec2.create_security_group(GroupName=name, Description=name, VpcId=vpc_id(ec2))["GroupId"]
    ec2.revoke_security_group_egress(GroupId=group_id, IpPermissions=[EVERYWHERE])
    return group_id


def test_a_role_that_may_not_register_is_named_for_as_long_as_it_may_not(emulator, pcs):
    iam = emulator.client("iam")
    iam.detach_role_policy(**ROLE, **NODE_POLICY)
    create_all(emulator, pcs, least=1)
    for seconds in (0, YEAR):
        emulator.advance(seconds)
        assert first(emulator).state == BOOTING
        assert "AWSPCS-prerequisites-1 is not allowed pcs:RegisterComputeNodeGroupInstance" in first(emulator).reason
    waiting = first(emulator).instance_id
    iam.attach_role_policy(**ROLE, **NODE_POLICY)
    emulator.settle()
    assert (first(emulator).state, first(emulator).reason, first(emulator).instance_id) == (UP, None, waiting)


def test_a_profile_needs_a_role_that_trusts_ec2(emulator, pcs):
    iam = emulator.client("iam")
    statement = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "pcs.amazonaws.com"}}
    iam.update_assume_role_policy(
        **ROLE, PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    )
    create_all(emulator, pcs, least=1)
    assert "does not trust ec2.amazonaws.com" in first(emulator).reason
    iam.remove_role_from_instance_profile(InstanceProfileName="nodes", **ROLE)
    assert "has no role" in first(emulator).reason


def tcp(low, high, **peer):
    return {"IpProtocol": "tcp", "FromPort": low, "ToPort": high, **peer}


def block(cidr):
    return {"IpRanges": [{"CidrIp": cidr}]}


PEER = {"UserIdGroupPairs": [{"GroupId": "PEER"}]}


@pytest.mark.parametrize("way", ["outbound", "inbound"])
@pytest.mark.parametrize(
    ("rule", "carries"),
    [
        (tcp(6817, 6817, **PEER), True),
        (tcp(6000, 7000, **block("10.0.0.0/16")), True),
        ({"IpProtocol": "-1", **PEER}, True),
        (tcp(6818, 6820, **PEER), False),
        (tcp(6817, 6817, **block("10.9.0.0/16")), False),
        (tcp(6817, 6817, UserIdGroupPairs=[{"GroupId": SECURITY_GROUP}]), False),
        (tcp(6817, 6817, **PEER) | {"IpProtocol": "udp"}, False),
    ],
)
def test_a_rule_on_each_side_has_to_carry_the_controllers_port(emulator, pcs, ec2, way, rule, carries):
    controller = shut_group(ec2, "controller")
    nodes = shut_group(ec2, "nodes")
    rules = {"outbound": EVERYWHERE, "inbound": EVERYWHERE}
    rules[way] = json.loads(json.dumps(rule).replace("PEER", controller if way == "outbound" else nodes))
    ec2.authorize_security_group_egress(GroupId=nodes, IpPermissions=[rules["outbound"]])
    ec2.authorize_security_group_ingress(GroupId=controller, IpPermissions=[rules["inbound"]])
    ec2.authorize_security_group_egress(GroupId=controller, IpPermissions=[EVERYWHERE])
    create_cluster(pcs, networking={"subnetIds": [SUBNET], "securityGroupIds": [controller]})
    emulator.settle()
    create_group(pcs, least=1, securityGroupIds=[nodes])
    emulator.settle()
    if carries:
        assert (first(emulator).state, listed(emulator)) == (UP, [("setting", "security groups of the group compute")])
    else:
        assert (first(emulator).state, f"no {way} rule" in first(emulator).reason) == (BOOTING, True)


def test_any_two_groups_that_prerequisites_made_in_a_vpc_talk(emulator, pcs):
    for number in range(60):  # More than a group has rules for.
        emulator.prerequisites(subnet_id=SUBNET, security_group_id=f"sg-{number:08x}")
    create_cluster(pcs, networking={"subnetIds": [SUBNET], "securityGroupIds": ["sg-00000001"]})
    emulator.settle()
    create_group(pcs, least=1, securityGroupIds=["sg-0000003a"])
    emulator.settle()
    assert first(emulator).state == UP


def test_nodes_in_a_closed_group_run_no_job_until_it_is_opened(emulator, pcs, ec2):
    shut = shut_group(ec2, "shut")
    create_all(emulator, pcs, securityGroupIds=[shut])
    emulator.submit_job("jobs", "true")
    emulator.advance(1800)
    assert first(emulator).reason.startswith("ResumeTimeout reached: The node cannot reach the controller")
    assert emulator.jobs("demo")[0].end_time is None
    ec2.authorize_security_group_egress(GroupId=shut, IpPermissions=[EVERYWHERE])
    ec2.authorize_security_group_ingress(GroupId=SECURITY_GROUP, IpPermissions=[EVERYWHERE])
    emulator.settle(jobs=True)
    assert emulator.jobs("demo")[0].state == "COMPLETED"


def test_a_vpcs_default_group_lets_its_members_in_until_that_is_revoked(emulator, pcs, ec2):
    filters = [{"Name": "vpc-id", "Values": [vpc_id(ec2)]}, {"Name": "group-name", "Values": ["default"]}]
    (default,) = ec2.describe_security_groups(Filters=filters)["SecurityGroups"]
    create_cluster(pcs, networking={"subnetIds": [SUBNET], "securityGroupIds": [default["GroupId"]]})
    emulator.settle()
    create_group(pcs, least=1, securityGroupIds=[default["GroupId"]])
    emulator.settle()
    assert first(emulator).state == UP
    ec2.revoke_security_group_ingress(GroupId=default["GroupId"], IpPermissions=default["IpPermissions"])
    emulator.interrupt("compute-1")
    assert "no inbound rule" in first(emulator).reason


@pytest.mark.parametrize(
    "parameter",
    [
        "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64",
        "/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2",
        "/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id",
    ],
)
def test_stock_linux_joins_only_with_user_data(emulator, pcs, ec2, parameter):
    stock = emulator.client("ssm").get_parameter(Name=parameter)["Parameter"]["Value"]
    create_all(emulator, pcs, least=1, most=1, amiId=stock)
    assert f"{stock} is a stock one" in first(emulator).reason
    archive = base64.b64encode(b'Content-Type: multipart/mixed; boundary="cut"\n\n--cut\n').decode()
    data = {"SecurityGroupIds": [SECURITY_GROUP], "UserData": archive}
    made = ec2.create_launch_template(LaunchTemplateName="installs", LaunchTemplateData=data)["LaunchTemplate"]
    named = {"id": made["LaunchTemplateId"], "version": "1"}
    create_group(pcs, "second", least=1, most=1, amiId=stock, customLaunchTemplate=named)
    emulator.settle()
    assert (states(emulator), listed(emulator)) == ([BOOTING, UP], [("user data", "group second")])


def test_a_users_own_image_and_a_subnet_without_a_way_out_are_trusted_and_unchecked(emulator, pcs, ec2):
    image = ec2.register_image(Name="golden", Architecture="x86_64")["ImageId"]
    subnet = ec2.create_subnet(VpcId=vpc_id(ec2), CidrBlock="10.0.99.0/24", AvailabilityZone="us-east-1a")["Subnet"]
    create_all(emulator, pcs, least=1, amiId=image, subnetIds=[subnet["SubnetId"]])
    assert (first(emulator).state, listed(emulator)) == (UP, [("id", image), ("setting", subnet["SubnetId"])])


def test_a_security_group_that_was_deleted_stops_launches(emulator, pcs, ec2):
    gone = shut_group(ec2, "gone")
    create_all(emulator, pcs, securityGroupIds=[gone])
    ec2.delete_security_group(GroupId=gone)
    emulator.scale("compute", 1)
    assert first(emulator).reason.endswith(f"(Error Code: InvalidGroup.NotFound): {gone} does not exist.")


def test_a_launch_is_tried_again_as_soon_as_its_key_pair_is_back(emulator, pcs, ec2):
    emulator.prerequisites(key_name="login")
    create_all(emulator, pcs, least=1, sshKeyName="login")
    ec2.delete_key_pair(KeyName="login")
    emulator.interrupt("compute-1")
    emulator.advance(86_400)
    ec2.create_key_pair(KeyName="login", KeyType="ed25519")
    emulator.settle()
    assert first(emulator).state == UP


def test_an_image_of_another_architecture_is_named(emulator, pcs):
    create_all(emulator, pcs, least=1, instanceConfigs=[{"instanceType": "c7g.large"}])
    assert "is for x86_64, and c7g.large is arm64" in first(emulator).reason


@pytest.mark.parametrize(("kind", "doubts"), [("t3.micro", [("id", "t3.micro")]), ("c6i.32xlarge", [])])
def test_efa_on_a_type_that_is_said_to_lack_it_is_unchecked(emulator, pcs, ec2, kind, doubts):
    interfaces = [{"DeviceIndex": 0, "InterfaceType": "efa", "Groups": [SECURITY_GROUP]}]
    named = template(ec2, emulator.prerequisites(), NetworkInterfaces=interfaces)
    create_all(emulator, pcs, least=1, instanceConfigs=[{"instanceType": kind}], customLaunchTemplate=named)
    assert listed(emulator) == doubts


def test_only_the_first_interface_reaches_the_controller(emulator, pcs, ec2):
    interfaces = [
        {"DeviceIndex": 1, "Groups": [SECURITY_GROUP]},
        {"DeviceIndex": 0, "Groups": [shut_group(ec2, "shut")]},
    ]
    create_all(
        emulator,
        pcs,
        least=1,
        customLaunchTemplate=template(ec2, emulator.prerequisites(), NetworkInterfaces=interfaces),
    )
    assert "no outbound rule" in first(emulator).reason


@pytest.mark.parametrize(("cidr", "state"), [("10.0.0.0/8", UP), ("192.0.2.0/24", BOOTING)])
def test_a_prefix_list_admits_its_entries(emulator, pcs, ec2, cidr, state):
    members = {"PrefixListName": "near", "MaxEntries": 1, "AddressFamily": "IPv4", "Entries": [{"Cidr": cidr}]}
    near = {"PrefixListId": ec2.create_managed_prefix_list(**members)["PrefixList"]["PrefixListId"]}
    nodes = shut_group(ec2, "nodes")
    ec2.authorize_security_group_egress(GroupId=nodes, IpPermissions=[{"IpProtocol": "all", "PrefixListIds": [near]}])
    ec2.authorize_security_group_ingress(GroupId=SECURITY_GROUP, IpPermissions=[EVERYWHERE])
    create_all(emulator, pcs, least=1, securityGroupIds=[nodes])
    assert first(emulator).state == state


def test_a_doubt_goes_when_the_account_answers_it(emulator, pcs, ec2):
    subnet_id = ec2.create_subnet(VpcId=vpc_id(ec2), CidrBlock="10.0.99.0/24")["Subnet"]["SubnetId"]
    create_all(emulator, pcs, least=1, subnetIds=[subnet_id])
    assert listed(emulator) == [("setting", subnet_id)]
    ec2.create_vpc_endpoint(VpcId=vpc_id(ec2), ServiceName="com.amazonaws.us-east-1.pcs", VpcEndpointType="Interface")
    assert listed(emulator) == []
