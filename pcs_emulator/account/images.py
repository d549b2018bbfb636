"""The public images of a region, and the public SSM parameters that name them."""

import datetime
import functools
import hashlib
from itertools import product
from typing import NamedTuple

from pcs_emulator.pcs.rules.versions import VERSIONS

PUBLISHED = datetime.datetime(2026, 9, 10)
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
_DEEP_LEARNING = "Deep learning base image for AWS PCS. Slurm: 24.11.7-1, 25.05.7-1, 25.11.2-1"
_BASE_FOR_GPUS = "/aws/service/deeplearning/ami/{}/base-{}/latest/ami-id"
_BASES = {
    "oss-nvidia-driver-gpu": "Base OSS Nvidia Driver GPU AMI",
    "with-single-cuda": "Base AMI with Single CUDA",
    "oss-nvidia-driver": "Base OSS Nvidia Driver AMI",
}
_BASE_KINDS = ("oss-nvidia-driver-gpu", "with-single-cuda")
_BASE_SYSTEMS = ("amazon-linux-2023", "ubuntu-22.04", "ubuntu-24.04")
_OLDER_BASES = (("x86_64", "oss-nvidia-driver", "amazon-linux-2"), ("arm64", "oss-nvidia-driver-gpu", "amazon-linux-2"))


class PublicImage(NamedTuple):
    id: str
    name: str
    architecture: str
    parameter: str | None = None
    description: str | None = None


def _image_id(region: str, name: str) -> str:
    return "ami-0" + hashlib.sha256(f"{region} {name}".encode()).hexdigest()[:16]


@functools.cache
def pcs_images(region: str) -> list[PublicImage]:
    """The newest x86_64 sample comes first."""
    images = []
    for arch in _ARCHITECTURES:
        names = [f"aws-pcs-sample_ami-al2023-{arch}"]
        for system, version in product(("al2023", "amzn2"), VERSIONS):
            names.append(f"aws-pcs-sample_ami-{system}-{arch}-slurm-{version}")
        images += [PublicImage(_image_id(region, name), name, arch) for name in names]
        name = f"aws-pcs-ready-dlami-base-ubuntu2404-{arch}-{PUBLISHED:%Y%m%d}"
        parameter = f"/aws/service/pcs/ami/dlami-base-ubuntu2404/{arch}/latest/ami-id"
        images.append(PublicImage(_image_id(region, name), name, arch, parameter, _DEEP_LEARNING))
    return images


def linux_images(region: str, ids_by_parameter: dict[str, str]) -> list[PublicImage]:
    """One for each of these parameters, and for each usual parameter that they lack."""
    usual = [_AMAZON_LINUX + name.format(arch) for name in _AMAZON_LINUX_NAMES for arch in _ARCHITECTURES]
    usual += [_UBUNTU.format(release, arch, disk) for release, disk in _UBUNTU_DISKS for arch in ("amd64", "arm64")]
    images = []
    for parameter in dict.fromkeys([*ids_by_parameter, *usual]):
        name = parameter.removeprefix(_AMAZON_LINUX).removeprefix("/aws/service/")
        image_id = ids_by_parameter.get(parameter, _image_id(region, name))
        images.append(PublicImage(image_id, name, "arm64" if "arm64" in name else "x86_64", parameter))
    return images + _deep_learning_images(region)


def _deep_learning_images(region: str) -> list[PublicImage]:
    """The bases that images for PCS are built from. They have neither its agent nor Slurm."""
    images = []
    for arch, kind, system in [*product(_ARCHITECTURES, _BASE_KINDS, _BASE_SYSTEMS), *_OLDER_BASES]:
        family = "Deep Learning ARM64" if arch == "arm64" else "Deep Learning"
        name = f"{family} {_BASES[kind]} ({system.replace('-', ' ').title()}) {PUBLISHED:%Y%m%d}"
        images.append(PublicImage(_image_id(region, name), name, arch, _BASE_FOR_GPUS.format(arch, f"{kind}-{system}")))
    return images
