"""EFS's backup policies and stated limits."""

from pcs_emulator.account.corrections import model_limits
from pcs_emulator.account.exchange import Exchange
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply


def serve(exchange: Exchange) -> Reply:
    if exchange.action in ("CreateAccessPoint", "CreateFileSystem", "CreateMountTarget", "PutBackupPolicy"):
        model_limits.check(exchange, "BadRequest")
    if exchange.action == "CreateFileSystem":
        _check_modes(exchange)
    if exchange.action not in ("DescribeBackupPolicy", "PutBackupPolicy"):
        return exchange.proceed()
    given = exchange.members
    if not (system := exchange.backend("efs").file_systems_by_id.get(given["FileSystemId"])):
        raise Refusal("FileSystemNotFound", f"File system '{given['FileSystemId']:.128}' does not exist.", 404)
    if exchange.action == "PutBackupPolicy":
        system._backup, system.has_backup_policy = given["BackupPolicy"]["Status"] == "ENABLED", True
    elif not (system._backup or hasattr(system, "has_backup_policy")):
        return exchange.proceed()
    return exchange.reply(BackupPolicy={"Status": "ENABLED" if system._backup else "DISABLED"})


def _check_modes(exchange: Exchange) -> None:
    given = exchange.members
    if given.get("ThroughputMode") == "provisioned" and "ProvisionedThroughputInMibps" not in given:
        raise Refusal("BadRequest", "The throughput mode provisioned needs ProvisionedThroughputInMibps.")
    if given.get("PerformanceMode") == "maxIO" and (
        given.get("ThroughputMode") == "elastic" or "AvailabilityZoneName" in given
    ):
        raise Refusal("BadRequest", "The performance mode maxIO goes with neither elastic throughput nor One Zone.")
    if given.get("KmsKeyId") and not given.get("Encrypted"):
        raise Refusal("BadRequest", "KmsKeyId needs Encrypted to be true.")
