"""What the calls needed."""

from typing import Any

from pcs_emulator.controls.control import Text, control
from pcs_emulator.core.world import World
from pcs_emulator.kernel.errors import unknown_choice
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION, Caller, Scope
from pcs_emulator.policy import least


@control("POST")
def least_policy(world: World, principal: Text | None = None) -> dict[str, Any]:
    needed = world.chain.needed
    if principal is None:
        return least.document(grant for grants in needed.values() for grant in grants)
    is_administrator = principal.endswith(":user/moto")
    name = "" if is_administrator else Caller(Scope(DEFAULT_ACCOUNT, DEFAULT_REGION), principal).principal_name
    if name not in needed:
        raise unknown_choice("principal", principal, list(filter(None, needed))[:50])
    return least.document(needed[name])
