"""EFS's policies, stated limits and mount targets' interfaces."""

from typing import Any

from pcs_emulator.account import model_limits
from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto.objects import kept
from pcs_emulator.account.services import references
from pcs_emulator.account.services.ec2.uses import hand_to_service
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply


class _BackupPolicy(dict[str, str]):
    """Empty until one is put."""


def _find(exchange: Exchange) -> Any:
    system_id = exchange.members["FileSystemId"]
    if not (system := exchange.backend("efs").file_systems_by_id.get(system_id)):
        raise Refusal("FileSystemNotFound", f"File system '{system_id:.128}' does not exist.", 404)
    return system


def _check_exists(exchange: Exchange) -> None:
    """moto would crash."""
    _find(exchange)


def _delete_policy(exchange: Exchange) -> Reply:
    _find(exchange).file_system_policy = None
    return exchange.reply()


def _describe_backup_policy(exchange: Exchange) -> Reply | None:
    policy = kept(_find(exchange), _BackupPolicy)
    return exchange.reply(BackupPolicy=policy) if policy else None


def _put_backup_policy(exchange: Exchange) -> Reply:
    policy = kept(_find(exchange), _BackupPolicy)
    policy["Status"] = "ENABLED" if exchange.members["BackupPolicy"]["Status"] == "ENABLED" else "DISABLED"
    return exchange.reply(BackupPolicy=policy)


def _check_modes(exchange: Exchange) -> None:
    given = exchange.members
    throughput = given.get("ThroughputMode")
    if throughput == "provisioned" and "ProvisionedThroughputInMibps" not in given:
        raise Refusal("BadRequest", "The throughput mode provisioned needs ProvisionedThroughputInMibps.")
    if given.get("PerformanceMode") == "maxIO" and (throughput == "elastic" or "AvailabilityZoneName" in given):
        raise Refusal("BadRequest", "The performance mode maxIO goes with neither elastic throughput nor One Zone.")
    if given.get("KmsKeyId") and not given.get("Encrypted"):
        raise Refusal("BadRequest", "KmsKeyId needs Encrypted to be true.")


def _create_mount_target(exchange: Exchange) -> Reply:
    groups = [("security group", group_id) for group_id in exchange.members.get("SecurityGroups", [])]
    references.check(exchange.state, exchange.scope, groups, "SecurityGroupNotFound")
    reply = exchange.proceed()
    if reply.status < 300:
        target = next(reversed(exchange.backend("efs").mount_targets_by_id.values()))
        hand_to_service(exchange.backend("ec2").enis[target.network_interface_id])
    return reply


ACTIONS: Actions = {
    "*": model_limits.checking("CreateAccessPoint", "CreateFileSystem", "CreateMountTarget", "PutBackupPolicy"),
    "CreateFileSystem": _check_modes,
    "CreateMountTarget": _create_mount_target,
    "DeleteFileSystemPolicy": _delete_policy,
    "DescribeBackupPolicy": _describe_backup_policy,
    "DescribeFileSystemPolicy": _check_exists,
    "DescribeLifecycleConfiguration": _check_exists,
    "PutBackupPolicy": _put_backup_policy,
    "PutFileSystemPolicy": _check_exists,
    "PutLifecycleConfiguration": _check_exists,
}
