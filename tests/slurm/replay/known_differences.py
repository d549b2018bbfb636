"""Each step in which the emulator differs from the recordings, with the values that differ and the reason."""

from typing import NamedTuple

WITHHELD = "withheld"  # The step is not sent, since our answer would change the steps after it. It counts as differing.

_BACKFILLED = "jobs.flags jobs.time_limit"
_NAMES = "jobs.group_name jobs.user_name"
_NODES = "jobs.job_resources.nodes.allocation.name jobs.job_resources.nodes.list jobs.nodes"
_EXIT = "jobs.exit_code.return_code jobs.exit_code.signal.id jobs.exit_code.signal.name jobs.exit_code.status"
_FAILED = f"{_EXIT} jobs.job_state jobs.state_description jobs.state_reason"


class Known(NamedTuple):
    scenario: str
    versions: str
    step: int  # Counted from 0.
    paths: str


BY_REASON = {
    "Slurm's backfill pass happened to come first. Here it starts only a job that passes another.": [
        Known("accounting", "45", 35, "jobs.flags jobs.time.limit"),
        Known("boot-failure", "44", 18, _BACKFILLED),
        Known("dependencies", "44", 19, _BACKFILLED),
        Known("identity-required", "45", 16, _BACKFILLED),
        Known("job-endings", "43", 21, _BACKFILLED),
        Known("job-endings", "43", 22, _BACKFILLED),
        Known("launch-failure", "43 44", 11, "jobs.flags"),
        Known("node-failure", "43 44", 10, "jobs.flags"),
        Known("node-failure", "43 44", 12, "jobs.flags"),
    ],
    "The job was placed while a node was still clearing another away. Here that was over.": [
        Known("job-control", "44", 40, f"jobs.batch_host {_NODES}"),
        Known("packing", "43 44", 19, f"jobs.job_state {_NODES}"),
        Known("packing", "43", 20, f"jobs.state_reason {_NODES}"),
        Known("packing", "44", 20, _NODES),
        Known("packing", "43", 21, _NODES),
    ],
    "The recorder looked a moment earlier or later than in the other runs.": [
        Known("accounting", "43", 18, "jobs warnings"),
        Known("job-endings", "43", 2, "jobs.state_reason"),
        Known("job-endings", "43", 32, _EXIT),
    ],
    "Slurm's host looked the user up. Here every user exists, as the token gives them.": [
        Known("accounting", "43 44 45", 28, "errors jobs status warnings"),
        Known("auth", "43 44", 46, WITHHELD),
        Known("auth", "43 44", 48, "jobs.group_id jobs.user_id"),
        Known("auth", "43 44", 50, "jobs.group_id jobs.user_id"),
        Known("auth", "45", 47, _NAMES),
        Known("auth", "45", 49, _NAMES),
        Known("identity-required", "45", 1, _NAMES),
        Known("identity-required", "45", 3, _NAMES),
        Known("identity-required", "45", 14, _NAMES),
        Known("identity-required", "45", 16, _NAMES),
    ],
    "AWS documents that a token may give the user's name in either place.": [
        Known("auth", "43 44", 29, "errors status warnings"),
        Known("identity-required", "45", 4, WITHHELD),
    ],
    "Slurm answered a change of partition erratically.": [
        Known("job-control", "43 44", 18, WITHHELD),
        Known("job-control", "44 45", 50, WITHHELD),
        Known("job-control", "43", 51, "jobs.tres_req_str"),
    ],
    "The job could not write its output. No folder is missing here.": [
        Known("job-endings", "43 44 45", 10, _FAILED),
        Known("job-endings", "43 44 45", 12, _FAILED),
    ],
    "Heterogeneous jobs are refused.": [
        Known("submit-forms", "43 44 45", 30, "errors job_id job_submit_user_msg status step_id warnings"),
        Known("submit-forms", "43 44 45", 31, "errors jobs status"),
    ],
    "Requests to the controller are not counted.": [
        Known("basics", "43 44 45", 2, "statistics.rpcs_by_message_type statistics.rpcs_by_user"),
    ],
    "The recorded cluster had several nodes on one host, and kept its third node up. PCS keeps the lowest up.": [
        Known("accounting", "43 44 45", 1, "clusters.flags"),
        Known("memory", "43 44", 5, "nodes.state"),
    ],
}


def known_for(recording):
    """By step, the paths that differ."""
    found = {}
    for known in (known for listed in BY_REASON.values() for known in listed):
        if known.scenario == recording.scenario and recording.version[-2:] in known.versions.split():
            found.setdefault(known.step, set()).update(known.paths.split())
    return found
