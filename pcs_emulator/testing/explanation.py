"""What a failed test's report says of the emulator."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from pcs_emulator.controls.results import Call
from pcs_emulator.kernel.log import one_line
from pcs_emulator.testing.emulator import Emulator

ATTRIBUTE = "_pcs_explanation"
_MOST_LINES = 20  # Of each kind.


def sections(emulator: Emulator) -> list[tuple[str, str]]:
    """Titles and texts."""
    state, calls = emulator.state(), emulator.calls("*")
    parts = {
        "Last PCS calls": _collapsed([call for call in calls if call.service == "pcs"]) or ["(none)"],
        # A stack's providers try things that may fail, and its first failure is shown below.
        "Refused by other services": _collapsed(
            [call for call in calls if call.service != "pcs" and call.reason and not call.stack]
        ),
        "PCS resources": list(_resources(state))[:_MOST_LINES],
        "Stacks": [
            f"{each['name']} {each['status']} {each['first_failure'] or ''}"
            for each in (*state["stacks"], *state["failed_stacks"])
        ][-_MOST_LINES:],
        "Nodes and jobs": list(_nodes_and_jobs(emulator, state))[:_MOST_LINES],
    }
    return [(title, "\n".join(one_line(line.strip()) for line in lines)) for title, lines in parts.items() if lines]


def _collapsed(calls: list[Call]) -> list[str]:
    def line(call: Call) -> str:
        name = call.operation if call.service == "pcs" else f"{call.service}:{call.operation}"
        return " ".join(filter(None, [name, call.resource, call.outcome, call.reason]))

    runs = ((text, len(list(same))) for text, same in groupby(map(line, calls)))
    return [f"{text} ({count} times)" if count > 1 else text for text, count in runs][-_MOST_LINES:]


def _resources(state: dict[str, Any]) -> Iterator[str]:
    for each in sorted(state["resources"], key=lambda each: each["status"] == "ACTIVE"):
        errors = (f"{error.get('code')}: {error.get('message')}" for error in each["details"].get("errorInfo", ()))
        yield " ".join([each["type"], each["name"], each["status"], *errors])


def _nodes_and_jobs(emulator: Emulator, state: dict[str, Any]) -> Iterator[str]:
    for cluster in [each for each in state["resources"] if each["type"] == "Cluster"][:_MOST_LINES]:
        troubled = Counter(
            (node.group, node.reason or "still booting")
            for node in emulator.nodes(cluster["arn"])
            if node.reason or "POWERING_UP" in node.state
        )
        yield from (
            f"{cluster['name']}: {count} of the nodes of {group}: {reason}"
            for (group, reason), count in troubled.items()
        )
        pending = sorted((job.reason, job.id) for job in emulator.jobs(cluster["arn"]) if job.state == "PENDING")
        for reason, jobs in groupby(pending, key=lambda pair: pair[0]):
            ids = [str(job_id) for _, job_id in jobs]
            more = f" and {len(ids) - 10} more" if ids[10:] else ""
            yield f"{cluster['name']}: PENDING ({reason}): job {', '.join(ids[:10])}{more}"
