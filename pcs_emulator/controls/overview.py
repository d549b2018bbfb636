"""What the page shows. Its size depends on neither the number of jobs nor the contents of closed stacks."""

from collections import Counter
from itertools import islice
from typing import Any

from pcs_emulator.controls.control import control
from pcs_emulator.controls.faults import waiting_faults
from pcs_emulator.controls.jobs import controller_of, describe_job
from pcs_emulator.controls.world import describe_resource
from pcs_emulator.core.world import World
from pcs_emulator.kernel.settings import Count
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs.store.meter import Meter
from pcs_emulator.pcs.store.records import AnyResource, Cluster, Group, Node

SHOWN_JOBS = 30
SHOWN_NODES = 4  # Of a job.
SHOWN_UNCHECKED = 100
CHART_POINTS = 60


@control("POST")
def overview(
    present: World, world: str = "", last_call: Count = 0, open_stacks: list[str] | None = None
) -> dict[str, Any]:
    """The arguments say what the page has seen."""
    state = present.state
    now = state.timeline.now
    stacks = present.cloudformation.describe_briefly(set(open_stacks or ())) if present.has_cloudformation else []
    limits = state.capacity.limits.items()
    unchecked = present.unchecked.listed()
    return {
        "world": present.id,
        "time": iso8601(now, 6),
        "settings": state.settings,
        "resources": [describe_resource(present, found) | _activity(present, found) for found in state.resources()],
        "stacks": stacks,
        "calls": present.chain.log.as_json("*", last_call if world == present.id else 0),
        "unchecked": unchecked[:SHOWN_UNCHECKED],
        "unchecked_count": len(unchecked),
        "limits": [{"instance_type": kind, "subnet": subnet, "count": count} for (kind, subnet), count in limits],
        "boots": [{"node_group": name, "times": times} for name, times in state.failing_boots.items() if times],
        **waiting_faults(present),
    }


def _activity(world: World, resource: AnyResource) -> dict[str, Any]:
    if isinstance(resource, Group):
        reasons = Counter(node.explained_reason for node in resource.nodes if node.explained_reason)
        return {"grid": "".join(map(_letter, resource.nodes)), "reasons": reasons}
    if isinstance(resource, Cluster):
        return {"chart": _chart(resource.meter, world.state.timeline.now), **_jobs(world, resource)}
    return {}


def _letter(node: Node) -> str:
    if not node.instance:
        return "f" if node.reason else "o"  # Failed, or off.
    if node.is_draining:
        return "d"
    if not node.instance.has_joined:
        return "b"  # Booting.
    return "j" if node.job_count else "i"  # With jobs, or idle.


def _chart(meter: Meter, now: float) -> dict[str, Any]:
    start = meter.readings[0].time
    readings = [meter.at(start + (now - start) * step / CHART_POINTS) for step in range(1, CHART_POINTS)]
    readings.append(meter.readings[-1])
    points = [(reading.idle, reading.utilized) if reading else (0, 0) for reading in readings]
    return {"seconds": now - start, "points": points}


def _jobs(world: World, cluster: Cluster) -> dict[str, Any]:
    if not cluster.workload:
        return {"job_counts": {}, "jobs": []}
    controller = controller_of(world, cluster)
    history = controller.kept_jobs.values()
    shown = list(islice((job for job in history if not job.is_finished), SHOWN_JOBS))
    shown += islice((job for job in reversed(history) if job.is_finished), SHOWN_JOBS - len(shown))
    described = [describe_job(controller, job) for job in shown]
    return {
        "job_counts": Counter(job.state.value for job in history),
        "jobs": [dict(vars(job), nodes=job.nodes[:SHOWN_NODES], node_count=len(job.nodes)) for job in described],
    }
