"""The catalogue of instance types."""

import functools
import gzip
import json
import sys
from pathlib import Path
from typing import Any

from pcs_emulator.kernel.packages import package_file
from pcs_emulator.pcs.account import InstanceType

MOTO_MODULE = "moto.ec2.models.instance_types"


@functools.cache
def by_name() -> dict[str, InstanceType]:
    """moto's catalogue. Unless moto has it already, it is read as a file: importing its EC2 would cost far more."""
    loaded = getattr(sys.modules.get(MOTO_MODULE), "INSTANCE_TYPES", None)
    facts_by_name = loaded or _read(package_file("moto", "ec2/resources/instance_types.json.gz"))
    return {name: _instance_type(facts) for name, facts in facts_by_name.items()}


@functools.cache
def names_in_model() -> frozenset[str]:
    """botocore has some that moto lacks."""
    from botocore.loaders import Loader

    return frozenset(Loader().load_service_model("ec2", "service-2")["shapes"]["InstanceType"]["enum"])


@functools.lru_cache(maxsize=8)
def offerings(region: str) -> dict[str, set[str]]:
    """By zone. Empty for a region that moto has not recorded."""
    recorded = package_file("moto", f"ec2/resources/instance_type_offerings/availability-zone/{region}.json.gz")
    by_zone: dict[str, set[str]] = {}
    if recorded.is_file():
        for offering in _read(recorded):
            by_zone.setdefault(offering["Location"], set()).add(offering["InstanceType"])
    return by_zone


def _read(path: Path) -> Any:
    return json.loads(gzip.decompress(path.read_bytes()))


def _instance_type(facts: dict[str, Any]) -> InstanceType:
    gpus = facts.get("GpuInfo", {}).get("Gpus", [])
    vcpus = facts["VCpuInfo"]["DefaultVCpus"]
    return InstanceType(
        architecture=max(facts["ProcessorInfo"]["SupportedArchitectures"]),  # x86_64 rather than i386
        vcpus=vcpus,
        cores=facts["VCpuInfo"].get("DefaultCores", vcpus),
        gpus=sum(gpu.get("Count", 0) for gpu in gpus),
        has_nvidia_gpus=any(gpu.get("Manufacturer") == "NVIDIA" for gpu in gpus),
        gpu_name=gpus[0].get("Name", "") if gpus else "",
        memory_mib=facts["MemoryInfo"]["SizeInMiB"],
        has_efa=facts.get("NetworkInfo", {}).get("EfaSupported", True),
    )
