"""PCS's service-linked role, which the creation of a cluster makes if it is missing."""

from pcs_emulator.account.mirrors.base import Mirror
from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.pcs.store.state import State


class RoleMirror(Mirror):
    seen_by = ("iam",)

    def __init__(self, state: State, space: Space, unshown: dict[tuple[str, str], float]) -> None:
        super().__init__(state, space)
        self._unshown = unshown

    def show(self, scope: Scope) -> None:
        from pcs_emulator.account.corrections.iam import add_service_linked_role

        if (time := self._unshown.pop((scope.account, scope.partition), None)) is not None:
            add_service_linked_role(self.space.backend("iam", scope), time)
