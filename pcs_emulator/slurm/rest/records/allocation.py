"""The cores, memory and devices that a job has on each of its nodes."""

import functools

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.job import Job, Run
from pcs_emulator.slurm.model.shares import Share
from pcs_emulator.slurm.rest.records.values import UNSET
from pcs_emulator.slurm.rest.versions import ApiVersion, Members


def job_resources(config: Config, job: Job, run: Run, version: ApiVersion) -> Members:
    allocation = [
        {
            "index": index,
            "name": node.name,
            "cpus": {"count": share.cpus, "used": 0},
            "memory": {"used": 0, "allocated": share.memory},
            "sockets": _sockets(*_shape(config, node, share), share.cores),
        }
        for index, (node, share) in enumerate(run.shares.items())
    ]
    partition = config.partitions.get(job.partitions[0])
    is_whole = job.demand.is_exclusive or bool(partition and partition.is_exclusive)
    return {
        "select_type": [version.selection_prefix + config.selection_unit],
        "nodes": {
            "count": len(allocation),
            "select_type": ["ONE_ROW"],
            "list": run.node_list,
            "whole": is_whole,
            "allocation": allocation,
        },
        "cpus": max(job.demand.cpus, len(allocation)) if is_whole else run.cpus,
        "threads_per_core": UNSET,
    }


def layout(config: Config, run: Run) -> list[Members]:
    nodes = []
    for node, share in run.shares.items():
        sockets, cores_per_socket = _shape(config, node, share)
        gres = [
            {"name": held.device.name, "type": held.device.type, "count": held.amount, "index": hex(held.indexes)}
            for held in share.devices
        ]
        nodes.append(
            {
                "node": node.name,
                "sockets_per_node": sockets,
                "cores_per_socket": cores_per_socket,
                "mem_alloc": share.memory,
                "core_bitmap": hex(share.cores),
                "channel": UNSET,
                "gres": gres,
            }
        )
    return nodes


def _shape(config: Config, node: Node, share: Share) -> tuple[int, int]:
    """Sockets, and cores in each. The node's group may be gone."""
    hardware = config.hardware.get(node.group)
    return (hardware.sockets, hardware.cores_per_socket) if hardware else (share.cores.bit_length(), 1)


@functools.lru_cache(maxsize=256)
def _sockets(socket_count: int, cores_per_socket: int, held: int) -> list[Members]:
    def core(socket: int, index: int) -> Members:
        is_held = held >> (socket * cores_per_socket + index) & 1
        return {"index": index, "status": ["ALLOCATED" if is_held else "UNALLOCATED"]}

    return [
        {"index": socket, "cores": [core(socket, index) for index in range(cores_per_socket)]}
        for socket in range(socket_count)
    ]
