"""The clusters' secrets in Secrets Manager."""

from collections.abc import Iterable
from typing import Any

from pcs_emulator.account.mirrors.base import RecordMirror
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.pcs.store.facts import ClusterFact, Fact
from pcs_emulator.pcs.store.records import Cluster, Secret


def stored_version(secret: Secret, stage: str) -> dict[str, Any]:
    return {
        "createdate": int(secret.created),
        "version_id": secret.version,
        "version_stages": [stage],
        "secret_string": secret.value,
    }


class SecretMirror(RecordMirror[Cluster]):
    service = "secretsmanager"
    seen_by = ("secretsmanager", "ssm", "tagging")

    def note(self, fact: Fact) -> None:
        if isinstance(fact, ClusterFact):
            self.changed(fact.cluster.region.scope, fact.cluster)

    def live(self, scope: Scope) -> Iterable[Cluster]:
        return self.state.region(scope).clusters

    def is_gone(self, record: Cluster) -> bool:
        return record.is_deleted

    def write(self, backend: Any, record: Cluster, shown: Any) -> Any:
        secret = record.secret
        version = stored_version(secret, "AWSCURRENT")
        if not shown:
            tags = [{"Key": "aws:pcs:cluster-id", "Value": record.id}]
            create = backend.create_managed_secret
            shown = create("pcs", secret.name, secret.value, tags=tags, version_id=secret.version)
            shown.arn = secret.arn
            shown.created_date = int(secret.created)
            shown.versions[secret.version] = version
        elif shown.default_version_id != secret.version:
            shown.reset_default_version(version, secret.version)
            shown.last_rotation_date = int(secret.created)
        shown.last_changed_date = int(secret.created)
        return shown

    def erase(self, backend: Any, record: Cluster, shown: Any) -> None:
        if record.secret.name in backend.secrets:
            backend.secrets.pop(record.secret.name)
