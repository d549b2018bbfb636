"""Patches that make each of moto's process-wide stores look up the calling world's private one, if it has one."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from moto.core.base_backend import BackendDict
from moto.core.model_instances import reset_model_data

from pcs_emulator.account.moto.objects import kept
from pcs_emulator.account.moto.patching import blamed, current_space, is_private

DICT_METHODS = (
    *("__contains__", "__delitem__", "__iter__", "__len__", "__setitem__"),
    *("clear", "get", "items", "keys", "pop", "values"),
)
_process_wide_instances: dict[type, list[Any]] = {}


def _store(key: Any, kind: Callable[[], Any], process_wide: Any = None) -> Any:
    space = current_space.get()
    if not space or space.private is None:
        return process_wide
    return space.private.setdefault(key, kind())


def redirect(name: str, original: Any, accounts: Any, *arguments: Any) -> Any:
    if not is_private():
        return original(accounts, *arguments)
    return getattr(_store(accounts, dict), name)(*arguments)


def regions_of(original: Any, accounts: Any, account: str) -> Any:
    if not is_private():
        return original(accounts, account)
    blamed(accounts._create_account_specific_backend, is_ours=False)(account)
    return _store(accounts, dict)[account]


class ServicesInUse:
    """The services that have a backend. moto's reset and its Tagging API go through them."""

    def __init__(self, process_wide: list[Any]) -> None:
        self._process_wide = process_wide

    def __get__(self, *owner: object) -> Any:
        return _store(self, list, self._process_wide)


def index_across_accounts(name: str) -> property:
    """S3 has one of buckets, and Organizations one of members."""

    def read(accounts: Any) -> Any:
        return _store(name, dict, vars(accounts)[name])

    return property(read, lambda accounts, value: vars(accounts).update({name: value}))


def tracked(model: type) -> Any:
    """moto lists every object that it makes, and its S3 closes the files of all that are listed when it resets."""
    return _store(model, list, _process_wide_instances.setdefault(model, vars(model).get("instances_tracked", [])))


def forget_tracked(model: type, empty: list[Any]) -> None:
    vars(model).get("instances_tracked", []).clear()
    _process_wide_instances[model] = empty


def free_addresses(original: Any, subnet: Any) -> Any:
    """moto keeps these in a cache of the process, and with them every subnet's EC2 with all its images."""
    if not is_private():  # Plain moto may be using this subnet too.
        return original(subnet)
    return kept(subnet, subnet.cidr.hosts)


def clear(private: dict[Any, Any] | None) -> None:
    """As moto's own reset, which would also rebuild each backend just before dropping it."""
    for accounts in list(BackendDict._instances):
        for regions in list(accounts.values()):
            if accounts.service_name != "ec2":  # Others may hold files or threads.
                regions.reset()
            regions.clear()  # A cache of moto's keeps `regions` itself alive.
        accounts.clear()
    if private is not None:
        private.clear()
        return
    BackendDict._instances.clear()
    reset_model_data()
    if subnets := sys.modules.get("moto.ec2.models.subnets"):  # Its cache would keep each EC2 alive.
        addresses = subnets.Subnet._base_avail_ip_iterator
        inspect.unwrap(addresses, stop=lambda function: hasattr(function, "cache_clear")).cache_clear()
