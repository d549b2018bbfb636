"""What jobs hold of a node."""

from collections.abc import Iterable
from typing import NamedTuple

from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.config import Device

MOST_INDEXED_DEVICES = 64  # More of a kind are a plain amount, such as a bandwidth.


class DeviceShare(NamedTuple):
    device: Device
    amount: int
    indexes: int  # A bit for each.

    def __str__(self) -> str:
        listed = hostlist.ranges(index for index in range(MOST_INDEXED_DEVICES) if self.indexes >> index & 1)
        return f"{self.device.label}:{self.amount}(IDX:{listed or 'N/A'})"


class Share(NamedTuple):
    cores: int = 0  # A bit for each.
    memory: int = 0  # In MB, if the cluster counts it.
    devices: tuple[DeviceShare, ...] = ()
    tasks: int = 0

    @property
    def cpus(self) -> int:
        return self.cores.bit_count()

    def of(self, device: Device) -> DeviceShare:
        amount = 0
        indexes = 0
        for held in self.devices:
            if held.device.label == device.label:
                amount += held.amount
                indexes |= held.indexes
        return DeviceShare(device, amount, indexes)


def together(shares: Iterable[Share]) -> Share:
    cores = 0
    memory = 0
    devices: list[DeviceShare] = []
    for share in shares:
        cores |= share.cores
        memory += share.memory
        devices += share.devices
    return Share(cores, memory, tuple(devices))
