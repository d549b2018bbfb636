"""The paths for the controller, its nodes and its partitions."""

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm import commands, hostlist
from pcs_emulator.slurm.config import Partition
from pcs_emulator.slurm.description import Members
from pcs_emulator.slurm.errors import Code, SlurmError
from pcs_emulator.web.slurm.call import RestRequest, route
from pcs_emulator.web.slurm.jobs import changed_since
from pcs_emulator.web.slurm.values import INFINITE, UNSET, ZERO, each, moment, number

_NODE_STATES = "DOWN DRAIN FAIL IDLE POWER_DOWN POWER_UP RESUME UNDRAIN"
_NODE: Members = {
    **each(
        """architecture burstbuffer_network_address cluster_name comment extra gpu_spec mcs_label operating_system owner
        reason_set_by_user reservation specialized_cpus topology version""",
        "",
    ),
    **each("cpu_binding cpu_load res_cores_per_gpu specialized_cores temporary_disk", 0),
    **each("last_busy reason_changed_at resume_after tls_cert_last_renewal", ZERO),
    **each("boards threads", 1),
    "cert_flags": [],
    "energy": each("average_watts base_consumed_energy consumed_energy previous_consumed_energy last_collected", 0)
    | {"current_watts": ZERO},
    "free_mem": UNSET,
    "gres_drained": "N/A",
    "next_state_after_reboot": ["INVALID"],
    "port": 6818,
}
# Nothing here has cycles, threads or a backfill pass to count.
_STATISTICS: Members = {
    **each(
        """agent_count agent_queue_size agent_thread_count bf_backfilled_het_jobs bf_backfilled_jobs bf_cycle_counter
        bf_cycle_last bf_cycle_max bf_cycle_mean bf_cycle_sum bf_depth_mean bf_depth_mean_try bf_depth_sum
        bf_depth_try_sum bf_last_backfilled_jobs bf_last_depth bf_last_depth_try bf_queue_len bf_queue_len_mean
        bf_queue_len_sum bf_table_size bf_table_size_mean bf_table_size_sum dbd_agent_queue_size gettimeofday_latency
        schedule_cycle_depth schedule_cycle_last schedule_cycle_max schedule_cycle_mean schedule_cycle_mean_depth
        schedule_cycle_per_minute schedule_cycle_sum schedule_cycle_total schedule_queue_length""",
        0,
    ),
    **each("pending_rpcs pending_rpcs_by_hostlist rpcs_by_message_type rpcs_by_user", []),
    "bf_active": False,
    "bf_exit": each("bf_max_job_start bf_max_job_test bf_max_time bf_node_space_size end_job_queue state_changed", 0),
    "bf_when_last_cycle": ZERO,
    "schedule_exit": each("default_queue_depth end_job_queue licenses max_job_start max_rpc_cnt max_sched_time", 0),
    "server_thread_count": 1,
}


@route("GET /slurm/ping")
def ping(call: RestRequest) -> Members:
    is_up = call.is_authenticated
    shown: Members = {"hostname": "slurmctld-primary", "responding": is_up, "latency": 1000, "primary": True}
    if call.version >= 45:
        return {"pings": [shown | {"status": (Code.NONE if is_up else Code.AUTHENTICATION).text}]}
    return {"pings": [shown | {"pinged": "UP" if is_up else "DOWN", "mode": "primary"}]}


@route(
    "GET /slurm/diag",
    failure="slurm_get_statistics() failed to get slurmctld statistics",
    source="op_handler_diag",
)
def diag(call: RestRequest) -> Members:
    scheduler, totals = call.scheduler, call.scheduler.totals
    ended = {
        "jobs_completed": totals["COMPLETED"],
        "jobs_canceled": totals["CANCELLED"],
        "jobs_failed": totals["FAILED"],
    }
    return {
        "statistics": _STATISTICS
        | ({"parts_packed": 0} if call.version < 45 else {})
        | each("req_time job_states_ts", moment(scheduler.now))
        | {
            "req_time_start": moment(scheduler.started_at),
            "jobs_submitted": totals["submitted"],
            "jobs_started": totals["started"],
        }
        | {
            f"jobs_{state.lower()}": sum(job.weight for job in scheduler.jobs.values() if job.state == state)
            for state in ("PENDING", "RUNNING")
        }
        | ended
    }


