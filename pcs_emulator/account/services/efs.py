"""EFS's backup policies and stated limits."""

from pcs_emulator.account import model_limits
from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto.objects import kept
from pcs_emulator.account.services import references
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply


class _BackupPolicy(dict[str, str]):
    """Empty until one is put."""


def _backup_policy(exchange: Exchange) -> _BackupPolicy:
    system_id = exchange.members["FileSystemId"]
    if not (system := exchange.backend("efs").file_systems_by_id.get(system_id)):
        raise Refusal("FileSystemNotFound", f"File system '{system_id:.128}' does not exist.", 404)
    return kept(system, _BackupPolicy)


def _describe_backup_policy(exchange: Exchange) -> Reply | None:
    policy = _backup_policy(exchange)
    return exchange.reply(BackupPolicy=policy) if policy else None


def _put_backup_policy(exchange: Exchange) -> Reply:
    policy = _backup_policy(exchange)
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


def _check_groups(exchange: Exchange) -> None:
    groups = [("security group", group_id) for group_id in exchange.members.get("SecurityGroups", [])]
    references.check(exchange.state, exchange.scope, groups, "SecurityGroupNotFound")


ACTIONS: Actions = {
    "*": model_limits.checking("CreateAccessPoint", "CreateFileSystem", "CreateMountTarget", "PutBackupPolicy"),
    "CreateFileSystem": _check_modes,
    "CreateMountTarget": _check_groups,
    "DescribeBackupPolicy": _describe_backup_policy,
    "PutBackupPolicy": _put_backup_policy,
}
