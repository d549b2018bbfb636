"""What the page shows. Its size depends on neither the number of jobs nor the contents of closed stacks."""

from collections import Counter
from itertools import islice
from typing import Annotated, Any

from pydantic import Field

from pcs_emulator.controls.faults import waiting_faults
from pcs_emulator.controls.jobs import describe_job
from pcs_emulator.controls.table import control
from pcs_emulator.controls.world import describe_resource
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.settings import Input
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs.store.records import AnyResource, Cluster, Group, Node

SHOWN_JOBS = 30
CHART_POINTS = 60


class _Seen(Input):
    world: str = ""
    last_call: Annotated[int, Field(ge=0)] = 0
    open_stacks: list[str] = []


@control("POST")
def overview(core: Core, given: _Seen) -> Any:
    with core as world:
        state, now = world.state, world.state.timeline.now
        stacks = world.cloudformation.describe_briefly(set(given.open_stacks)) if world.has_cloudformation else []
        return {
            "world": world.id,
            "time": iso8601(now, 6),
            "settings": state.settings.model_dump(),
            "resources": [describe_resource(world, each) | _activity(each, now) for each in state.resources()],
            "stacks": stacks,
            "calls": world.chain.log.as_json("*", given.last_call if given.world == world.id else 0),
            "limits": [
                {"instance_type": kind, "subnet": subnet, "count": count}
                for (kind, subnet), count in state.capacity.limits.items()
            ],
            "boots": [{"node_group": name, "times": times} for name, times in state.failing_boots.items() if times],
            **waiting_faults(world),
        }


def _letter(node: Node) -> str:
    if not node.instance:
        return "f" if node.reason else "o"  # Failed, or off.
    return "d" if node.is_draining else "b" if not node.instance.has_joined else "j" if node.job_count else "i"


def _activity(resource: AnyResource, now: float) -> dict[str, Any]:
    if isinstance(resource, Group):
        return {
            "grid": "".join(map(_letter, resource.nodes)),
            "reasons": Counter(filter(None, (node.shown_reason for node in resource.nodes))),
        }
    if not isinstance(resource, Cluster):
        return {}
    own: Any = resource.workload
    history: dict[int, Any] = own.history if own else {}
    meter, jobs = resource.meter, history.values()
    start = meter.readings[0].time
    readings = [meter.at(start + (now - start) * step / CHART_POINTS) for step in range(1, CHART_POINTS)]
    shown = list(islice((job for job in jobs if job.unfinished), SHOWN_JOBS))
    shown += islice((job for job in reversed(jobs) if not job.unfinished), SHOWN_JOBS - len(shown))
    return {
        "chart": {
            "seconds": now - start,
            "points": [each[1:3] if each else (0, 0) for each in (*readings, meter.readings[-1])],
        },
        "job_counts": Counter(job.state for job in jobs),
        "jobs": [
            describe_job(own, job)
            | {"nodes": [node.name for node in islice(job.shares, 4)], "node_count": len(job.shares)}
            for job in shown
        ],
    }
