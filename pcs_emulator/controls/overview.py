"""What the page shows: one page of each list, and the contents of what is open. Looking changes nothing."""

from typing import Any

from pcs_emulator.controls.control import control
from pcs_emulator.controls.page.view import View
from pcs_emulator.controls.permissions import policy_for_all
from pcs_emulator.core.world import World
from pcs_emulator.kernel.timeline import Timeline, iso8601


@control("POST", base=View)
def overview(world: World, **members: Any) -> dict[str, Any]:
    from pcs_emulator.controls.page import choices, clusters, lists  # Most runs never open the page.

    view = View(**members)
    all_clusters = list(world.state.clusters())
    matching = clusters.PAGER.matching(all_clusters, view.clusters)
    return {
        "world": world.id,
        "clock": _clock(world.state.timeline),
        "settings": world.state.settings,
        "clusters": clusters.page(world, all_clusters, matching, view.clusters),
        "choices": choices.offered(world, matching, view),
        "stacks": lists.stacks(world, view.stacks),
        "calls": lists.calls(world, view.calls),
        "rules": lists.rules(world, view.rules),
        "unchecked": lists.unchecked(world, view.unchecked),
        "policy": policy_for_all(world) if view.shows_policy else None,
    }


def _clock(timeline: Timeline) -> dict[str, Any]:
    stands_still = timeline.is_paused or timeline.manual
    return {
        "time": iso8601(timeline.now, 6),
        "is_paused": timeline.is_paused,
        "step_seconds": timeline.seconds_to_next_deadline if stands_still else None,
    }
