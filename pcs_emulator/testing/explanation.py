"""What a failed test's report says of the emulator."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from pcs_emulator.controls.results import Call
from pcs_emulator.kernel.log import one_line
from pcs_emulator.kernel.timeline import TooManySteps
from pcs_emulator.testing.emulator import Emulator

ATTRIBUTE = "_pcs_explanation"  # Of an exception that has ended a mock.
_MOST_LINES = 20  # Of each section.
_MOST_JOBS = 10  # Of each line.


def sections(emulator: Emulator) -> list[tuple[str, str]]:
    """Titles and texts. Nothing may escape: it would hide the test's own failure, and abort pytest."""
    made = []
    for title, write in _SECTIONS.items():
        try:
            lines = write(emulator)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # pytest.fail, which a test may have put anywhere, raises no Exception.
            made.append((title, one_line(f"This report could not be made. {type(error).__name__}: {error}")))
            if isinstance(error, TooManySteps):  # Each further look would take as many again.
                break
            continue
        if lines:
            made.append((title, "\n".join(one_line(line.strip()) for line in lines)))
    return made


def _pcs_calls(emulator: Emulator) -> list[str]:
    return _collapsed(emulator.calls()) or ["(none)"]


def _other_refusals(emulator: Emulator) -> list[str]:
    """A stack's providers try things that may fail, and its first failure has a section of its own."""
    return _collapsed(
        [call for call in emulator.calls("*") if call.service != "pcs" and call.reason and not call.stack]
    )


def _collapsed(calls: list[Call]) -> list[str]:
    lines = []
    for text, same in groupby(map(_call_line, calls)):
        count = len(list(same))
        lines.append(f"{text} ({count} times)" if count > 1 else text)
    return lines[-_MOST_LINES:]


def _call_line(call: Call) -> str:
    name = call.operation if call.service == "pcs" else f"{call.service}:{call.operation}"
    return " ".join(filter(None, [name, call.resource, call.outcome, call.reason]))


def _resources(emulator: Emulator) -> list[str]:
    lines = []
    for resource in sorted(emulator.state()["resources"], key=lambda found: found["status"] == "ACTIVE"):
        errors = [f"{error.get('code')}: {error.get('message')}" for error in resource["details"].get("errorInfo", ())]
        lines.append(" ".join([resource["type"], resource["name"], resource["status"], *errors]))
    return lines[:_MOST_LINES]


def _stacks(emulator: Emulator) -> list[str]:
    state = emulator.state()
    stacks = [*state["stacks"], *state["failed_stacks"]]
    return [f"{stack['name']} {stack['status']} {stack['first_failure'] or ''}" for stack in stacks[-_MOST_LINES:]]


def _nodes_and_jobs(emulator: Emulator) -> list[str]:
    clusters = [resource for resource in emulator.state()["resources"] if resource["type"] == "Cluster"]
    lines = []
    for cluster in clusters[:_MOST_LINES]:
        lines += [f"{cluster['name']}: {trouble}" for trouble in _troubles(emulator, cluster["arn"])]
    return lines[:_MOST_LINES]


def _troubles(emulator: Emulator, cluster: str) -> Iterator[str]:
    troubled = [node for node in emulator.nodes(cluster) if node.reason or "POWERING_UP" in node.state]
    for (group, reason), count in Counter((node.group, node.reason) for node in troubled).items():
        yield f"{count} of the nodes of {group}: {reason or 'still booting'}"
    pending = defaultdict(list)
    for job in emulator.jobs(cluster):
        if job.state == "PENDING":
            pending[job.reason].append(str(job.id))
    for reason, ids in sorted(pending.items()):
        more = f" and {len(ids) - _MOST_JOBS} more" if len(ids) > _MOST_JOBS else ""
        yield f"PENDING ({reason}): job {', '.join(ids[:_MOST_JOBS])}{more}"


def _unchecked(emulator: Emulator) -> list[str]:
    lines = [str(entry) for entry in emulator.unchecked()]
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[:_MOST_LINES], f"unchecked() has {len(lines) - _MOST_LINES} more."]


_SECTIONS = {
    "Last PCS calls": _pcs_calls,
    "Refused by other services": _other_refusals,
    "PCS resources": _resources,
    "Stacks": _stacks,
    "Nodes and jobs": _nodes_and_jobs,
    "Unchecked": _unchecked,
}