@route(
    "GET /slurm/licenses", empty={"licenses": []}, failure="Unable to query licenses", source="slurm_load_licenses()"
)
def licenses(call: RestRequest) -> Members:
    pairs = [each.partition(":") for each in sorted(call.scheduler.config.options("Licenses"))]
    counts = {name: int(count) if count.isdecimal() and len(count) < 10 else 1 for name, _, count in pairs}
    if not counts:
        call.warn("Zero licenses to dump")
    shown = [
        {"LicenseName": name, "Total": count, "Used": 0, "Free": count, "Remote": False}
        for name, count in counts.items()
    ]
    return {"licenses": shown, "last_update": moment(call.scheduler.now)}


@route(
    "GET /slurm/reservations",
    "GET /slurm/reservation/*",
    failure="Unable to query reservations",
    source="slurm_load_reservations()",
)
def reservations(call: RestRequest) -> Members:
    """None can be made."""
    if call.name:
        raise SlurmError(Code.NONE)
    return {"reservations": [], "last_update": moment(call.scheduler.now)}


@route("GET /slurm/shares", failure="slurm_associations_get_shares() failed")
def shares(call: RestRequest) -> Members:
    """There is no fair share here."""
    if not call.scheduler.config.has_accounting:
        call.warn("Shares list is empty because slurm accounting storage is disabled.")
    return {"shares": {"shares": [], "total_shares": 0}}


@route("GET /slurm/reconfigure", failure="slurm_reconfigure() failed", source="op_handler_reconfigure")
def reconfigure(call: RestRequest) -> Members:
    if not call.user.is_root:
        raise SlurmError(Code.USER)
    call.scheduler.cluster_changed()
    return {}


def _node(call: RestRequest, node: Node) -> Members:
    config, instance = call.scheduler.config, node.instance
    hardware, shares = config.hardware[node.group], call.scheduler.shares_on(node)
    used, started = (
        sum(share.cpus for share in shares),
        moment(instance.launched_at if instance and instance.has_joined else 0),
    )
    gres = [
        (":".join(filter(None, (name, kind))), count, sum(sum(share.gres[place : place + 1]) for share in shares))
        for place, (name, kind, count) in enumerate(hardware.gres)
    ]
    older = {"external_sensors": {}, "power": {}, "tres_weighted": float(used)}
    return (_NODE | (older if call.version < 45 else {"suspend_time": number(node.group.idle_seconds)})) | {
        **each("name hostname", node.name),
        **each("cpus effective_cpus", hardware.cpus),
        **each("features active_features", hardware.features),
        **each("boot_time slurmd_start_time", started),
        "address": instance.addresses[0] if instance else node.name,
        "alloc_cpus": used,
        "alloc_idle_cpus": hardware.cpus - used,
        "alloc_memory": sum(share.memory for share in shares),
        "cores": hardware.cpus // hardware.sockets,
        "gres": ",".join(f"{name}:{count}" for name, count, _ in gres),
        "gres_used": ",".join(
            f"{name}:{taken}(IDX:{hostlist.ranges(range(min(taken, 64))) or 'N/A'})" for name, _, taken in gres
        ),
        "instance_id": instance.id if instance else "",
        "instance_type": instance.type if instance else "",
        "partitions": [name for name, partition in config.partitions.items() if node.group in partition.groups],
        "real_memory": hardware.memory,
        "reason": node.shown_reason or "",
        "sockets": hardware.sockets,
        "specialized_memory": hardware.reserved_memory,
        # Asked about one node, Slurm does not tell a partly used one from a full one.
        "state": ["ALLOCATED" if call.name and state == "MIXED" else state for state in node.states],
        "tres": f"cpu={hardware.cpus},mem={hardware.memory}M,billing={hardware.cpus}",
        "tres_used": f"cpu={used}" if used else "",
        "weight": hardware.weight,
    }


@route("GET /slurm/nodes", "GET /slurm/node/*", failure="Failure to query nodes", source="_dump_nodes")
def nodes(call: RestRequest) -> Members:
    known = call.scheduler.config.nodes
    if changed_since(call, "op_handler_nodes"):
        call.status = 304
    if call.name and call.name not in known:
        raise SlurmError(Code.NONE, f"Failure to query node {call.name}")
    shown = [_node(call, node) for node in ([known[call.name]] if call.name else known.values())]
    return {"nodes": shown, "last_update": moment(call.scheduler.now)}


