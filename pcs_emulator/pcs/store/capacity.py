"""How many instances run, how many a test lets launch and boot, and which groups wait for more."""

from collections import Counter
from dataclasses import dataclass

from pcs_emulator.calls.rules import StandingRule
from pcs_emulator.pcs.store.records import Group, Instance, Node

Pool = tuple[str, str | None]  # An instance type, in one subnet or in all.


@dataclass(eq=False)
class CapacityLimit(StandingRule):
    instance_type: str
    subnet: str | None
    count: int


@dataclass(eq=False)
class FailingBoots(StandingRule):
    node_group: str  # A name, id or ARN.
    times: int  # How many are left.


class Capacity:
    def __init__(self) -> None:
        self.limits: dict[Pool, CapacityLimit] = {}
        self.running: Counter[Pool] = Counter()
        self.reserved: Counter[str | None] = Counter()  # By the id of the reservation.
        self.waiting: dict[Group, None] = {}
        self.spare: set[Node] = set()  # Those whose instances will end for want of jobs.

    def has_room(self, instance_type: str, subnet_id: str) -> bool:
        pools = ((instance_type, None), (instance_type, subnet_id))
        return all(self.running[pool] < self.limits[pool].count for pool in pools if pool in self.limits)

    def count(self, instance: Instance, change: int) -> None:
        self.running[instance.type, None] += change
        self.running[instance.type, instance.subnet_id] += change
        self.reserved[instance.launch.reservation_id] += change
