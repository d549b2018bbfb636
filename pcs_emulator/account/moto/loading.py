"""Patches for speed alone. They keep moto from reading files that no test needs, or that it has read before."""

import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

from botocore.exceptions import UnknownServiceError
from botocore.loaders import Loader
from botocore.regions import EndpointResolver
from moto.core.utils import get_service_model

from pcs_emulator.account.moto.instance_types import MOTO_MODULE


class _Offerings:
    """The instance types of one region, which are read when moto first looks through them."""

    def __init__(self, read: Callable[[], list[dict[str, str]]], location_type: str) -> None:
        self._read = read
        self._location_type = location_type

    def __iter__(self) -> Iterator[dict[str, str]]:
        # The import goes through each list only to add the LocationType, and defines its classes afterwards.
        is_importing = not hasattr(sys.modules[MOTO_MODULE], "InstanceType")
        return iter(() if is_importing else self._listed)

    @functools.cached_property
    def _listed(self) -> list[dict[str, str]]:
        return [offering | {"LocationType": self._location_type} for offering in self._read()]


def defer_offerings(original: Any, resource: str) -> Any:
    """moto would read those of every region, three times over: 70 MiB."""
    location_type = PurePath(resource).parent
    if location_type.parent.name != "instance_type_offerings":
        return original(resource)
    return _Offerings(functools.partial(original, resource), location_type.name)


@functools.cache
def one_loader(original: Any) -> Any:
    """moto makes one for each model, and each lists the folders of all of botocore's services."""
    return original()


@functools.cache
def own_packages(original: Any) -> tuple[str, ...]:
    """moto's server lists its own folder for each request."""
    return tuple(original())


def regions_in_partition(original: Any, session: Any, service_name: str, partition_name: str = "aws") -> list[str]:
    """moto asks several new sessions, and each would read its own copy of botocore's endpoints and the model."""
    return list(_regions_of(service_name).get(partition_name, ()))


def all_regions(original: Any, account: Any, service_name: str) -> list[str]:
    """moto works these out again for each new account, and so for each test."""
    return [region for regions in _regions_of(service_name).values() for region in regions]


@functools.cache
def _regions_of(service: str) -> dict[str, list[str]]:
    try:
        # EC2's model is by far the largest, and `prerequisites` has no other use for it.
        prefix = service if service == "ec2" else get_service_model(service).endpoint_prefix
    except UnknownServiceError:
        return {}
    return _regions_by_prefix().get(prefix, {})


@functools.cache
def _regions_by_prefix() -> dict[str, dict[str, list[str]]]:
    """Then by partition. It is a small part of the file, which is not kept."""
    endpoints = Loader().load_data("endpoints")
    resolver = EndpointResolver(endpoints)
    regions: dict[str, dict[str, list[str]]] = {}
    for partition in endpoints["partitions"]:
        name = partition["partition"]
        for prefix in partition["services"]:
            regions.setdefault(prefix, {})[name] = resolver.get_available_endpoints(prefix, name)
    return regions
