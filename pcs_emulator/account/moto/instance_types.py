"""The catalogue of instance types."""

import functools
import gzip
import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pcs_emulator.pcs.account import InstanceType


@functools.cache
def by_name() -> dict[str, InstanceType]:
    """moto's catalogue, read as a file: importing its EC2 would cost a second and 150 MiB."""
    package = find_spec("moto")
    assert package and package.origin
    catalogue = Path(package.origin).parent / "ec2/resources/instance_types.json.gz"
    facts_by_name = json.loads(gzip.decompress(catalogue.read_bytes()))
    return {name: _instance_type(facts) for name, facts in facts_by_name.items()}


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
    )
