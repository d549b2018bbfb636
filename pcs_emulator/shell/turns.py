"""Scripts run one at a time, each until it ends or waits, so that every run of a test sees the same order."""

from collections import deque
from collections.abc import Callable

from pcs_emulator.kernel.log import report_fault
from pcs_emulator.kernel.timeline import Timeline
from pcs_emulator.shell.interpreter import Interpreter


class ScriptTurns:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._queued: deque[tuple[Callable[[], None], Callable[[str], None]]] = deque()
        self._is_planned = False
        self._interpreter: Interpreter | None = None
        self.is_closed = False

    @property
    def interpreter(self) -> Interpreter:
        self._interpreter = self._interpreter or Interpreter()
        return self._interpreter

    def add(self, turn: Callable[[], None], on_fault: Callable[[str], None]) -> None:
        """It is a step of the clock's own, since a script may call the scheduler that has just started it."""
        self._queued.append((turn, on_fault))
        if not self._is_planned:
            self._is_planned = True
            self._timeline.after(0, self._take_all)

    def _take_all(self) -> None:
        while self._queued and not self.is_closed:
            turn, on_fault = self._queued.popleft()
            try:
                turn()
            except Exception as error:  # Or whoever waits for the script would wait for ever.
                on_fault(report_fault(error))
        self._is_planned = False

    def close(self) -> None:
        self.is_closed = True
        if self._interpreter:
            self._interpreter.close()
