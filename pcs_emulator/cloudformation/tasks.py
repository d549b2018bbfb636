"""Coroutines that the timeline steps, so that clocks and controls apply to stacks as they do to PCS."""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator
from contextlib import asynccontextmanager
from contextvars import Context, copy_context
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pcs_emulator.kernel.timeline import Timeline
from pcs_emulator.log import report_fault


class Signal:
    """Something to wait for, which happens once."""

    def __init__(self) -> None:
        self.has_fired = False
        self.result: Any = None
        self.waiters: list[Callable[[], object]] = []

    def fire(self, result: Any = None) -> None:
        if not self.has_fired:
            self.has_fired, self.result = True, result
            for wake in self.waiters:
                wake()

    def __await__(self) -> Generator["Signal", None, Any]:
        if not self.has_fired:
            yield self
        return self.result


class Turns:
    """Lets tasks through one at a time, in the order in which they came."""

    def __init__(self) -> None:
        self._line: deque[Signal] = deque()

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        self._line.append(turn := Signal())
        self._line[0].fire()
        try:
            await turn
            yield
        finally:
            self._line.remove(turn)
            if self._line:
                self._line[0].fire()


class Tasks:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def spawn(self, work: Callable[[], Coroutine[Any, Any, Any]]) -> Signal:
        """The work starts after the present request has its reply."""
        done, context = Signal(), copy_context()
        self._timeline.after(0, lambda: self._step(work(), context, done))
        return done

    def sleep(self, seconds: float) -> Signal:
        signal = Signal()
        self._timeline.after(seconds, signal.fire)
        return signal

    def _step(self, coroutine: Coroutine[Any, Any, Any], context: Context, done: Signal) -> None:
        try:
            awaited = context.run(coroutine.send, None)
        except StopIteration as stop:
            done.fire(stop.value)
        except Exception as error:
            report_fault(error)
            done.fire()
        else:
            awaited.waiters.append(partial(self._timeline.after, 0, partial(self._step, coroutine, context, done)))

    async def walk(
        self, needs: dict[str, set[str]], step: Callable[[str], Awaitable[bool]], stop_at_failure: bool
    ) -> list[str]:
        """Run `step` for each name once those that it needs have succeeded. Gives the names that failed."""
        order, failed, running, all_done = _sorter(needs), list[str](), 0, Signal()
        faults: list[Exception] = []

        async def run(name: str) -> None:
            nonlocal running
            try:
                if not (failed and stop_at_failure):
                    if await step(name):
                        order.done(name)
                    else:
                        failed.append(name)
            except Exception as error:
                failed.append(name)
                faults.append(error)
            running -= 1
            start_ready()

        def start_ready() -> None:
            nonlocal running
            for name in order.get_ready():
                running += 1
                self.spawn(partial(run, name))
            if not running:
                all_done.fire()

        start_ready()
        await all_done
        if faults:
            raise faults[0]
        return failed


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