@route("POST /slurm/node/*", failure="Failure to update node {}", source="_update_node")
def update_node(call: RestRequest) -> Members:
    given = call.reader.fields(call.body, "#/")
    states, reason = (
        call.reader.flags(given.get("state", []), "#/state/", _NODE_STATES),
        call.reader.text(given.get("reason", ""), "#/reason/"),
    )
    call.leave_unapplied(given.keys() - {"state", "reason"}, "a node")
    if not call.user.is_root:
        raise SlurmError(Code.USER)
    if call.name not in call.scheduler.config.nodes:
        raise SlurmError(Code.NODE_NAME)
    if "state" in given:
        commands.update_node(call.scheduler, call.scheduler.config.nodes[call.name], states, reason[:1000])
    return {}


@route("DELETE /slurm/node/*", failure="Failure to delete node {}", source="op_handler_node")
def delete_node(call: RestRequest) -> Members:
    raise SlurmError(Code.NOT_SUPPORTED if call.user.is_root else Code.USER)


def _partition(call: RestRequest, partition: Partition) -> Members:
    config, settings, is_new = call.scheduler.config, partition.settings, call.version >= 45
    memory = sum(len(group.nodes) * config.hardware[group].memory for group in partition.groups)
    names, cpus = hostlist.compress(node for group in partition.groups for node in group.nodes), partition.cpu_count
    by_memory = {"memory_per_cpu": 0, "partition_memory_per_cpu": UNSET, "partition_memory_per_node": ZERO}
    flags = ["DEFAULT"] if partition.name == config.default_partition else []
    return ({"flags": flags, "preempt_mode": ["CLUSTER_GLOBAL"]} if is_new else {}) | {
        **each("alternate cluster node_sets topology", ""),
        "accounts": {"allowed": settings.get("allowaccounts", ""), "deny": settings.get("denyaccounts", "")},
        "cpus": {"task_binding": [] if is_new else 0, "total": cpus},
        "defaults": by_memory | {"time": number(partition.default_minutes), "job": ""},
        "grace_time": int(settings.get("gracetime", 0)),
        "groups": {"allowed": ""},
        "maximums": by_memory
        | each("cpus_per_node cpus_per_socket nodes", INFINITE)
        | {
            "shares": 1,
            "oversubscribe": {"jobs": 1, "flags": []},
            "time": number(partition.max_minutes, INFINITE),
            "over_time_limit": UNSET,
        },
        "minimums": {"nodes": 0},
        "name": partition.name,
        "nodes": {"allowed_allocation": "", "configured": names, "total": partition.node_count},
        "partition": {"state": ["UP"]} | (each("exclusive oversubscribe", "NO") if is_new else {}),
        "priority": {
            "job_factor": int(settings.get("priorityjobfactor", 1)),
            "tier": int(settings.get("prioritytier", 1)),
        },
        "qos": {
            "allowed": settings.get("allowqos", ""),
            "deny": settings.get("denyqos", ""),
            "assigned": settings.get("qos", ""),
        },
        "select_type": [],
        "suspend_time": UNSET,
        "timeouts": each("resume suspend", UNSET),
        "tres": {
            "billing_weights": settings.get("tresbillingweights", ""),
            "configured": f"cpu={cpus},mem={memory}M,node={partition.node_count},billing={cpus}",
        },
    }


@route("GET /slurm/partitions", "GET /slurm/partition/*")
def partitions(call: RestRequest) -> Members:
    config = call.scheduler.config
    found = [each for name, each in config.partitions.items() if call.name in ("", name)]
    if call.name and not found:
        if not call.is_new_release:
            raise SlurmError(Code.QUERY, f"Unable to find partition {call.name}", "op_handler_partition")
        call.warn(f"Unable to find partition {call.name}", "_partition_get")
        return {}
    if not config.has_accounting:
        call.warn("Slurm accounting storage is disabled. Could not query the following: [TRES].")
    return {"partitions": [_partition(call, each) for each in found], "last_update": moment(call.scheduler.now)}
