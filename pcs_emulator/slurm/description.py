"""Reads a job's description as slurmrestd does, with its conversions, warnings and errors."""

import json
import re
from collections.abc import Callable
from typing import Any

from pcs_emulator.slurm.errors import Code, SlurmError

INFINITE = -1
MAX_TEXT = 16_384  # Of any field but the script and the environment, which are not kept.
Members = dict[str, Any]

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
_OPTIONAL_NUMBERS = """begin_time distribution_plane_size kill_warning_delay memory_per_cpu memory_per_node priority
    required_switches segment_size time_limit time_minimum"""
_SWITCHES = "contiguous hold immediate kill_on_node_fail overcommit reboot requeue wait_all_nodes"
_CHOICES = {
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
_TYPES = {
    bool: ("boolean", "boolean"),
    dict: ("object", "dictionary"),
    float: ("number", "floating point number"),
    int: ("integer", "64 bit integer"),
    list: ("array", "list"),
    str: ("string", "string"),
    type(None): ("null", "null"),
}
_INTEGER = re.compile(r"\s*-?[0-9]{1,18}\s*")


class Dropped(Exception):
    """A plain field had a type that cannot be converted. Slurm then warns, does nothing, and answers 200."""


class Reader:
    def __init__(self) -> None:
        self.warnings: list[tuple[str, str]] = []  # Description and source.
        self.errors: list[SlurmError] = []  # Those that do not stop the request.

    def unknown(self, name: str, value: Any, parser: str, path: str) -> None:
        text = f'Ignoring unknown field "{name:.200}" of type {_TYPES[type(value)][1]} in DATA_PARSER_{parser}'
        self.warnings.append((text, f"{path}{name:.200}/"))

    def fields(self, given: Any, path: str) -> Members:
        if not isinstance(given, dict):
            raise SlurmError(Code.NOT_AN_OBJECT, f"Rejecting {_TYPES[type(given)][1]} when dictionary expected", path)
        return given

    def job(self, given: Any, path: str) -> Members:
        read = {}
        for name, value in self.fields(given, path).items():
            if name not in FIELDS:
                self.unknown(name, value, "JOB_DESC_MSG", path)
            elif value is not None and (converted := FIELDS[name](self, value, f"{path}{name}/")) is not None:
                if name not in ("script", "environment") and len(str(converted)) > MAX_TEXT:
                    raise SlurmError(
                        Code.CONVERSION, f"The emulator takes {MAX_TEXT} characters here", f"{path}{name}/"
                    )
                read[name] = converted
        return read

    def mismatch(self, expected: type, value: Any, path: str) -> None:
        (wanted, its), (got, their) = _TYPES[expected], _TYPES[type(value)]
        wanted += " format=int32" if expected is int else ""
        shown = json.dumps(value, separators=(",", ":"))[:500]
        self.warnings.append(
            (
                f"Expected OpenAPI type={wanted} (Slurm type={its}) but got OpenAPI type={got} (Slurm "
                f"type={their}): {shown}",
                path,
            )
        )

    def text(self, value: Any, path: str) -> str:
        if not isinstance(value, str):
            self.mismatch(str, value, path)
        if isinstance(value, dict | list):
            raise Dropped
        return value if isinstance(value, str) else json.dumps(value)

    def integer(self, value: Any, path: str) -> int:
        if type(value) is not int:
            self.mismatch(int, value, path)
        if not _INTEGER.fullmatch(digits := str(value).removesuffix(".0")):
            raise Dropped
        return int(digits)

    def switch(self, value: Any, path: str) -> bool:
        if not isinstance(value, bool):
            self.mismatch(bool, value, path)
        if isinstance(value, dict | list):
            raise Dropped
        return str(value).lower() in ("true", "yes", "1")

    def optional_number(self, value: Any, path: str) -> int | None:
        if isinstance(value, dict):
            if value.get("infinite"):
                return INFINITE
            if not value.get("set"):
                return None
            value = value.get("number", 0)
        text = str(value).removesuffix(".0")
        if "memory" in path and (size := re.fullmatch(r"([0-9]{1,12})([KMGT])B?", text.upper())):
            return (int(size[1]) << 10 * "KMGT".index(size[2])) >> 10
        if text.lower() in ("infinite", "unlimited"):
            return INFINITE
        if not _INTEGER.fullmatch(text):
            raise SlurmError(Code.CONVERSION, f'Expected integer but got "{text:.200}"', path)
        return max(INFINITE, int(text))

    def texts(self, value: Any, path: str) -> list[str]:
        if not isinstance(value, list):
            self.mismatch(list, value, path)
        if isinstance(value, dict):
            return [f"{name}={part}" for name, part in value.items()]
        if not isinstance(value, list):
            raise SlurmError(Code.NOT_A_LIST, f'expected a list of strings but got "{value!s:.200}"', path)
        return [self.text(item, path) for item in value]

    def names(self, value: Any, path: str) -> str:
        return value if isinstance(value, str) else ",".join(self.texts(value, path))

    def flags(self, value: Any, path: str, choices: str) -> list[str]:
        known, chosen = {choice.lower(): choice for choice in choices.split()}, []
        for index, flag in enumerate(value[:100] if isinstance(value, list) else [value]):
            if str(flag).lower() in known:
                chosen.append(known[str(flag).lower()])
            else:
                self.errors.append(SlurmError(Code.FLAG, f'Unknown flag "{flag!s:.200}"', f"{path[:-1]}[{index}]/"))
        return chosen


_Convert = Callable[[Reader, Any, str], Any]


def _one_of(choices: str) -> _Convert:
    return lambda reader, value, path: reader.flags(value, path, choices)


_KINDS: dict[str, _Convert] = {
    _TEXTS: Reader.text,
    _INTEGERS: Reader.integer,
    _OPTIONAL_NUMBERS: Reader.optional_number,
    _SWITCHES: Reader.switch,
    _KEPT_AS_GIVEN: lambda reader, value, path: value,
    "argv environment spank_environment": Reader.texts,
    "excluded_nodes required_nodes": Reader.names,
    **{name: _one_of(choices) for name, choices in _CHOICES.items()},
}
FIELDS = {name: convert for names, convert in _KINDS.items() for name in names.split()}
