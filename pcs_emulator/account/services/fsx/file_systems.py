"""A file system's life, its place in the network, and the members that mount scripts and waiters read."""

import hashlib
from functools import partial
from typing import Any

from pcs_emulator.account.exchange import Actions, Exchange, Members
from pcs_emulator.account.moto.objects import find_subnet, kept
from pcs_emulator.account.services.ec2.uses import hand_to_service
from pcs_emulator.account.services.fsx import rules
from pcs_emulator.account.services.fsx.transitions import Life
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, json_reply, request_id

_DROPPED_BY_MOTO = ("FileSystemTypeVersion", "NetworkType")


class _Interfaces(list[str]):
    """The ids of a file system's."""


class _Deletions(dict[tuple[str, str], Reply]):
    """The reply to each, by the file system's id and the client's token."""


def find(exchange: Exchange, system_id: str) -> Any:
    if system := exchange.backend("fsx").file_systems.get(system_id):
        return system
    raise Refusal("FileSystemNotFound", f"File system '{system_id:.128}' does not exist.")


def _subjects(system: Any) -> set[str]:
    """Its Name tag is all that a test can know of it beforehand."""
    names = {tag["Value"] for tag in system.to_dict().get("Tags", []) if tag["Key"] == "Name"}
    return {system.file_system_id, system.resource_arn, *names}


def _create(exchange: Exchange) -> Reply:
    systems = exchange.backend("fsx").file_systems
    system = next((system for system in systems.values() if kept(system, Life).is_repeated_by(exchange)), None)
    if not system:
        rules.check(exchange)
        reply = exchange.proceed()
        if reply.status != 200:
            return reply
        system = next(reversed(systems.values()))
        _add_interfaces(exchange, system)
        kept(system, Life).start(exchange, _subjects(system), "CREATING", "AVAILABLE")
    return json_reply({"FileSystem": _view(exchange, system)})


def _add_interfaces(exchange: Exchange, system: Any) -> None:
    """None for ids that were taken on trust."""
    ec2 = exchange.space.existing("ec2", exchange.scope)
    for subnet_id in system.subnet_ids:
        if subnet := find_subnet(ec2, subnet_id):
            groups = [
                group_id for group_id in system.security_group_ids or () if ec2.get_security_group_from_id(group_id)
            ]
            description = f"Amazon FSx network interface for {system.file_system_id}"
            interface = ec2.create_network_interface(subnet, None, group_ids=groups, description=description)
            hand_to_service(interface)
            kept(system, _Interfaces).append(interface.id)


def _delete(exchange: Exchange) -> Reply:
    fsx = exchange.backend("fsx")
    request = (exchange.members["FileSystemId"], exchange.members.get("ClientRequestToken") or request_id())
    if earlier := kept(fsx, _Deletions).get(request):
        return earlier
    system = find(exchange, exchange.members["FileSystemId"])
    systems = dict(fsx.file_systems)
    reply = exchange.proceed()
    fsx.file_systems = systems  # moto has made its checks, and removed it too soon.
    life = kept(system, Life)
    if reply.status == 200 and life.status != "DELETING":
        life.move(exchange, _subjects(system), "DELETING", "DELETED", partial(_remove, exchange, system))
        kept(fsx, _Deletions)[request] = reply
    return reply


def _remove(exchange: Exchange, system: Any) -> None:
    exchange.backend("fsx").file_systems.pop(system.file_system_id, None)
    for interface_id in kept(system, _Interfaces):
        exchange.backend("ec2").enis.pop(interface_id, None)


def _describe(exchange: Exchange) -> Reply:
    given = exchange.members
    named = [find(exchange, system_id) for system_id in given.get("FileSystemIds", [])]
    systems = named or list(exchange.backend("fsx").file_systems.values())
    page = exchange.page(systems, given.get("NextToken"), given.get("MaxResults"), "BadRequest", name=_id_of)
    more = {"NextToken": page.token} if page.token else {}
    return json_reply({"FileSystems": [_view(exchange, system) for system in page.items], **more})


def _check_backup(exchange: Exchange) -> None:
    if "FileSystemId" in exchange.members:
        find(exchange, exchange.members["FileSystemId"])


def _id_of(system: Any) -> str:
    return str(system.file_system_id)


def _view(exchange: Exchange, system: Any) -> Members:
    life = kept(system, Life)
    view: Members = system.to_dict() | life.members
    view.update({name: value for name, value in (life.request or {}).items() if name in _DROPPED_BY_MOTO})
    view["OwnerId"] = exchange.scope.account
    view["NetworkInterfaceIds"] = kept(system, _Interfaces)
    if subnet := exchange.state.account.subnet(exchange.scope, (system.subnet_ids or [""])[0]):
        view["VpcId"] = subnet.vpc_id
    if system.file_system_type == "LUSTRE":
        mount_name = hashlib.sha256(system.file_system_id.encode()).hexdigest()[:8]
        view["LustreConfiguration"] = {**view.get("LustreConfiguration", {}), "MountName": mount_name}
    return view


ACTIONS: Actions = {
    "CreateBackup": _check_backup,
    "CreateFileSystem": _create,
    "DeleteFileSystem": _delete,
    "DescribeFileSystems": _describe,
}
