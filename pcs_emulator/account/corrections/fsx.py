"""FSx's refusals, and the members of a file system that mount scripts and waiters read."""

import hashlib
import json
from typing import Any

from pcs_emulator.account.corrections import fsx_repositories, model_limits
from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, json_reply

_LUSTRE_PORT = 988
_CAPACITIES = {"OPENZFS": (64, 524_288), "ONTAP": (1024, 1_048_576), "WINDOWS": (32, 65_536)}
_THROUGHPUTS = {
    ("PERSISTENT_1", "SSD"): (50, 100, 200),
    ("PERSISTENT_1", "HDD"): (12, 40),
    ("PERSISTENT_2", "SSD"): (125, 250, 500, 1000),
}


def serve(exchange: Exchange) -> Reply:
    if action := fsx_repositories.ACTIONS.get(exchange.action):
        model_limits.check(exchange, "BadRequest")
        return action(exchange)
    if exchange.action == "CreateFileSystem":
        _check_creation(exchange)
    reply = exchange.proceed()
    if reply.status != 200 or exchange.action not in ("CreateFileSystem", "DescribeFileSystems"):
        return reply
    members = json.loads(reply.body)
    for system in members.get("FileSystems", [members.get("FileSystem")]):
        _complete_file_system(system, exchange)
    return json_reply(members)


def _check_creation(exchange: Exchange) -> None:
    model_limits.check(exchange, "BadRequest")
    given = exchange.members
    least, most = _CAPACITIES.get(given["FileSystemType"], (0, 2**31))
    if not least <= given.get("StorageCapacity", least) <= most:
        raise Refusal(
            "BadRequest", f"StorageCapacity must be from {least} to {most} GiB for {given['FileSystemType']}."
        )
    if given["FileSystemType"] == "LUSTRE":
        _check_lustre(given)
        _check_port(exchange, given.get("SecurityGroupIds", []))


def _check_lustre(given: Members) -> None:
    lustre, storage = given.get("LustreConfiguration", {}), given.get("StorageType", "SSD")
    kind, throughput = lustre.get("DeploymentType", "SCRATCH_1"), lustre.get("PerUnitStorageThroughput")
    if len(given["SubnetIds"]) != 1:
        raise Refusal("BadRequest", "A Lustre file system takes exactly one subnet.")
    if (choices := _THROUGHPUTS.get((kind, storage))) and throughput not in choices:
        raise Refusal("BadRequest", f"PerUnitStorageThroughput must be one of {choices} for {kind} on {storage}.")
    if storage == "HDD":
        small, step = list[int](), 6000 if throughput == 12 else 1800
    else:
        small, step = [1200, 2400], 3600 if kind == "SCRATCH_1" else 2400
    if (size := given.get("StorageCapacity", step)) not in small and size % step:
        sizes = "".join(f"{each}, " for each in small)
        raise Refusal("BadRequest", f"StorageCapacity must be {sizes}a multiple of {step} GiB for {kind}, not {size}.")


def _check_port(exchange: Exchange, group_ids: list[str]) -> None:
    ec2 = exchange.space.existing("ec2", exchange.scope)
    groups = [ec2 and ec2.get_security_group_from_id(group_id) for group_id in group_ids]
    if not (groups and all(groups)):
        return
    if not any(
        rule.ip_protocol == "-1" or (rule.ip_protocol == "tcp" and rule.from_port <= _LUSTRE_PORT <= rule.to_port)
        for group in groups
        for rule in group.ingress_rules
    ):
        message = f"The provided security groups do not permit Lustre LNET network traffic on port {_LUSTRE_PORT}"
        raise Refusal("InvalidNetworkSettings", message)


def _complete_file_system(system: dict[str, Any], exchange: Exchange) -> None:
    digest = hashlib.sha256(system["FileSystemId"].encode()).hexdigest()
    system.update(Lifecycle="AVAILABLE", OwnerId=exchange.scope.account)
    if subnet := exchange.state.account.subnet(exchange.scope, (system.get("SubnetIds") or [""])[0]):
        system["VpcId"] = subnet.vpc_id
    if system["FileSystemType"] == "LUSTRE":
        system.setdefault("LustreConfiguration", {})["MountName"] = digest[:8]
    if system["FileSystemType"] == "OPENZFS":
        system.setdefault("OpenZFSConfiguration", {})["RootVolumeId"] = f"fsvol-0{digest[:16]}"
