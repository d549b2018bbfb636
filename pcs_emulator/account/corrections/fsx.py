"""The members of a file system that mount scripts and waiters read."""

import hashlib
import json
from typing import Any

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.wire import Reply, json_reply


def serve(exchange: Exchange) -> Reply:
    reply = exchange.proceed()
    if reply.status != 200 or exchange.action not in ("CreateFileSystem", "DescribeFileSystems"):
        return reply
    members = json.loads(reply.body)
    for system in members.get("FileSystems", [members.get("FileSystem")]):
        _complete_file_system(system, exchange)
    return json_reply(members)


def _complete_file_system(system: dict[str, Any], exchange: Exchange) -> None:
    digest = hashlib.sha256(system["FileSystemId"].encode()).hexdigest()
    system.update(Lifecycle="AVAILABLE", OwnerId=exchange.scope.account)
    if subnet := exchange.state.account.subnet(exchange.scope, (system.get("SubnetIds") or [""])[0]):
        system["VpcId"] = subnet.vpc_id
    if system["FileSystemType"] == "LUSTRE":
        system.setdefault("LustreConfiguration", {})["MountName"] = digest[:8]
    if system["FileSystemType"] == "OPENZFS":
        system.setdefault("OpenZFSConfiguration", {})["RootVolumeId"] = f"fsvol-0{digest[:16]}"
