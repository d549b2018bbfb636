"""Timers by owner, which settling does not wait for by itself."""

from collections.abc import Callable, Hashable

from pcs_emulator.kernel.timeline import Timeline, Timer


class Alarms:
    """The times at which jobs and scripts get further by themselves. Whatever owns one has no other."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._timers: dict[Hashable, Timer] = {}

    @property
    def are_set(self) -> bool:
        return bool(self._timers)

    def set(self, owner: Hashable, seconds: float, action: Callable[[], None]) -> None:
        """One that the clock could never reach is left out."""

        def ring() -> None:
            del self._timers[owner]
            action()

        self.clear(owner)
        if self._timeline.can_reach(seconds):
            self._timers[owner] = self._timeline.after(max(0, seconds), ring, in_background=True)

    def clear(self, owner: Hashable) -> None:
        self._timeline.cancel(self._timers.pop(owner, None))
