"""The clusters' secrets: PCS rotates them, and nobody else may change their value."""

from typing import Any

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs import access
from pcs_emulator.pcs.store.records import Cluster, Secret


def serve(exchange: Exchange) -> Reply:
    if exchange.action in ("PutSecretValue", "RotateSecret", "UpdateSecret") and exchange.region.clusters:
        given, secrets = exchange.members, exchange.backend("secretsmanager").secrets
        stored = secrets[given["SecretId"]] if given["SecretId"] in secrets else None  # noqa: SIM401 (get() needs a name)
        if stored and (cluster := exchange.region.clusters.get(stored.name.removeprefix("pcs!slurm-secret-"))):
            if stored.name == cluster.secret.name and exchange.action == "RotateSecret":
                return _rotate(exchange, cluster, stored, given.get("ClientRequestToken"))
            if stored.name == cluster.secret.name and given.keys() & {"SecretString", "SecretBinary"}:
                message = f"Operation is not allowed on secret {stored.name}, which is managed by pcs."
                raise Refusal("InvalidRequestException", message)
    return exchange.proceed()


def _rotate(exchange: Exchange, cluster: Cluster, stored: Any, version: str | None) -> Reply:
    if stored.is_deleted():
        raise Refusal("InvalidRequestException", f"The secret {stored.name} is marked for deletion.")
    if version not in stored.versions:
        if any("AWSPENDING" in other["version_stages"] for other in stored.versions.values()):
            message = "A previous rotation isn't complete. That rotation will be reattempted."
            raise Refusal("InvalidRequestException", message)
        pending = access.rotate_secret(exchange.state, cluster, version)
        version, stored.versions[pending.version] = pending.version, stored_version(pending, "AWSPENDING")
    return exchange.reply(ARN=stored.arn, Name=stored.name, VersionId=version)


def stored_version(secret: Secret, stage: str) -> dict[str, Any]:
    return {
        "createdate": int(secret.created),
        "version_id": secret.version,
        "version_stages": [stage],
        "secret_string": secret.value,
    }
