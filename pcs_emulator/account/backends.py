"""moto's state, which belongs to the process and is not thread-safe."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from pcs_emulator.service.account import Scope

# Taken after an emulator's own lock, never before it.
LOCK = threading.RLock()
_GLOBAL_SERVICES = ("iam", "s3", "sts")


def _place(service: str, scope: Scope) -> str:
    return scope.partition if service in _GLOBAL_SERVICES else scope.region


def _all_accounts(service: str, module: Any) -> Any:
    return getattr(module, f"{service.removeprefix('aws')}_backends", None)


def backend(service: str, scope: Scope) -> Any:
    return _all_accounts(service, import_module(f"moto.{service}.models"))[scope.account][_place(service, scope)]


def in_use(service: str) -> dict[str, Any]:
    """A service's backends by account. Loads nothing: what was never loaded holds nothing of a user's."""
    return _all_accounts(service, sys.modules.get(f"moto.{service}.models")) or {}


def existing(service: str, scope: Scope) -> Any:
    return in_use(service).get(scope.account, {}).get(_place(service, scope))


def reset() -> None:
    """As moto's own reset, which would also rebuild each backend just before dropping it."""
    from moto.core.base_backend import BackendDict
    from moto.core.model_instances import reset_model_data

    with LOCK:
        all_services = BackendDict._instances
        for accounts in all_services:
            if accounts.service_name != "ec2":  # Others may hold files or threads.
                for regions in accounts.values():
                    regions.reset()
            accounts.clear()
        all_services.clear()
        reset_model_data()


@contextmanager
def overriding(target: Any, **attributes: Any) -> Iterator[None]:
    """Change a moto object for the length of one call, so that nothing of ours stays behind in it."""
    originals = {name: vars(target)[name] for name in attributes if name in vars(target)}
    for name, value in attributes.items():
        setattr(target, name, value)
    try:
        yield
    finally:
        for name in attributes:
            if name in originals:
                setattr(target, name, originals[name])
            else:
                delattr(target, name)
