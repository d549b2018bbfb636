"""Compares two replies by every value but times and hosts."""

import re

_TIMES = """accrue_time boot_time elapsed eligible eligible_time end end_time gettimeofday_latency job_states_ts
    last_backfill last_busy last_collected last_sched_evaluation last_update latency original_sluid planned
    reason_changed_at req_time req_time_start sluid slurmd_start_time start start_time submission submit_time"""
_HOSTS = """nodes.address nodes.cpu_load nodes.free_mem nodes.hostname nodes.instance_id nodes.instance_type
    nodes.operating_system nodes.port clusters.controller.host meta.client.source"""
TIMES = frozenset(_TIMES.split())  # By a member's name. A job's unique id is made from a time.
HOSTS = frozenset(_HOSTS.split())  # By its path.
_TIME_IN_TEXT = re.compile(r"\b1[0-9]{9}\b|[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}")


def differences(theirs, ours, path=""):
    """By the path of each value that differs, both values. Lists must have the same items in the same order."""
    if path.rpartition(".")[2] in TIMES or path in HOSTS:
        return {} if type(theirs) is type(ours) else {path: (theirs, ours)}
    if isinstance(theirs, dict) and isinstance(ours, dict) and "infinite" not in theirs:
        found = {}
        for name in theirs.keys() | ours.keys():
            inner = f"{path}.{name}".removeprefix(".")
            found |= differences(theirs.get(name, ...), ours.get(name, ...), inner)
        return found
    if _are_lists_of_records(theirs, ours) and len(theirs) == len(ours):
        found = {}
        for their_item, our_item in zip(theirs, ours, strict=True):
            found |= differences(their_item, our_item, path)
        return found
    return {} if _is_same(theirs, ours) else {path: (theirs, ours)}


def _are_lists_of_records(theirs, ours):
    return isinstance(theirs, list) and isinstance(ours, list) and all(isinstance(item, dict) for item in theirs)


def _is_same(theirs, ours):
    if isinstance(theirs, str) and isinstance(ours, str):
        return _TIME_IN_TEXT.sub("", theirs) == _TIME_IN_TEXT.sub("", ours)
    return type(theirs) is type(ours) and theirs == ours
