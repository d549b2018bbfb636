"""The resources outside PCS that a call's permissions are judged on: buckets, secrets, queues and keys."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pcs_emulator.account.moto.objects import bucket_owner
from pcs_emulator.account.moto.space import Space
from pcs_emulator.policy.documents import readable
from pcs_emulator.policy.needs import ResourcePolicy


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


def _key(backend: Any, name: str) -> Guarded | None:
    key_id = name.rpartition("/")[2]
    for key in backend.keys.values():
        if key.id == key_id or backend.get_alias_name(name) in key.aliases:
            policy = readable(f"of the key {key.id}", key.policy)
            return Guarded(
                key.arn, ResourcePolicy(policy, backend.account_id, is_required=bool(policy and not key.grants))
            )
    return None


class Finder(NamedTuple):
    members: tuple[str, ...]  # Those of a request that may name the resource.
    find: Callable[[Any, str], Guarded | None]


# By service, as both moto and a signature name it.
FINDERS = {
    "kms": Finder(("KeyId",), _key),
    "secretsmanager": Finder(("SecretId",), _secret),
    "sqs": Finder(("QueueUrl", "QueueName"), _queue),
}
