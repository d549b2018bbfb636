"""The clusters' secrets: PCS rotates them, and nobody else may change their value."""

from typing import Any

from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.mirrors.secrets import stored_version
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs import access
from pcs_emulator.pcs.store.records import Cluster


def _stored(exchange: Exchange) -> Any:
    secrets = exchange.backend("secretsmanager").secrets
    secret_id = exchange.members["SecretId"]
    return secrets[secret_id] if secret_id in secrets else None  # noqa: SIM401 (get() needs a name)


def _owner(exchange: Exchange) -> Cluster | None:
    if not (stored := exchange.region.clusters and _stored(exchange)):
        return None
    cluster = exchange.region.clusters.get(stored.name.removeprefix("pcs!slurm-secret-"))
    return cluster if cluster and cluster.secret.name == stored.name else None


def _refuse_new_value(exchange: Exchange) -> None:
    cluster = _owner(exchange)
    if cluster and exchange.members.keys() & {"SecretString", "SecretBinary"}:
        message = f"Operation is not allowed on secret {cluster.secret.name}, which is managed by pcs."
        raise Refusal("InvalidRequestException", message)


def _rotate(exchange: Exchange) -> Reply | None:
    if not (cluster := _owner(exchange)):
        return None
    stored = _stored(exchange)
    version = exchange.members.get("ClientRequestToken")
    if stored.is_deleted():
        raise Refusal("InvalidRequestException", f"The secret {stored.name} is marked for deletion.")
    if version not in stored.versions:
        if any("AWSPENDING" in other["version_stages"] for other in stored.versions.values()):
            message = "A previous rotation isn't complete. That rotation will be reattempted."
            raise Refusal("InvalidRequestException", message)
        pending = access.rotate_secret(exchange.state, cluster, version)
        version = pending.version
        stored.versions[version] = stored_version(pending, "AWSPENDING")
    return exchange.reply(ARN=stored.arn, Name=stored.name, VersionId=version)


ACTIONS: Actions = {"PutSecretValue": _refuse_new_value, "RotateSecret": _rotate, "UpdateSecret": _refuse_new_value}
