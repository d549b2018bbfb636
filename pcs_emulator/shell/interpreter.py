"""The one module that imports bashkit. Its scripts run on other threads, and touch the emulator only through events."""

import asyncio
import functools
import os
import posixpath
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NamedTuple

import bashkit

from pcs_emulator.shell.limits import MAX_COMMANDS, MAX_STUCK_SECONDS

NOTES = "/run/pcs"  # A folder that a shell can have to itself.
_ROUNDS_OF_AN_ANSWER = 3  # Of our loop, from a result's being set until bashkit has it.
_NO_TIMEOUT = 10.0**9  # bashkit's own would count the time for which a script waits.
# bashkit bounds the depth of functions, but not of `eval` or of scripts that call each other, and an overflow of its
# stack would kill this process. This much, which costs nothing until it is used, outlasts the limit on time.
_RUNTIME_SETTINGS = {"RUST_MIN_STACK": str(2**30), "TOKIO_WORKER_THREADS": "1"}


class NamedCommand(NamedTuple):
    """None stands for a word that is known only when the script runs."""

    name: str | None
    arguments: tuple[str | None, ...] = ()


class Outline(NamedTuple):
    commands: tuple[NamedCommand, ...]
    functions: frozenset[str]


def outline(script: str) -> Outline | None:
    """None if it cannot be parsed."""
    try:
        found = _idle_shell().analyze(script)
    except bashkit.BashError:
        return None
    commands = [command for command in found.commands if not command.is_assignment_only]
    return Outline(tuple(NamedCommand(one.name, tuple(one.args)) for one in commands), frozenset(found.functions))


@functools.cache
def built_in_programs() -> frozenset[str]:
    return frozenset(_idle_shell().capabilities().builtins)


@functools.cache
def _idle_shell() -> bashkit.Bash:
    """Making it starts bashkit's runtime, which reads its settings from the environment once."""

    async def run_nothing() -> None:
        await bashkit.Bash().execute(":")

    earlier = {name: os.environ[name] for name in _RUNTIME_SETTINGS if name in os.environ}
    os.environ.update(_RUNTIME_SETTINGS)
    try:
        with ThreadPoolExecutor() as pool:  # This thread may have a loop of its own.
            pool.submit(asyncio.run, run_nothing()).result()
    finally:
        for name in _RUNTIME_SETTINGS:
            del os.environ[name]
        os.environ.update(earlier)
    return bashkit.Bash()


class Disk:
    """A file system in memory, which many shells can share. A refusal is an OSError."""

    def __init__(self) -> None:
        _idle_shell()
        self.mountable = bashkit.Bash(username="root").fs()  # Unlike a bare one, it has /usr/bin and /etc.

    def kind(self, path: str) -> str | None:
        try:
            return str(self.mountable.stat(path)["file_type"])
        except (RuntimeError, UnicodeError):
            return None

    def size(self) -> int:
        total = 0
        folders = ["/"]
        while folders:
            folder = folders.pop()
            for entry in self.mountable.read_dir(folder):
                total += entry["metadata"]["size"]
                if entry["metadata"]["file_type"] == "directory":
                    folders.append(posixpath.join(folder, entry["name"]))
        return total

    def read(self, path: str) -> bytes | None:
        try:
            return self.mountable.read_file(path)
        except (RuntimeError, UnicodeError):
            return None

    def write(self, path: str, content: bytes, appends: bool = False) -> None:
        try:
            (self.mountable.append_file if appends else self.mountable.write_file)(path, content)
        except (RuntimeError, UnicodeError) as error:
            raise OSError(str(error)) from None

    def write_program(self, path: str, text: str) -> None:
        self.write(path, text.encode())
        self.mountable.chmod(path, 0o755)

    def make_folder(self, path: str) -> None:
        try:
            if not self.kind(path):
                self.mountable.mkdir(path, recursive=True)
        except (RuntimeError, UnicodeError) as error:
            raise OSError(str(error)) from None

    def remove(self, path: str) -> None:
        with suppress(RuntimeError):
            self.mountable.remove(path)


class Printed(NamedTuple):
    stdout: str
    stderr: str


class Called(NamedTuple):
    """The script has reached one of our programs, and waits for its result."""

    words: list[str]
    stdin: str
    environment: dict[str, str]
    directory: str
    result: "asyncio.Future[bashkit.BuiltinResult]"


class Abandoned(NamedTuple):
    """The script has killed the background job that made this call."""

    result: "asyncio.Future[bashkit.BuiltinResult]"


class Exited(NamedTuple):
    code: int
    error: str | None  # If bashkit gave up on it.


ShellEvent = Printed | Called | Abandoned | Exited


class _Loop(asyncio.SelectorEventLoop):
    def call_soon_threadsafe(self, callback: Callable[..., object], *args: Any, context: Any = None) -> asyncio.Handle:  # type: ignore[override]
        """bashkit gives a context that its own thread also enters, and no two threads may be in one at once."""
        return super().call_soon_threadsafe(callback, *args)


