"""The clusters' secrets in Secrets Manager."""

from collections.abc import Iterable
from typing import Any

from pcs_emulator.account.corrections.secretsmanager import stored_version
from pcs_emulator.account.mirrors.base import RecordMirror
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.pcs.store.facts import ClusterFact, Fact
from pcs_emulator.pcs.store.records import Cluster


class SecretMirror(RecordMirror[Cluster]):
    service, seen_by = "secretsmanager", ("secretsmanager", "ssm", "tagging")

    def note(self, fact: Fact) -> None:
        if isinstance(fact, ClusterFact):
            self.changed(fact.cluster.region.scope, fact.cluster)

    def live(self, scope: Scope) -> Iterable[Cluster]:
        return self.state.region(scope).clusters

    def is_gone(self, record: Cluster) -> bool:
        return record.is_deleted

    def write(self, backend: Any, record: Cluster, shown: Any) -> Any:
        secret, version = record.secret, stored_version(record.secret, "AWSCURRENT")
        if not shown:
            tags = [{"Key": "aws:pcs:cluster-id", "Value": record.id}]
            shown = backend.create_managed_secret(
                "pcs", secret.name, secret.value, tags=tags, version_id=secret.version
            )
            shown.arn, shown.created_date, shown.versions[secret.version] = secret.arn, int(secret.created), version
        elif shown.default_version_id != secret.version:
            shown.reset_default_version(version, secret.version)
            shown.last_rotation_date = int(secret.created)
        shown.last_changed_date = int(secret.created)
        return shown

    def erase(self, backend: Any, record: Cluster, shown: Any) -> None:
        if record.secret.name in backend.secrets:
            backend.secrets.pop(record.secret.name)
