"""What the calls needed."""

from typing import Any

from pcs_emulator.controls.control import Text, control
from pcs_emulator.controls.naming import ambiguous
from pcs_emulator.core.world import World
from pcs_emulator.kernel.errors import unknown_choice
from pcs_emulator.kernel.scope import Identity
from pcs_emulator.policy import least


@control("POST")
def least_policy(world: World, principal: Text | None = None) -> dict[str, Any]:
    needed = world.chain.needed
    if principal is None:
        return policy_for_all(world)
    if principal.endswith(":user/moto"):
        return least.document(needed.get(None, ()))
    callers = [identity for identity in needed if identity]
    found = [identity for identity in callers if principal == identity.name or Identity.of(principal) == identity]
    if not found:
        raise unknown_choice("principal", principal, [identity.name for identity in callers[:50]])
    if len(found) > 1:
        raise ambiguous(principal, [f"arn:aws:iam::{account}:{kind}/{name}" for account, kind, name in found])
    return least.document(needed[found[0]])


def policy_for_all(world: World) -> dict[str, Any]:
    return least.document(grant for grants in world.chain.needed.values() for grant in grants)
