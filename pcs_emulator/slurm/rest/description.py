"""Reads the API's description of a job into a spec."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.spec import JobSpec
from pcs_emulator.slurm.rest.reader import Reader
from pcs_emulator.slurm.rest.versions import ApiVersion, Members

MAX_TEXT = 16_384  # Of any field but the script and the environments.
_OF_ANY_LENGTH = ("environment", "script", "spank_environment")

_TEXTS = """account account_gather_frequency admin_comment allocation_node_list array batch_features burst_buffer
    cluster_constraint clusters comment constraints container container_id container_type cpu_binding cpu_frequency
    cpus_per_tres current_working_directory dependency distribution extra group_id kill_warning_signal licenses
    mail_user mcs_label memory_binding memory_per_tres name network nodes partition prefer qos reservation script
    selinux_context standard_error standard_input standard_output tres_bind tres_freq tres_per_job tres_per_node
    tres_per_socket tres_per_task user_id wckey x11_magic_cookie x11_target_host"""
_INTEGERS = """allocation_node_port core_specification cpus_per_task deadline delay_boot end_time hetjob_group job_id
    maximum_cpus maximum_nodes minimum_boards_per_node minimum_cpus minimum_cpus_per_node minimum_nodes
    minimum_sockets_per_board nice ntasks_per_tres oom_kill_step reserve_ports site_factor sockets_per_node tasks
    tasks_per_board tasks_per_core tasks_per_node tasks_per_socket temporary_disk_per_node thread_specification
    threads_per_core wait_for_switch x11_target_port"""
_OPTIONAL_NUMBERS = """begin_time distribution_plane_size kill_warning_delay priority required_switches resv_mpi_ports
    segment_size time_limit time_minimum"""
_SWITCHES = "contiguous hold immediate kill_on_node_fail overcommit oversubscribe reboot requeue wait_all_nodes"
_CHOICES = {
    "exclusive": "false mcs topo true user",
    "flags": """ACCRUE_COUNT_CLEARED CONSOLIDATE_SEGMENTS DEPENDENT EXACT_CPU_COUNT_REQUESTED EXACT_MEMORY_REQUESTED
        EXACT_TASK_COUNT_REQUESTED EXPEDITED_REQUEUE EXTERNAL_JOB GRES_BINDING_DISABLED GRES_BINDING_ENFORCED
        HETEROGENEOUS_JOB JOB_KILL_HURRY KILL_INVALID_DEPENDENCY MAGNETIC NO_KILL_INVALID_DEPENDENCY
        PREFER_MINIMUM_NODE_COUNT SEND_JOB_ENVIRONMENT SPREAD_JOB SPREAD_SEGMENTS STEPMGR_ENABLED TEST_NOW_ONLY
        TOP_PRIORITY_JOB USING_DEFAULT_ACCOUNT USING_DEFAULT_PARTITION USING_DEFAULT_QOS USING_DEFAULT_WCKEY""",
    "mail_type": "ARRAY_TASKS BEGIN END FAIL INVALID_DEPENDENCY REQUEUE STAGE_OUT TIME=100% TIME=50% TIME=80% TIME=90%",
    "open_mode": "APPEND TRUNCATE",
    "profile": "ENERGY LUSTRE NETWORK NONE NOT_SET TASK",
    "shared": "mcs none oversubscribe topo user",
}
_KEPT_AS_GIVEN = "cpu_binding_flags crontab kill_warning_flags memory_binding_type power_flags rlimits step_id x11"

_Convert = Callable[[Reader, Any, str], Any]
_KINDS: dict[str, _Convert] = {
    _TEXTS: Reader.text,
    _INTEGERS: Reader.integer,
    _OPTIONAL_NUMBERS: Reader.optional_number,
    _SWITCHES: Reader.switch,
    _KEPT_AS_GIVEN: lambda reader, value, path: value,
    "argv environment spank_environment": Reader.texts,
    "excluded_nodes required_nodes": Reader.comma_separated,
    "memory_per_cpu memory_per_node": Reader.megabytes,
    **{name: partial(Reader.flags, choices=choices.split()) for name, choices in _CHOICES.items()},
}
FIELDS = {name: convert for names, convert in _KINDS.items() for name in names.split()}

# By a field of the description, the spec's that takes it as it is.
_SAME_NAME = """account array begin_time comment constraints dependency excluded_nodes hold licenses name nice partition
    qos requeue required_nodes reservation script standard_error standard_input standard_output time_limit tres_per_job
    tres_per_node tres_per_socket tres_per_task wckey"""
_TAKEN = {name: name for name in _SAME_NAME.split()} | {"current_working_directory": "directory", "user_id": "user"}
# For these, Slurm takes a negative number as none.
_COUNTS = {
    "cpus_per_task": "cpus_per_task",
    "maximum_nodes": "max_nodes",
    "memory_per_cpu": "memory_per_cpu",
    "memory_per_node": "memory_per_node",
    "minimum_cpus": "min_cpus",
    "minimum_cpus_per_node": "cpus_per_node",
    "minimum_nodes": "min_nodes",
    "tasks": "tasks",
    "tasks_per_node": "tasks_per_node",
}
_SHARING_BY_EXCLUSIVE = {"true": "none", "false": "oversubscribe"}
_KILLS_BY_FLAG = {"KILL_INVALID_DEPENDENCY": True, "NO_KILL_INVALID_DEPENDENCY": False}


def read_description(reader: Reader, given: Any, path: str, version: ApiVersion) -> Members:
    """Each field in its type. `spec_of` takes it from there."""
    described = {}
    for name, value in reader.fields(given, path).items():
        if name not in FIELDS or name in version.lacks("description"):
            reader.unknown(name, value, "JOB_DESC_MSG", path)
            continue
        converted = None if value is None else FIELDS[name](reader, value, f"{path}{name}/")
        if name not in _OF_ANY_LENGTH and len(str(converted)) > MAX_TEXT:
            raise SlurmError(Code.CONVERSION, f"The emulator takes {MAX_TEXT} characters here", f"{path}{name}/")
        if converted is not None:
            described[name] = converted
    return described


def spec_of(described: Members) -> JobSpec:
    members: Members = {}
    inert: Members = {}
    for name, value in described.items():
        if name in _TAKEN:
            members[_TAKEN[name]] = value
        elif name in _COUNTS:
            members[_COUNTS[name]] = value if value >= 0 else None
        else:
            inert[name] = value
    if "environment" in inert:
        members["environment"] = dict(entry.partition("=")[::2] for entry in inert.pop("environment"))
    if "argv" in inert:
        members["command"] = tuple(inert.pop("argv"))
    if "open_mode" in inert:
        members["appends"] = "APPEND" in inert.pop("open_mode")
    if "spank_environment" in inert:
        inert["spank_environment"] = ()  # So that it is listed, and not kept.
    if nodes := inert.pop("nodes", None):
        members["min_nodes"], members["max_nodes"] = _node_counts(nodes)
    _take_priority(members, inert)
    _take_sharing(members, inert)
    _take_flags(members, inert)
    return JobSpec(**members, inert=inert)


def _node_counts(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text.strip())):
        raise SlurmError(Code.NODE_COUNT)
    return int(match[1]), int(match[2] or match[1])


def _take_priority(members: Members, inert: Members) -> None:
    """A hold is a priority of 0, so any other releases."""
    if inert.get("priority") == 0:
        members["hold"] = True
        del inert["priority"]
    elif "priority" in inert:
        members.setdefault("hold", False)


def _take_sharing(members: Members, inert: Members) -> None:
    exclusive = [_SHARING_BY_EXCLUSIVE.get(choice, choice) for choice in inert.pop("exclusive", ())]
    if chosen := [*inert.pop("shared", ()), *exclusive]:
        members["sharing"] = "none" if "none" in chosen else chosen[0]
    if members.get("sharing") in ("mcs", "topo", "user"):
        inert["shared"] = [members["sharing"]]


def _take_flags(members: Members, inert: Members) -> None:
    for flag in inert.pop("flags", ()):
        if flag in _KILLS_BY_FLAG:
            members["kills_when_invalid"] = _KILLS_BY_FLAG[flag]
        else:
            inert.setdefault("flags", []).append(flag)
