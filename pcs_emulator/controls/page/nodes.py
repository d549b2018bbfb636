"""What each node is doing, and what is wrong with it."""

from collections import Counter

from pcs_emulator.controls.page.paging import Json
from pcs_emulator.pcs.store.phases import Phase
from pcs_emulator.pcs.store.records import Group, Node

MOST_TROUBLES = 10  # Of one group. An administrator can give each node a reason of its own.
_MOST_CHARACTERS = 1000
_ASKED_TO_FAIL = "Its boot fails, as fail_boot asked."
_GONE = "Its instance is gone, and Slurm has yet to give the node up."


def of_group(group: Group) -> Json:
    troubles = Counter(filter(None, map(trouble, group.nodes)))
    return {
        "grid": "".join(map(_letter, group.nodes)),
        "instance_count": len(group.instances),
        "troubles": dict(troubles.most_common(MOST_TROUBLES)),
        "unlisted_troubles": max(0, len(troubles) - MOST_TROUBLES),
    }


def trouble(node: Node) -> str | None:
    if node.instance and node.instance.fails_to_boot:
        return _ASKED_TO_FAIL
    if has_vanished(node):
        return _GONE
    reason = node.explained_reason
    return reason and reason[:_MOST_CHARACTERS]


def has_vanished(node: Node) -> bool:
    return node.phase in (Phase.SILENT, Phase.NOT_RESPONDING)


def will_not_join(node: Node) -> bool:
    instance = node.instance
    return bool(instance and not instance.has_joined and (instance.fails_to_boot or node.obstacle))


def _letter(node: Node) -> str:
    if not node.instance:
        return "f" if node.reason or has_vanished(node) else "o"  # Failed, or off.
    if will_not_join(node):
        return "s"  # Stuck.
    if node.is_draining:
        return "d"
    if not node.instance.has_joined:
        return "b"  # Booting.
    return "j" if node.job_count else "i"  # With jobs, or idle.
