"""The CloudFormation and Cloud Control APIs on the wire."""

from pcs_emulator.cloudformation.api import change_sets, query, reads, stacks  # noqa: F401  (Each adds its actions.)
from pcs_emulator.cloudformation.api.actions import ACTIONS
from pcs_emulator.cloudformation.engine.stacks import Stacks
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, Request


def serve(in_region: Stacks, action: str, request: Request) -> Reply:
    if action not in ACTIONS:
        raise Refusal(
            "NotImplemented", f"CloudFormation's {action} is not implemented. These are: {', '.join(sorted(ACTIONS))}."
        )
    given = query.parse(action, request)
    # False, or an empty list, asks for nothing.
    if unapplied := [name for name, value in given.items() if value and name not in ACTIONS[action].members]:
        raise Refusal("NotImplemented", f"The member {unapplied[0]} of CloudFormation's {action} is not implemented.")
    return query.reply(action, ACTIONS[action].run(in_region, given))
