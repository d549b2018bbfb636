"""Patches for speed alone. They keep moto from reading files that no test needs, or that it has read before."""

import functools
import os
import sys
from collections import UserList
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from botocore.exceptions import UnknownServiceError
from botocore.loaders import create_loader
from botocore.regions import EndpointResolver
from moto.core.utils import get_service_model
from moto.utilities.utils import load_resource

from pcs_emulator.account.moto.instance_types import MOTO_MODULE


def _is_importing_offerings() -> bool:
    """moto's module reads them first, and defines its classes afterwards."""
    return MOTO_MODULE in sys.modules and not hasattr(sys.modules[MOTO_MODULE], "InstanceType")


class _Offerings(UserList[dict[str, str]]):
    """The instance types of one region, read at their first use. moto keeps the list, so plain moto meets it too."""

    _resource: PurePath

    @classmethod
    def unread(cls, resource: PurePath) -> "_Offerings":
        offerings = cls()
        offerings._resource = resource
        del offerings.data
        return offerings

    @functools.cached_property
    def data(self) -> list[dict[str, str]]:  # type: ignore[override]
        location_type = self._resource.parent.name
        return [offering | {"LocationType": location_type} for offering in load_resource(str(self._resource))]

    def __iter__(self) -> Iterator[dict[str, str]]:
        # The import goes through each list only to add the LocationType.
        return iter(() if _is_importing_offerings() else self.data)


def defer_offerings(original: Any, resource: str) -> Any:
    """moto would read those of every region, three times over: 70 MiB."""
    path = PurePath(resource)
    if "instance_type_offerings" in path.parts and _is_importing_offerings():
        return _Offerings.unread(path)
    return original(resource)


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
    endpoints = create_loader(os.environ.get("AWS_DATA_PATH")).load_data("endpoints")
    resolver = EndpointResolver(endpoints)
    regions: dict[str, dict[str, list[str]]] = {}
    for partition in endpoints["partitions"]:
        name = partition["partition"]
        for prefix in partition["services"]:
            regions.setdefault(prefix, {})[name] = resolver.get_available_endpoints(prefix, name)
    return regions
