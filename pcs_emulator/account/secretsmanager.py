"""The clusters' secrets in moto's Secrets Manager."""

import contextlib
import json
from typing import Any

from pcs_emulator.account import backends
from pcs_emulator.account.visit import Visit
from pcs_emulator.service import controller
from pcs_emulator.service.records import Cluster, Region, Secret
from pcs_emulator.wire import Refusal, Reply, json_reply


class SecretTraces:
    def __init__(self) -> None:
        self._revision = 0
        self._secrets: dict[str, Any] = {}

    def update(self, manager: Any, region: Region, now: float) -> None:
        if self._revision == region.revision:
            return
        wanted = {cluster.secret.name: cluster for cluster in region.clusters}
        for name in self._secrets.keys() - wanted.keys():
            del self._secrets[name]
            manager.secrets.pop(name)
        for name, cluster in wanted.items():
            secret = cluster.secret
            if name not in self._secrets:
                tags = [{"Key": "aws:pcs:cluster-id", "Value": cluster.id}]
                stored = manager.create_managed_secret("pcs", name, secret.value, tags=tags, version_id=secret.version)
                stored.arn = secret.arn
                self._secrets[name] = stored
            elif self._secrets[name].default_version_id != secret.version:
                self._secrets[name].reset_default_version(_version(secret, "AWSCURRENT", now), secret.version)
                self._secrets[name].last_rotation_date = int(now)
        self._revision = region.revision


def update(visit: Visit) -> Any:
    manager = backends.backend("secretsmanager", visit.scope)
    visit.remembered(SecretTraces, manager).update(manager, visit.region, visit.state.timeline.now)
    return manager


def serve(visit: Visit) -> Reply:
    manager = update(visit)
    if visit.action in ("PutSecretValue", "RotateSecret", "UpdateSecret"):
        with contextlib.suppress(ValueError, TypeError, KeyError):  # moto refuses what cannot be read.
            given = json.loads(visit.request.body)
            stored = manager.secrets[given["SecretId"]]
            if cluster := visit.region.clusters.get(stored.name.partition("pcs!slurm-secret-")[2]):
                if visit.action == "RotateSecret":
                    return _rotate(visit, cluster, stored, given.get("ClientRequestToken"))
                if "SecretString" in given or "SecretBinary" in given:
                    message = f"Operation is not allowed on secret {stored.name}, which is managed by pcs."
                    raise Refusal("InvalidRequestException", message)
    return visit.proceed()


def _rotate(visit: Visit, cluster: Cluster, stored: Any, token: str | None) -> Reply:
    version = str(token or visit.state.ids.uuid())
    if stored.is_deleted():
        raise Refusal("InvalidRequestException", f"The secret {stored.name} is marked for deletion.")
    if version not in stored.versions:
        if any("AWSPENDING" in other["version_stages"] for other in stored.versions.values()):
            message = "A previous rotation isn't complete. That rotation will be reattempted."
            raise Refusal("InvalidRequestException", message)
        pending = controller.rotate_secret(visit.state, cluster, version)
        stored.versions[version] = _version(pending, "AWSPENDING", visit.state.timeline.now)
    return json_reply({"ARN": stored.arn, "Name": stored.name, "VersionId": version})


def _version(secret: Secret, stage: str, now: float) -> dict[str, Any]:
    return {
        "createdate": int(now),
        "version_id": secret.version,
        "version_stages": [stage],
        "secret_string": secret.value,
    }
