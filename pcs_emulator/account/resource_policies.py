"""The resources outside PCS that a call's permissions are judged on: buckets, secrets, queues, topics and keys."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pcs_emulator.account.moto.objects import bucket_owner
from pcs_emulator.account.moto.space import Space
from pcs_emulator.policy.documents import readable
from pcs_emulator.policy.needs import ResourcePolicy

_KEY_ID_LENGTH = 36


class Guarded(NamedTuple):
    arn: str
    policy: ResourcePolicy


def of_bucket(space: Space, name: str) -> ResourcePolicy | None:
    if not (s3 := bucket_owner(space, name)):
        return None
    return ResourcePolicy(readable(f"of the bucket {name}", s3.buckets[name].policy), s3.account_id, has_acls=True)


def _secret(backend: Any, secret_id: str) -> Guarded | None:
    if secret_id not in backend.secrets:
        return None
    secret = backend.secrets[secret_id]
    policy = readable(f"of the secret {secret.name}", secret.policy)
    return Guarded(secret.arn, ResourcePolicy(policy, backend.account_id))


def _queue(backend: Any, url_or_name: str) -> Guarded | None:
    if not (queue := backend.queues.get(url_or_name.rpartition("/")[2])):
        return None
    policy = readable(f"of the queue {queue.name}", queue.policy)
    return Guarded(queue.queue_arn, ResourcePolicy(policy, backend.account_id))


def _topic(backend: Any, arn: str) -> Guarded | None:
    if not (topic := backend.topics.get(arn)):
        return None
    return Guarded(arn, ResourcePolicy(readable(f"of the topic {topic.name}", topic.policy), backend.account_id))


def _key(backend: Any, name: str | bytes) -> Guarded | None:
    if isinstance(name, bytes):  # moto's ciphertext starts with its key's id.
        name = name[:_KEY_ID_LENGTH].decode(errors="replace")
    key_id = name.rpartition("/")[2]
    for key in backend.keys.values():
        if key.id == key_id or backend.get_alias_name(name) in key.aliases:
            policy = readable(f"of the key {key.id}", key.policy)
            grants = readable(
                f"of the grants of {key.id}", {"Statement": list(map(_as_statement, key.grants.values()))}
            )
            return Guarded(key.arn, ResourcePolicy(policy + grants, backend.account_id, is_required=bool(policy)))
    return None


def _as_statement(grant: Any) -> dict[str, Any]:
    actions = [f"kms:{operation}" for operation in grant.operations or ()]
    statement = {"Effect": "Allow", "Principal": {"AWS": grant.grantee_principal}, "Action": actions}
    if grant.constraints:  # A key that we do not know, so that a call which rests on the grant is listed.
        statement["Condition"] = {"Null": {"kms:EncryptionContextKeys": "false"}}
    return statement


class Finder(NamedTuple):
    members: tuple[str, ...]  # Those of a request that may name the resource.
    find: Callable[[Any, Any], Guarded | None]


# By service, as both moto and a signature name it.
FINDERS = {
    "kms": Finder(("KeyId", "CiphertextBlob"), _key),
    "secretsmanager": Finder(("SecretId",), _secret),
    "sns": Finder(("TopicArn", "TargetArn"), _topic),
    "sqs": Finder(("QueueUrl", "QueueName"), _queue),
}
