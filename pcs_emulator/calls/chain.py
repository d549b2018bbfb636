"""Authorize, inject, run, record. No call to any service goes round these steps."""

from collections.abc import Callable

from pcs_emulator.calls import permissions
from pcs_emulator.calls.call import Call, T
from pcs_emulator.calls.faults import Faults, InjectedError
from pcs_emulator.calls.log import CallLog
from pcs_emulator.calls.permissions import Needed, Realm
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import report_fault
from pcs_emulator.kernel.timeline import TooManySteps


class Chain:
    def __init__(self, realm: Realm) -> None:
        self._realm = realm
        self.errors: Faults[InjectedError] = Faults()
        self.log = CallLog()
        self.needed = Needed()

    def serve(self, call: Call[T]) -> T:
        """The reply, or a Refusal. The caller holds the world's lock, and only `call.run` may let go of it."""
        try:
            call.read()
            self._authorize(call)
            after_commit = self._inject(call)
            reply = call.run()
            if after_commit:
                raise self._spend(after_commit, call)
        except Exception as error:
            refusal = as_refusal(error, call.broken)
            self._record(call, None, refusal)
            raise refusal from None
        self._record(call, reply, None)
        return reply

    def _authorize(self, call: Call[T]) -> None:
        if call.caller.key_fault and self._realm.settings.enforce_iam:
            raise call.bad_key()
        needs = call.needs()
        self.needed.remember(call.caller, needs)
        if denial := permissions.denial(self._realm, call.caller, filter(call.is_enforced, needs)):
            raise call.denied(denial)

    def _inject(self, call: Call[T]) -> InjectedError | None:
        """Raises the error that waits for this call, or gives it if the call is to take effect first."""
        error = self.errors.first(call.service, call.action, call.caller.scope, call.subjects)
        if error and not error.after_commit:
            raise self._spend(error, call)
        return error

    def _spend(self, error: InjectedError, call: Call[T]) -> Refusal:
        self.errors.spend(error)
        refusal = call.injected(error)
        refusal.delay = error.delay
        return refusal

    def _record(self, call: Call[T], reply: T | None, refusal: Refusal | None) -> None:
        now = self._realm.timeline.now
        entry = self.log.add(call.service, call.action, call.caller, now, call.parameters, call.resource, refusal)
        call.recorded(entry, reply)


def as_refusal(error: Exception, broken: Callable[[str], Refusal] = Call.broken) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, TooManySteps):
        return Refusal("TooManySteps", str(error))
    return broken(report_fault(error))
