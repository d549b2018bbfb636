"""Interpreters that have boto3 loaded and fork for each run. Starting one costs many times more than a usual run."""

import atexit
import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MAX_WORKERS = 3  # In the whole process. Further runs wait, and their time limits with them.
_KEPT_VARIABLES = ("PATH", "LD_LIBRARY_PATH")


class Worker:
    def __init__(self) -> None:
        # Built from nothing, so that the user's credentials and profiles stay out.
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        import_path = os.pathsep.join(path for path in sys.path if os.path.isabs(path))
        environment.update(HOME=os.devnull, PYTHONPATH=import_path, PYTHONUTF8="1")
        command = [sys.executable, str(Path(__file__).with_name("bootstrap.py"))]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True)
        self.is_usable = True

    def run(self, *arguments: Any) -> str:
        """Has a fork call `bootstrap.run`, and gives its exit status."""
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(arguments).encode() + b"\n")
            self._process.stdin.flush()
        status = self._process.stdout.readline().decode().strip()
        self.is_usable &= bool(status)
        return status or str(self._process.wait())

    def kill(self) -> None:
        self.is_usable = False
        with contextlib.suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError), self._process:
            self.kill()


_idle: deque[Worker] = deque()
_free = threading.Semaphore(MAX_WORKERS)


@contextlib.contextmanager
def borrowed() -> Iterator[Worker]:
    with _free:
        try:
            worker = _idle.pop()
        except IndexError:
            worker = Worker()
        try:
            yield worker
        finally:
            if worker.is_usable:
                _idle.append(worker)
            else:
                worker.close()


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()
