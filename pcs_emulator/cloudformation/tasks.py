"""Coroutines that the timeline steps, so that clocks and controls apply to stacks as they do to PCS."""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator
from contextlib import asynccontextmanager
from contextvars import copy_context
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from pcs_emulator.kernel.log import report_fault
from pcs_emulator.kernel.timeline import Timeline

Routine = Callable[[], Coroutine[Any, Any, Any]]
Step = Callable[[str], Awaitable[bool]]  # Whether it succeeded.


class Cancelled(BaseException):
    """Thrown into a task where it waits. Not an Exception, so that nothing takes it for a fault."""


class Future:
    """Something to wait for, which happens once."""

    def __init__(self, can_be_left: bool = True) -> None:
        self.can_be_left = can_be_left  # By a task that is cancelled.
        self.has_fired = False
        self.result: Any = None
        self.waiters: list[Callable[[], object]] = []

    def fire(self, result: Any = None) -> None:
        if not self.has_fired:
            self.has_fired = True
            self.result = result
            for wake in self.waiters:
                wake()

    def __await__(self) -> Generator["Future", None, Any]:
        if not self.has_fired:
            yield self
        return self.result


class Turns:
    """Lets tasks through one at a time, in the order in which they came."""

    def __init__(self) -> None:
        self._line: deque[Future] = deque()

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        turn = Future()
        self._line.append(turn)
        self._line[0].fire()
        try:
            await turn
            yield
        finally:
            self._line.remove(turn)
            if self._line:
                self._line[0].fire()


class Task(Future):
    """Fires when its work ends. The work starts after the present request has its reply."""

    def __init__(self, timeline: Timeline, work: Routine) -> None:
        super().__init__(can_be_left=False)
        self._timeline = timeline
        self._work = work
        self._context = copy_context()
        self._coroutine: Coroutine[Any, Any, Any] | None = None
        self._awaited: Future | None = None
        self._is_doomed = False
        self._wake()

    def interrupt(self) -> None:
        """Throw Cancelled into it, if it is waiting now for something that can be left."""
        if self._awaited and self._awaited.can_be_left and not self._awaited.has_fired:
            self._awaited.waiters.remove(self._wake)
            self._awaited = None
            self._is_doomed = False
            self._timeline.after(0, partial(self._step, Cancelled()))

    def cancel(self) -> None:
        """Interrupt it now, or else at its next wait."""
        self._is_doomed = True
        self.interrupt()

    def _wake(self) -> None:
        self._timeline.after(0, self._step)

    def _step(self, thrown: Cancelled | None = None) -> None:
        self._coroutine = self._coroutine or self._work()
        resume = partial(self._coroutine.throw, thrown) if thrown else partial(self._coroutine.send, None)
        self._awaited = None
        try:
            self._awaited = self._context.run(resume)
        except StopIteration as stop:
            self.fire(stop.value)
        except Cancelled:
            self.fire()
        except Exception as error:
            report_fault(error)
            self.fire()
        if self._awaited:
            self._awaited.waiters.append(self._wake)
            if self._is_doomed:
                self.interrupt()


class Walked(NamedTuple):
    failed: list[str]
    was_cancelled: bool


class Tasks:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def spawn(self, work: Routine) -> Task:
        return Task(self._timeline, work)

    async def wait(self, future: Future, seconds: float) -> Any:
        """The future's result, or None if the time runs out first."""
        timer = self._timeline.after(seconds, future.fire)
        try:
            return await future
        finally:
            self._timeline.cancel(timer)

    async def sleep(self, seconds: float) -> None:
        await self.wait(Future(), seconds)

    async def walk(self, needs: dict[str, set[str]], step: Step, stop_at_failure: bool) -> Walked:
        """Run `step` for each name once those that it needs have succeeded. Stopping cancels what is under way."""
        order = _sorter(needs)
        all_done = Future()
        failed: list[str] = []
        faults: list[Exception] = []
        running: dict[str, Task] = {}
        is_stopped = False
        was_cancelled = False

        def stop() -> None:
            nonlocal is_stopped
            if not is_stopped:
                is_stopped = True
                for task in running.values():
                    task.cancel()

        async def run(name: str) -> None:
            has_failed = not is_stopped  # A step that never begins does not fail.
            try:
                if not is_stopped and await step(name):
                    has_failed = False
                    order.done(name)
            except Exception as error:
                faults.append(error)
            finally:
                del running[name]
                if has_failed:
                    failed.append(name)
                    if stop_at_failure:
                        stop()
                start_ready()

        def start_ready() -> None:
            if not is_stopped:
                for name in order.get_ready():
                    running[name] = self.spawn(partial(run, name))
            if not running:
                all_done.fire()

        start_ready()
        while not all_done.has_fired:
            try:
                await all_done
            except Cancelled:
                was_cancelled = True
                stop()
        if faults:
            raise faults[0]
        return Walked(failed, was_cancelled)


def _sorter(needs: dict[str, set[str]]) -> TopologicalSorter[str]:
    """What is left of two templates after a failed update can form a cycle, which is cut."""
    while True:
        order = TopologicalSorter({name: sorted(others) for name, others in needs.items()})
        try:
            order.prepare()
        except CycleError as error:
            needed, name = error.args[1][:2]
            needs = needs | {name: needs[name] - {needed}}
        else:
            return order
