"""A node in full. The spaces at the ends of some values are Slurm's."""

from collections.abc import Iterator

from pcs_emulator.slurm.cli import words
from pcs_emulator.slurm.cli.scontrol.request import NULL, ControlRequest, ShownRecord
from pcs_emulator.slurm.model import tres
from pcs_emulator.slurm.model.nodes import NodeReport

_PORT = 6818
# Not the order that the REST API has.
_FLAG_ORDER = (
    *("CLOUD", "COMPLETING", "DRAIN", "FAIL", "MAINTENANCE", "POWER_DOWN", "POWERED_DOWN"),
    *("NOT_RESPONDING", "PLANNED", "POWERING_UP", "POWERING_DOWN"),
)


def node_records(request: ControlRequest, reports: list[NodeReport]) -> Iterator[ShownRecord]:
    planned = {node for start in request.invocation.controller.plan().values() for node in start.nodes}
    return (_record(request, report, report.node in planned) for report in reports)


def _record(request: ControlRequest, report: NodeReport, is_planned: bool) -> ShownRecord:
    node, hardware, partitions, states, used = report
    invocation = request.invocation
    config = invocation.config
    instance = node.instance
    has_ever_joined = node.joined_at is not None
    joined_at = words.moment(invocation, node.joined_at, unset="None")
    features = ",".join(hardware.features)
    is_detailed = request.line.has("details")
    return [
        {
            "NodeName": node.name,
            "Arch": hardware.architecture if has_ever_joined else None,
            "CoresPerSocket": f"{hardware.cores_per_socket} ",
        },
        {
            "CPUAlloc": used.cpus,
            "CPUEfctv": hardware.cpus,
            "CPUTot": hardware.cpus,
            "CPULoad": "N/A" if node.is_up else "0.00",  # Nothing is measured.
        },
        {"AvailableFeatures": features},
        {"ActiveFeatures": features},
        {"Gres": ",".join(f"{device.label}:{device.amount}" for device in hardware.devices) or NULL},
        {"GresDrain": "N/A" if is_detailed else None},
        {"GresUsed": ",".join(str(used.of(device)) for device in hardware.devices) or NULL if is_detailed else None},
        {
            "NodeAddr": instance.addresses[0] if instance else node.name,
            "NodeHostName": node.name,
            "Port": _PORT if has_ever_joined else f"{_PORT} ",
            "Version": config.release.full_name if has_ever_joined else None,
        },
        {"OS": "Linux " if has_ever_joined else None},
        {
            "RealMemory": hardware.memory,
            "AllocMem": used.memory,
            "FreeMem": "N/A",
            "Sockets": hardware.sockets,
            "Boards": 1,
        },
        {"MemSpecLimit": hardware.reserved_memory or None},
        {
            "State": _state(states, is_planned),
            "ThreadsPerCore": 1,
            "TmpDisk": 0,
            "Weight": hardware.weight,
            "Owner": "N/A",
            "MCS_label": "N/A",
        },
        {"Partitions": f"{','.join(partitions)} " if partitions else None},
        {"BootTime": joined_at, "SlurmdStartTime": joined_at},
        {
            "LastBusyTime": words.moment(invocation, None if "POWERED_DOWN" in states else node.last_busy_at),
            "ResumeAfterTime": "None",
        },
        {"CfgTRES": tres.text(tres.of_hardware(config, hardware))},
        {"AllocTRES": tres.text(tres.of_share(config, used))},
        {"CurrentWatts": 0, "AveWatts": 0},
        {"Reason": _reason(request, report)},
        {"InstanceId": instance.id, "InstanceType": instance.type} if instance and is_detailed else {},
    ]


def _state(states: list[str], is_planned: bool) -> str:
    base, *flags = states
    if is_planned and base != "ALLOCATED":
        flags.append("PLANNED")
    return "+".join([base, *sorted(flags, key=_FLAG_ORDER.index)])


def _reason(request: ControlRequest, report: NodeReport) -> str | None:
    node = report.node
    if not (node.shown_reason and node.reason_set_at):
        return node.shown_reason or None
    return f"{node.shown_reason} [{node.reason_set_by}@{words.moment(request.invocation, node.reason_set_at)}]"
