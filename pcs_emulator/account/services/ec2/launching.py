"""What moto forgets of a user's own instances: parts of their launch template, and of the request itself."""

import base64
from typing import Any

import jmespath

from pcs_emulator.account.exchange import Actions, Exchange, Members
from pcs_emulator.account.launch_data import launch_data
from pcs_emulator.account.moto.objects import set_groups
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

_LOGICAL_ID = "TagSpecifications[].Tags[] | [?Key == 'aws:cloudformation:logical-id'].Value | [0]"


def _run(exchange: Exchange) -> Reply:
    _check_template(exchange)
    data = launch_data(exchange)
    reply = exchange.proceed(**_from_template(exchange, data))
    if reply.status != 200:
        return reply
    if data.get("UserData"):
        logical_id = jmespath.search(_LOGICAL_ID, data)
        subject = f"{logical_id} (AWS::EC2::Instance)" if logical_id else "RunInstances"
        exchange.state.unchecked.add("user data", subject, "It does not run.")
    ec2 = exchange.backend("ec2")
    instances = next(reversed(ec2.reservations.values())).instances
    _share_profile(ec2, instances)
    for instance in instances:
        instance.placement.group_name = data.get("Placement", {}).get("GroupName", "")
        if any(card.get("Groups") for card in data.get("NetworkInterfaces", [])) and 0 in instance.nics:
            instance.security_groups = list(instance.nics[0].group_set)
    return reply


def _check_template(exchange: Exchange) -> None:
    """moto would crash."""
    template_id = exchange.readable_members.get("LaunchTemplate", {}).get("LaunchTemplateId")
    if template_id and template_id not in exchange.backend("ec2").launch_templates:
        raise Refusal("InvalidLaunchTemplateId.NotFound", f"The launch template '{template_id:.200}' does not exist")


def _from_template(exchange: Exchange, data: Members) -> Members:
    given = exchange.readable_members
    members: Members = {name: data[name] for name in ("IamInstanceProfile", "MetadataOptions") if name in data}
    cards = [] if "NetworkInterfaces" in given else data.get("NetworkInterfaces", [])
    if cards and "SubnetId" in given:  # moto takes no subnet beside interfaces.
        members["SecurityGroupIds"] = cards[0].get("Groups")
    elif cards:
        members["NetworkInterfaces"] = [{"DeviceIndex": 0, **card} for card in cards]
    members = {name: value for name, value in members.items() if name not in given}
    return members if exchange.state.settings.strict else _without_absent(exchange, members)


def _without_absent(exchange: Exchange, members: Members) -> Members:
    """moto would refuse what is to be taken on trust."""
    account = exchange.state.account
    scope = exchange.scope
    profile = members.get("IamInstanceProfile", {})
    profile_arn = (
        profile.get("Arn") or f"arn:{scope.partition}:iam::{scope.account}:instance-profile/{profile.get('Name')}"
    )
    subnet_ids = [card["SubnetId"] for card in members.get("NetworkInterfaces", []) if "SubnetId" in card]
    exists = {
        "IamInstanceProfile": account.profile_role_arns(scope, profile_arn) is not None,
        "NetworkInterfaces": all(account.subnet(scope, subnet_id) for subnet_id in subnet_ids),
        "SecurityGroupIds": all(
            account.security_group(scope, group) for group in members.get("SecurityGroupIds") or ()
        ),
    }
    absent = [name for name in members if not exists.get(name, True)]
    for name in absent:
        exchange.state.unchecked.add(
            "id", f"{name} of an instance's launch template", "The account lacks it: it is left out."
        )
    return {name: value for name, value in members.items() if name not in absent}


def _share_profile(ec2: Any, instances: list[Any]) -> None:
    """moto gives it to the first instance of the reservation alone, and SSM would not manage the others."""
    first, *others = instances
    if association := ec2.iam_instance_profile_associations.get(first.id):
        for instance in others:
            if instance.id not in ec2.iam_instance_profile_associations:
                ec2.associate_iam_instance_profile(instance.id, association.iam_instance_profile.name)


def _modify(exchange: Exchange) -> Reply:
    given = exchange.readable_members
    if "UserData" in given:  # moto would decode it a second time.
        encoded = base64.b64encode(given["UserData"].get("Value", b""))
        reply = exchange.proceed(UserData={"Value": encoded})
    else:
        reply = exchange.proceed()
    if reply.status != 200 or not given:
        return reply
    instance = exchange.backend("ec2").get_instance(given["InstanceId"])
    instance.user_data = instance.user_data or None
    if given.get("Groups"):  # moto would leave the old ones on the interface, where they would stay in use.
        set_groups(instance.nics[0], instance.security_groups)
    return reply


ACTIONS: Actions = {"ModifyInstanceAttribute": _modify, "RunInstances": _run}