class Interpreter:
    """A thread on which bashkit calls our programs."""

    def __init__(self) -> None:
        self.loop = _Loop()
        self._closing = asyncio.Event()
        self._running: set[bashkit.Bash] = set()
        self.worker_seconds = 0.0  # Of the processor, that bashkit's thread had used at the last look.
        self._marker = bashkit.Bash(custom_builtins={"look": self._look})
        self._thread = threading.Thread(target=self._serve, name="pcs-shell", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.run(self._end_scripts_at_closing())

    async def _end_scripts_at_closing(self) -> None:
        await self._closing.wait()
        for bash in self._running:
            bash.cancel()  # Or a script could take its cancelled call for a failed command, and loop on without us.
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()
        await self.let_scripts_run()
        del self._marker  # It holds this, and the collector cannot see that.

    async def execute(self, bash: bashkit.Bash, script: str, events: SimpleQueue[ShellEvent]) -> None:
        self._running.add(bash)
        try:
            result = await bash.execute(script, on_output=lambda stdout, stderr: events.put(Printed(stdout, stderr)))
        except Exception as error:
            events.put(Exited(1, str(error)))
        else:
            events.put(Exited(result.exit_code, result.error))
        finally:
            self._running.remove(bash)

    async def let_scripts_run(self) -> None:
        """Until they have taken the answers that were given so far, and can do no more with them."""
        for _ in range(_ROUNDS_OF_AN_ANSWER):
            await asyncio.sleep(0)
        await self._marker.execute("look")  # bashkit has one worker, which gets to this last.

    def _look(self, context: bashkit.BuiltinContext) -> str:
        self.worker_seconds = time.thread_time()
        return ""

    def close(self) -> None:
        with suppress(RuntimeError):  # It is closed already.
            self.loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(MAX_STUCK_SECONDS)


class BashSession:
    """One shell, which runs one script. `events` tells what it does."""

    def __init__(
        self,
        interpreter: Interpreter,
        disk: Disk,
        *,
        user: str,
        host: str,
        directory: str,
        environment: Mapping[str, str],
        programs: Iterable[str],
        real_seconds: float | None,
    ) -> None:
        self.events: SimpleQueue[ShellEvent] = SimpleQueue()
        self._interpreter = interpreter
        self._loop = interpreter.loop
        self._notes: bashkit.FileSystem | None = None
        self._waiter: asyncio.Task[None] | None = None
        self._task: asyncio.Task[None] | None = None
        self._bash = bashkit.Bash(
            username=user,
            hostname=host,
            cwd=directory,
            env=environment,
            # With add_command, a call in a `while read` loop would close the loop's pipe.
            custom_builtins=dict.fromkeys(programs, functools.partial(_call, self.events)),
            max_commands=MAX_COMMANDS,
            max_loop_iterations=MAX_COMMANDS,
            timeout_seconds=real_seconds or _NO_TIMEOUT,
            profile=bashkit.ExecutionProfile.Interactive,  # The others cut the output at 1 MiB.
        )
        self._bash.mount("/", disk.mountable)

    @property
    def worker_seconds(self) -> float:
        return self._interpreter.worker_seconds

    def leave_note(self, name: str, text: str) -> None:
        """A file in NOTES. The first must come before the script starts."""
        if self._notes is None:
            self._notes = bashkit.FileSystem()
            self._bash.mount(NOTES, self._notes)
        self._notes.write_file(f"/{name}", text.encode())

    def restore(self, state: bytes) -> None:
        self._bash.restore_snapshot(state)

    def saved(self) -> bytes:
        """Its variables, functions and directory, once its script has ended. It lacks `set`'s flags and $@."""
        return self._bash.snapshot(exclude_filesystem=True)

    def start(self, script: str) -> None:
        def create_task() -> None:
            self._task = self._loop.create_task(self._interpreter.execute(self._bash, script, self.events))

        self._post(create_task)

    def answer(self, call: Called, stdout: str, stderr: str, exit_code: int) -> None:
        def set_result() -> None:
            if not call.result.done():
                call.result.set_result(bashkit.BuiltinResult(stdout, stderr, exit_code))

        self._post(set_result)

    def answer_last(self, call: Called, pause: float) -> None:
        """Once the rest of the script has done all that it can. A quick answer could keep it from its turn."""

        async def wait_and_answer() -> None:
            await self._interpreter.let_scripts_run()
            self.answer(call, "", "", 0)

        def create_task() -> None:
            self._waiter = self._loop.create_task(wait_and_answer())

        if pause:
            threading.Event().wait(pause)  # A test may have replaced time.sleep.
        self._post(create_task)

    def cancel(self) -> None:
        self._bash.cancel()  # For a script that is busy. One that waits ends with its task.
        self._post(lambda: self._task and self._task.cancel())

    def _post(self, action: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # The loop is closed, since the world has ended.
            self._loop.call_soon_threadsafe(action)


async def _call(events: SimpleQueue[ShellEvent], context: bashkit.BuiltinContext) -> bashkit.BuiltinResult:
    result: asyncio.Future[bashkit.BuiltinResult] = asyncio.get_running_loop().create_future()
    events.put(Called([context.name, *context.argv], context.stdin or "", context.env, context.cwd, result))
    try:
        return await result
    except asyncio.CancelledError:
        events.put(Abandoned(result))
        raise
