"""The least policy."""

from typing import Any

from pcs_emulator.controls.table import Text, control
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import unknown_choice
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION, Caller, Scope
from pcs_emulator.kernel.settings import Input
from pcs_emulator.policy import least


class _Principal(Input):
    principal: Text | None = None


@control("POST")
def least_policy(core: Core, given: _Principal) -> Any:
    with core as world:
        needed = world.chain.needed
        if given.principal is None:
            return least.document(grant for grants in needed.values() for grant in grants)
        name = (
            ""
            if given.principal.endswith(":user/moto")
            else Caller(Scope(DEFAULT_ACCOUNT, DEFAULT_REGION), given.principal).principal_name
        )
        if name not in needed:
            raise unknown_choice("principal", given.principal, list(filter(None, needed))[:50])
        return least.document(needed[name])
