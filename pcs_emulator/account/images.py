"""The public images of a region, and the public SSM parameters that name them."""

import datetime
import functools
import hashlib
from contextvars import ContextVar
from typing import Any, NamedTuple

from moto.ec2.models.amis import Ami, AmiBackend
from moto.ec2.models.subnets import Subnet
from moto.utilities.utils import load_resource

from pcs_emulator.account.moto.patching import current_space, patches
from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.pcs.rules.versions import VERSIONS

_AMAZON_ACCOUNT = "137112412989"
_ARCHITECTURES = ("x86_64", "arm64")
_AMAZON_LINUX = "/aws/service/ami-amazon-linux-latest/"
_AMAZON_LINUX_NAMES = (
    "al2023-ami-kernel-default-{}",
    "al2023-ami-kernel-6.1-{}",
    "al2023-ami-kernel-6.12-{}",
    "al2023-ami-minimal-kernel-default-{}",
    "amzn2-ami-hvm-{}-gp2",
    "amzn2-ami-kernel-5.10-hvm-{}-gp2",
)
_UBUNTU = "/aws/service/canonical/ubuntu/server/{}/stable/current/{}/hvm/ebs-{}/ami-id"
_UBUNTU_DISKS = (("22.04", "gp2"), ("24.04", "gp3"))
_PUBLISHED = datetime.datetime(2026, 9, 10)
_DEEP_LEARNING = "Deep learning base image for AWS PCS. Slurm: 24.11.7-1, 25.05.7-1, 25.11.2-1"
_LACKS_DEFAULTS = "_pcs_lacks_default_images"


class Image(NamedTuple):
    id: str
    name: str
    architecture: str
    parameter: str | None = None


def _image(region: str, name: str, architecture: str, parameter: str | None = None) -> Image:
    return Image("ami-0" + hashlib.sha256(f"{region} {name}".encode()).hexdigest()[:16], name, architecture, parameter)


@functools.cache
def pcs_images(region: str) -> list[Image]:
    """The newest x86_64 sample comes first."""
    images = []
    for arch in _ARCHITECTURES:
        names = [f"aws-pcs-sample_ami-al2023-{arch}"]
        names += [f"aws-pcs-sample_ami-{os}-{arch}-slurm-{v}" for os in ("al2023", "amzn2") for v in VERSIONS]
        images += [_image(region, name, arch) for name in names]
        parameter = f"/aws/service/pcs/ami/dlami-base-ubuntu2404/{arch}/latest/ami-id"
        images.append(
            _image(region, f"aws-pcs-ready-dlami-base-ubuntu2404-{arch}-{_PUBLISHED:%Y%m%d}", arch, parameter)
        )
    return images


@functools.cache
def _linux_images(region: str) -> list[Image]:
    """One for each of moto's Amazon Linux parameters, and for each usual parameter that moto lacks."""
    try:
        listed = {p["Name"]: p["Value"] for p in load_resource(f"ssm/resources/ami-amazon-linux-latest/{region}.json")}
    except FileNotFoundError:
        listed = {}
    usual = [_AMAZON_LINUX + name.format(arch) for name in _AMAZON_LINUX_NAMES for arch in _ARCHITECTURES]
    usual += [_UBUNTU.format(release, arch, disk) for release, disk in _UBUNTU_DISKS for arch in ("amd64", "arm64")]
    images = []
    for parameter in dict.fromkeys([*listed, *usual]):
        name = parameter.removeprefix(_AMAZON_LINUX).removeprefix("/aws/service/")
        image = _image(region, name, "arm64" if "arm64" in name else "x86_64", parameter)
        images.append(image._replace(id=listed.get(parameter, image.id)))
    return images


_is_deferring: ContextVar[bool] = ContextVar("is_deferring", default=False)


@patches(Subnet)
def _base_avail_ip_iterator(original: Any, subnet: Any) -> Any:
    """moto keeps this in a cache of the process, and with it every subnet's EC2 with all its images."""
    if (space := current_space.get()) and space.private is None:  # Plain moto may be using this subnet too.
        return original(subnet)
    return vars(subnet).setdefault("_pcs_hosts", subnet.cidr.hosts())


@patches(AmiBackend)
def _load_amis(original: Any, ec2: Any) -> None:
    if _is_deferring.get():
        setattr(ec2, _LACKS_DEFAULTS, True)
    else:
        original(ec2)


def ec2_backend(space: Space, scope: Scope, with_default_images: bool) -> Any:
    """moto's thousand default images take most of the time of a short test, so they wait until they matter.

    Not so in a borrowed account, where moto is also called without us.
    """
    token = _is_deferring.set(space.ownership != "borrowed")
    try:
        ec2 = space.backend("ec2", scope)
    finally:
        _is_deferring.reset(token)
    add(ec2, pcs_images(scope.region))
    if with_default_images:
        if getattr(ec2, _LACKS_DEFAULTS, False):
            setattr(ec2, _LACKS_DEFAULTS, False)
            ec2._load_amis()
        add(ec2, _linux_images(scope.region))
    return ec2


def exists(space: Space, scope: Scope, image_id: str) -> bool:
    return any(image_id in ec2_backend(space, scope, with_defaults).amis for with_defaults in (False, True))


def add(ec2: Any, images: list[Image]) -> None:
    for image in images:
        if image.id not in ec2.amis:
            ec2.amis[image.id] = Ami(
                ec2,
                image.id,
                name=image.name,
                description=_DEEP_LEARNING if image.name.startswith("aws-pcs-ready-dlami") else image.name,
                owner_id=_AMAZON_ACCOUNT,
                owner_alias="amazon",
                public=True,
                architecture=image.architecture,
                virtualization_type="hvm",
                root_device_type="ebs",
                root_device_name="/dev/xvda",
                creation_date=_PUBLISHED,
            )


def publish_parameters(ssm: Any, scope: Scope) -> None:
    from moto.ssm.models import Parameter

    parameters = ssm._parameters
    for image in (*pcs_images(scope.region), *_linux_images(scope.region)):
        if image.parameter and image.parameter not in parameters:
            parameters[image.parameter].append(
                Parameter(scope.account, image.parameter, image.id, "String", None, None, None, _PUBLISHED, 1, "text")
            )
