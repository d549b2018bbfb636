"""What FSx refuses of a new file system."""

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.services import references
from pcs_emulator.kernel.errors import Refusal

_LUSTRE_PORT = 988
_CAPACITIES = {"OPENZFS": (64, 524_288), "ONTAP": (1024, 1_048_576), "WINDOWS": (32, 65_536)}
_THROUGHPUTS = {
    ("PERSISTENT_1", "SSD"): (50, 100, 200),
    ("PERSISTENT_1", "HDD"): (12, 40),
    ("PERSISTENT_2", "SSD"): (125, 250, 500, 1000),
}


def check(exchange: Exchange) -> None:
    given = exchange.members
    kind = given["FileSystemType"]
    least, most = _CAPACITIES.get(kind, (0, 2**31))
    if not least <= given.get("StorageCapacity", least) <= most:
        raise Refusal("BadRequest", f"StorageCapacity must be from {least} to {most} GiB for {kind}.")
    if kind == "LUSTRE":
        _check_lustre(given)
    network = [("subnet", subnet_id) for subnet_id in given["SubnetIds"]]
    network += [("security group", group_id) for group_id in given.get("SecurityGroupIds", [])]
    references.check(exchange.state, exchange.scope, network, "InvalidNetworkSettings")
    if kind == "LUSTRE":
        _check_port(exchange, given.get("SecurityGroupIds", []))


def _check_lustre(given: Members) -> None:
    lustre = given.get("LustreConfiguration", {})
    storage = given.get("StorageType", "SSD")
    kind = lustre.get("DeploymentType", "SCRATCH_1")
    throughput = lustre.get("PerUnitStorageThroughput")
    if len(given["SubnetIds"]) != 1:
        raise Refusal("BadRequest", "A Lustre file system takes exactly one subnet.")
    choices = _THROUGHPUTS.get((kind, storage))
    if choices and throughput not in choices:
        raise Refusal("BadRequest", f"PerUnitStorageThroughput must be one of {choices} for {kind} on {storage}.")
    if storage == "HDD":
        small = []
        step = 6000 if throughput == 12 else 1800
    else:
        small = [1200, 2400]
        step = 3600 if kind == "SCRATCH_1" else 2400
    size = given.get("StorageCapacity", step)
    if size not in small and size % step:
        sizes = "".join(f"{allowed}, " for allowed in small)
        raise Refusal("BadRequest", f"StorageCapacity must be {sizes}a multiple of {step} GiB for {kind}, not {size}.")


def _check_port(exchange: Exchange, group_ids: list[str]) -> None:
    groups = [exchange.state.account.security_group(exchange.scope, group_id) for group_id in group_ids]
    rules = [rule for group in groups if group for rule in group.ingress]
    if groups and all(groups) and not any(_LUSTRE_PORT in rule.tcp_ports for rule in rules):
        message = f"The provided security groups do not permit Lustre LNET network traffic on port {_LUSTRE_PORT}"
        raise Refusal("InvalidNetworkSettings", message)
