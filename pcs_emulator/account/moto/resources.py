"""The resource types that moto's own CloudFormation can make, through its models."""

import functools
import importlib.util
import inspect
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib import import_module
from importlib.resources import files
from typing import Any, Protocol

from pcs_emulator.account.moto import amis
from pcs_emulator.account.moto.extras import install_hint
from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.scope import Scope

_PACKAGES = {"elasticloadbalancing": "elb", "elasticloadbalancingv2": "elbv2", "lambda": "awslambda"}
_SAME_NAME = """apigateway autoscaling batch cloudwatch datapipeline ec2 ecs emr events iam iot kinesis logs rds
    redshift route53 sagemaker stepfunctions""".split()  # noqa: SIM905
_LAUNCHERS = ("autoscaling", "ec2", "emr")


class Unable(Exception):
    """moto cannot do it, though AWS could."""


class _Entrance(Protocol):
    def entered(self, service: str, scope: Scope) -> AbstractContextManager[Space]: ...


class Watched(dict[str, Any]):
    """Properties that remember which of them moto has looked at."""

    def __init__(self, properties: dict[str, Any]) -> None:
        super().__init__({name: Watched(part) if isinstance(part, dict) else part for name, part in properties.items()})
        self.read: set[str] = set()

    @property
    def unread_parts(self) -> list[str]:
        """The paths of what moto left in the maps that it picked from. One that it never opened it has kept whole."""
        paths = []
        for name, part in super().items():
            if isinstance(part, Watched) and part.read:
                paths += [f"{name}.{inner}" for inner in (*(part.keys() - part.read), *part.unread_parts)]
        return paths

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        self.read.add(name)
        return super().get(name, default)

    def pop(self, name: str, *default: Any) -> Any:
        self.read.add(name)
        return super().pop(name, *default)

    def items(self) -> Any:
        self.read.update(self)
        return super().items()

    def __deepcopy__(self, memo: Any) -> "Watched":
        return self


@functools.lru_cache(maxsize=512)
def model_of(type_name: str) -> Any:
    """None if moto has none. Raises Unable if it has, but needs an extra."""
    service = type_name.split("::")[1].lower()
    package = service if service in _SAME_NAME else _PACKAGES.get(service)
    if not package:
        return None
    try:
        import_module(f"moto.{package}.models")
    except ModuleNotFoundError as error:
        raise Unable(install_hint(error)) from None
    from moto.core.common_models import CloudFormationModel

    models = CloudFormationModel.__subclasses__()
    return next((model for model in models if model.cloudformation_type() == type_name), None)


@functools.cache
def _load_attribute_errors() -> None:
    """Each model imports this module for an attribute. Its package would import every service, with their extras."""
    name = "moto.cloudformation.exceptions"
    spec = importlib.util.spec_from_file_location(name, str(files("moto") / "cloudformation/exceptions.py"))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    sys.modules.setdefault(name, module)


class MotoResource:
    def __init__(self, gateway: _Entrance, scope: Scope, type_name: str) -> None:
        self._gateway = gateway
        self._scope = scope
        self._type = type_name
        self._model = model_of(type_name)
        self._made: Any = None

    def create(self, name: str, properties: Watched, logical_id: str, stack_id: str) -> str | None:
        """Gives the physical id, if moto has one."""
        names = {"LogicalId": logical_id, "StackId": stack_id, "ResourceType": self._type}
        entry = self._entry(properties)
        with self._calling():
            self._made = self._model.create_from_cloudformation_json(name, entry, *self._scope, **names)
            return self._physical_id()

    def update(self, name: str, properties: Watched) -> None:
        with self._calling():
            self._model.update_from_cloudformation_json(self._made, name, self._entry(properties), *self._scope)

    def delete(self, physical_id: str, properties: dict[str, Any]) -> bool:
        """False if the model has no way to be deleted."""
        delete = getattr(self._made, "delete", None)
        with self._calling():
            if callable(delete) and len(inspect.signature(delete).parameters) == len(self._scope):
                delete(*self._scope)
            elif "delete_from_cloudformation_json" in vars(self._model):
                self._model.delete_from_cloudformation_json(physical_id, self._entry(properties), *self._scope)
            else:
                return False
        return True

    def attribute(self, name: str) -> Any:
        _load_attribute_errors()
        with suppress(Unable, Refusal), self._calling():
            return self._made.get_cfn_attribute(name)
        return None

    def _physical_id(self) -> str | None:
        found = getattr(self._made, "physical_resource_id", None) or getattr(self._made, "arn", None)
        return str(found) if found else None

    def _entry(self, properties: dict[str, Any]) -> dict[str, Any]:
        return {"Type": self._type, "Properties": properties}

    @contextmanager
    def _calling(self) -> Iterator[None]:
        package = self._model.__module__.split(".")[1]
        service = "ec2" if package in _LAUNCHERS else package
        with self._gateway.entered(service, self._scope) as space, space.calling(_unable):
            if package in _LAUNCHERS:
                amis.ec2_backend(space, self._scope, with_default_images=True)
            yield


def _unable(crash: Exception) -> Unable:
    return Unable(f"moto could not handle these properties: {type(crash).__name__}: {crash!s:.300}")
