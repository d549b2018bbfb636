"""Importing this makes each of moto's process-wide stores look up the calling world's private one, if it has one."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from moto.core.base_backend import AccountSpecificBackend, BackendDict, InstanceTrackerMeta
from moto.core.model_instances import reset_model_data

from pcs_emulator.account.moto import deliveries  # noqa: F401  (No backend may run before its HTTP is fenced in.)
from pcs_emulator.account.moto.patching import current_space, patches, require

_READS_AND_WRITES = (
    *("__contains__", "__delitem__", "__iter__", "__len__", "__setitem__"),
    *("clear", "get", "items", "keys", "pop", "values"),
)
_OWNERS_BY_NAME = ("bucket_accounts", "master_accounts")  # S3's and Organizations' indexes across accounts.
_process_wide_instances: dict[type, list[Any]] = {}


def _private(key: Any, kind: Callable[[], Any]) -> Any:
    space = current_space.get()
    if not space or space.private is None:
        return None
    if key not in space.private:
        space.private[key] = kind()
    return space.private[key]


def _redirect(name: str) -> None:
    @patches(BackendDict, name)
    def method(original: Any, accounts: Any, *arguments: Any) -> Any:
        private = _private(accounts, dict)
        return original(accounts, *arguments) if private is None else getattr(private, name)(*arguments)


@patches(BackendDict, "__getitem__")
def _account(original: Any, accounts: Any, account: str) -> Any:
    if (private := _private(accounts, dict)) is None:
        return original(accounts, account)
    if account not in private:
        regions = accounts._use_boto3_regions, accounts._additional_regions
        private.setdefault(account, AccountSpecificBackend(accounts.service_name, account, accounts.backend, *regions))
    return private[account]


def _index(name: str) -> property:
    def read(accounts: Any) -> Any:
        private = _private(name, dict)
        return vars(accounts)[name] if private is None else private

    return property(read, lambda accounts, value: vars(accounts).update({name: value}))


def _tracked(model: type) -> list[Any]:
    """moto lists every object that it makes, and its S3 closes the files of all that are listed when it resets."""
    if (private := _private(model, list)) is not None:
        return private  # type: ignore[no-any-return]
    return _process_wide_instances.setdefault(model, vars(model).get("instances_tracked", []))


def _forget_tracked(model: type, empty: list[Any]) -> None:
    vars(model).get("instances_tracked", []).clear()
    _process_wide_instances[model] = empty


for _name in _READS_AND_WRITES:
    _redirect(_name)
for _name in _OWNERS_BY_NAME:
    setattr(BackendDict, _name, _index(_name))
InstanceTrackerMeta.instances_tracked = property(_tracked, _forget_tracked)


def clear(private: dict[Any, Any] | None) -> None:
    """As moto's own reset, which would also rebuild each backend just before dropping it."""
    in_use = require(BackendDict, "_instances") if private is None else list(private)
    for accounts in [each for each in in_use if isinstance(each, BackendDict)]:
        for regions in list(accounts.values()):
            if accounts.service_name != "ec2":  # Others may hold files or threads.
                regions.reset()
            regions.clear()  # A cache of moto's keeps `regions` itself alive.
        accounts.clear()
    if private is None:
        in_use.clear()
        reset_model_data()
        if subnets := sys.modules.get("moto.ec2.models.subnets"):  # Its cache would keep each EC2 alive.
            inspect.unwrap(
                subnets.Subnet._base_avail_ip_iterator, stop=lambda f: hasattr(f, "cache_clear")
            ).cache_clear()
    else:
        private.clear()
