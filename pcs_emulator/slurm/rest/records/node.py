"""A node."""

from pcs_emulator.slurm.model import tres
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.nodes import NodeReport
from pcs_emulator.slurm.rest.records.values import UNSET, ZERO, all_of, moment, number
from pcs_emulator.slurm.rest.versions import ApiVersion, Members

_NO_ENERGY = all_of("average_watts base_consumed_energy consumed_energy previous_consumed_energy last_collected", 0)
_CONSTANT: Members = {
    **all_of(
        """burstbuffer_network_address cluster_name comment extra gpu_spec mcs_label operating_system owner reservation
        specialized_cpus topology""",
        "",
    ),
    **all_of("cpu_binding cpu_load res_cores_per_gpu specialized_cores temporary_disk", 0),
    **all_of("resume_after tls_cert_last_renewal", ZERO),
    **all_of("boards threads", 1),
    **all_of("external_sensors power", {}),
    "cert_flags": [],
    "energy": _NO_ENERGY | {"current_watts": ZERO},
    "free_mem": UNSET,
    "gres_drained": "N/A",
    "next_state_after_reboot": ["INVALID"],
    "port": 6818,
    "tres_weighted": 0.0,
}


def node_record(report: NodeReport, config: Config, version: ApiVersion) -> Members:
    node, hardware, partitions, states, used = report
    instance = node.instance
    has_ever_joined = node.joined_at is not None
    reason_user = config.release.first_reason_user if node.reason_set_by is None else node.reason_set_by
    record = _CONSTANT | {
        "active_features": hardware.features,
        "address": instance.addresses[0] if instance else node.name,
        "alloc_cpus": used.cpus,
        "alloc_idle_cpus": hardware.cpus - used.cpus,
        "alloc_memory": used.memory,
        "architecture": hardware.architecture if has_ever_joined else "",
        "boot_time": moment(node.joined_at),
        "cores": hardware.cores_per_socket,
        "cpus": hardware.cpus,
        "effective_cpus": hardware.cpus,
        "features": hardware.features,
        "gres": ",".join(f"{device.label}:{device.amount}" for device in hardware.devices),
        "gres_used": ",".join(str(used.of(device)) for device in hardware.devices),
        "hostname": node.name,
        "instance_id": instance.id if instance else "",
        "instance_type": instance.type if instance else "",
        "last_busy": moment(None if "POWERED_DOWN" in states else node.last_busy_at),
        "name": node.name,
        "partitions": partitions,
        "real_memory": hardware.memory,
        "reason": node.shown_reason or "",
        "reason_changed_at": moment(node.reason_set_at),
        "reason_set_by_user": reason_user,
        "slurmd_start_time": moment(node.joined_at),
        "sockets": hardware.sockets,
        "specialized_memory": hardware.reserved_memory,
        "state": states,
        "suspend_time": number(node.group.idle_seconds),
        "tres": tres.text(tres.of_hardware(config, hardware)),
        "tres_used": tres.text(tres.of_share(config, used)),
        "version": config.release.full_name if has_ever_joined else "",
        "weight": hardware.weight,
    }
    return version.cut("node", record)
