"""PCS's service-linked role, which the creation of a cluster makes if it is missing."""

import hashlib

from pcs_emulator.account.mirrors.base import Mirror
from pcs_emulator.account.moto import linked_roles
from pcs_emulator.account.moto.objects import find_role, moment
from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.pcs.account import SERVICE_ROLE
from pcs_emulator.pcs.store.state import State


class RoleMirror(Mirror):
    seen_by = ("iam",)

    def __init__(self, state: State, space: Space, unshown: dict[tuple[str, str], float]) -> None:
        super().__init__(state, space)
        self._unshown = unshown

    def show(self, scope: Scope) -> None:
        time = self._unshown.pop((scope.account, scope.partition), None)
        if time is None or find_role(self.space.existing("iam", scope), SERVICE_ROLE):
            return
        iam = self.space.backend("iam", scope)
        role = linked_roles.add(iam, linked_roles.PCS)
        # Neither its id nor its date may depend on when somebody first looked.
        del iam.roles[role.id]
        role.id = "AROA" + hashlib.sha256(f"{iam.account_id} {SERVICE_ROLE}".encode()).hexdigest()[:17].upper()
        role.create_date = moment(int(time))
        iam.roles[role.id] = role
