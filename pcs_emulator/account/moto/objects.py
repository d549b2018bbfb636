"""Finding and making moto's objects, and keeping state of ours beside them. Each loads only the service it needs."""

import datetime
import ipaddress
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any, TypeVar

from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.scope import Scope

T = TypeVar("T")

_PUBLIC_BLOCK = ipaddress.ip_network("198.18.0.0/15")  # Set aside for benchmarks, so it leads to nobody.

# The ids that moto is to give in place of random ones, by the names of `prerequisites`' arguments.
chosen_ids: ContextVar[Mapping[str, str | None]] = ContextVar("chosen_ids")
calling_account: ContextVar[str] = ContextVar("calling_account")  # Of the request that moto is serving.


class DeletedKeys(set[str]):
    """Of an IAM backend. To forget one would make it a key that nobody issued, which is an administrator's."""


def kept(owner: Any, kind: Callable[[], T]) -> T:
    """State of ours that belongs to a backend or another object of moto's, and so goes when that does."""
    ours: dict[object, T] = vars(owner).setdefault("_pcs_emulator", {})
    if kind not in ours:
        ours[kind] = kind()
    return ours[kind]


def moment(time: float) -> datetime.datetime:
    """moto's times are in UTC, and do not say so."""
    return datetime.datetime.fromtimestamp(time, datetime.UTC).replace(tzinfo=None)


def timestamp(time: datetime.datetime) -> float:
    return time.replace(tzinfo=time.tzinfo or datetime.UTC).timestamp()


def new_id(prefix: str) -> str:
    return f"{prefix}-0{secrets.token_hex(8)}"


def public_address(number: int) -> str:
    return str(_PUBLIC_BLOCK[number % _PUBLIC_BLOCK.num_addresses])


def find_subnet(ec2: Any, subnet_id: str) -> Any:
    zones = ec2.subnets.values() if ec2 else ()
    return next((zone[subnet_id] for zone in zones if subnet_id in zone), None)


def set_groups(interface: Any, groups: list[Any]) -> None:
    interface._group_set = list(filter(None, groups))


def every_backend(space: Space, service: str) -> Iterator[Any]:
    return (backend for places in space.accounts(service).values() for backend in places.values())


def bucket_owner(space: Space, bucket: str) -> Any:
    return next((s3 for s3 in every_backend(space, "s3") if bucket in s3.buckets), None)


def find_role(iam: Any, name: str) -> Any:
    roles = iam.roles.values() if iam else ()
    return next((role for role in roles if role.name == name), None)


def find_document(ssm: Any, name: str) -> Any:
    """With all its versions."""
    return ssm._documents.get(name) if ssm else None


def tagged_resources(scope: Scope, ours: list[dict[str, Any]], query: Mapping[str, Any]) -> Iterator[Any]:
    """Ours and those of every service in use, as far as they pass the filters of a GetResources request."""
    from moto.core import resource_tagging as tagging

    resources = [tagging.TaggedResource(**fields) for fields in ours]
    for backend in tagging.iter_taggable_backends(*scope):
        resources += backend.iter_tagged_resources()
    has_wanted_tags = tagging.make_tag_matcher(query.get("TagFilters"))
    for resource in resources:
        is_listed = resource.tags or resource.extra.get("include_untagged")
        is_named = "ResourceARNList" not in query or resource.arn in query["ResourceARNList"]
        is_of_type = tagging.match_resource_type(resource.resource_type, query.get("ResourceTypeFilters"))
        if is_listed and is_named and is_of_type and has_wanted_tags(resource.tags):
            yield resource


def cluster_metric(namespace: str, name: str, cluster_id: str) -> Any:
    from moto.cloudwatch.models import MetricDatum

    return MetricDatum(namespace, name, 0, [{"Name": "ClusterId", "Value": cluster_id}], None, "Count")


def delivery_source(scope: Scope, name: str, arn: str, log_type: str, tags: dict[str, str] | None) -> Any:
    from moto.logs.models import DeliverySource

    return DeliverySource(*scope, name, arn, log_type, tags)


def user_data(encoded: str | None) -> Any:
    from moto.ec2.utils import parse_user_data

    return parse_user_data(encoded)
