"""The public images in moto's EC2, and the parameters that name them in its SSM."""

import functools
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from pcs_emulator.account import images
from pcs_emulator.account.moto.objects import kept
from pcs_emulator.account.moto.patching import setting
from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.scope import Scope

_AMAZON_ACCOUNT = "137112412989"
_is_deferring: ContextVar[bool] = ContextVar("is_deferring", default=False)


@dataclass
class _DefaultImages:
    are_lacking: bool = False


def defer_defaults(original: Any, ec2: Any) -> None:
    kept(ec2, _DefaultImages).are_lacking = _is_deferring.get()
    if not _is_deferring.get():
        original(ec2)


def ec2_backend(space: Space, scope: Scope, with_default_images: bool) -> Any:
    """moto's thousand default images take most of the time of a short test, so they wait until they matter.

    Not so in a borrowed account, where moto is also called without us.
    """
    with setting(_is_deferring, space.ownership != "borrowed"):
        ec2 = space.backend("ec2", scope)
    add(ec2, images.pcs_images(scope.region))
    if with_default_images:
        if kept(ec2, _DefaultImages).are_lacking:
            ec2._load_amis()
        add(ec2, _linux_images(scope.region))
    return ec2


@functools.cache
def _linux_images(region: str) -> list[images.PublicImage]:
    from moto.utilities.utils import load_resource

    try:
        parameters = load_resource(f"ssm/resources/ami-amazon-linux-latest/{region}.json")
    except FileNotFoundError:
        parameters = []
    return images.linux_images(region, {parameter["Name"]: parameter["Value"] for parameter in parameters})


def find(space: Space, scope: Scope, image_id: str) -> Any:
    """The default images are loaded only for one of their own."""
    if image := ec2_backend(space, scope, with_default_images=False).amis.get(image_id):
        return image
    return ec2_backend(space, scope, image_id in _default_ids(scope.region)).amis.get(image_id)


@functools.cache
def _default_ids(region: str) -> frozenset[str]:
    from moto.ec2.models.amis import AMIS
    from moto.utilities.utils import load_resource

    listed = list(AMIS)
    for folder in ("latest_amis", "ecs/optimized_amis"):
        with suppress(FileNotFoundError):
            listed += load_resource(f"ec2/resources/{folder}/{region}.json")
    return frozenset({image["ami_id"] for image in listed} | {image.id for image in _linux_images(region)})


def add(ec2: Any, wanted: list[images.PublicImage]) -> None:
    from moto.ec2.models.amis import Ami

    for image in wanted:
        if image.id not in ec2.amis:
            ec2.amis[image.id] = Ami(
                ec2,
                image.id,
                name=image.name,
                description=image.description or image.name,
                owner_id=_AMAZON_ACCOUNT,
                owner_alias="amazon",
                public=True,
                architecture=image.architecture,
                virtualization_type="hvm",
                root_device_type="ebs",
                root_device_name="/dev/xvda",
                creation_date=images.PUBLISHED,
            )


def publish_parameters(ssm: Any, scope: Scope) -> None:
    from moto.ssm.models import Parameter

    for image in (*images.pcs_images(scope.region), *_linux_images(scope.region)):
        name = image.parameter
        if name and name not in ssm._parameters:
            made = Parameter(scope.account, name, image.id, "String", None, None, None, images.PUBLISHED, 1, "text")
            ssm._parameters[name].append(made)
