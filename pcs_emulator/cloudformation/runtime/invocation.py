"""One run of a function, from the emulator's side."""

import io
import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pcs_emulator.log import log_line
from pcs_emulator.service.account import Scope
from pcs_emulator.wire import CUSTOM_RESOURCE_TOKEN

START_UP_SECONDS = 30  # As on Lambda, imports do not count against a function's timeout.
LOGGED_LINES = 200
_KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH")


class Function(NamedTuple):
    arn: str
    code: bytes
    handler: str
    timeout: int
    variables: dict[str, str]


class Invocation(NamedTuple):
    function: Function
    event: dict[str, Any]
    scope: Scope
    endpoint_url: str

    def run(self, on_end: set[Callable[[], None]]) -> dict[str, Any]:
        """What the function sent to its ResponseURL, or only a Reason if it sent nothing."""
        with tempfile.TemporaryDirectory(prefix="pcs-function-") as folder, tempfile.TemporaryFile() as output:
            try:
                zipfile.ZipFile(io.BytesIO(self.function.code)).extractall(Path(folder, "task"))
            except zipfile.BadZipFile:
                return {"Reason": f"The code of {self.function.arn} is not a zip file."}
            result = Path(folder, "result.json")
            arn, _, handler, timeout, _ = self.function
            order = {"event": self.event, "result": str(result), "arn": arn, "handler": handler, "timeout": timeout}
            with subprocess.Popen(
                [sys.executable, str(Path(__file__).with_name("bootstrap.py"))],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=Path(folder, "task"),
                env=self._environment(folder),
            ) as process:
                # A timer, because `communicate` would read a clock that a test may have frozen.
                deadline = threading.Timer(self.function.timeout + START_UP_SECONDS, process.kill)
                deadline.start()
                on_end.add(process.kill)
                process.communicate(json.dumps(order).encode())
                on_end.discard(process.kill)
                deadline.cancel()
            output.seek(0)
            for line in output.read(100_000).decode(errors="replace").splitlines()[:LOGGED_LINES]:
                log_line(logging.DEBUG, f"{self.event['LogicalResourceId']}:", line)
            if not result.exists():
                return {"Reason": f"The function's process ended with status {process.returncode} and no response."}
            return dict(json.loads(result.read_bytes()))

    def _environment(self, home: str) -> dict[str, str]:
        """Built from nothing, so that the user's credentials and profiles stay out."""
        return {
            **{name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ},
            **self.function.variables,
            "HOME": home,
            "PYTHONPATH": os.pathsep.join(path for path in sys.path if os.path.isabs(path)),
            "PYTHONUTF8": "1",
            "AWS_ACCESS_KEY_ID": self.scope.account,
            "AWS_SECRET_ACCESS_KEY": "emulated",
            "AWS_SESSION_TOKEN": CUSTOM_RESOURCE_TOKEN,
            "AWS_REGION": self.scope.region,
            "AWS_DEFAULT_REGION": self.scope.region,
            "AWS_ENDPOINT_URL": self.endpoint_url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_LAMBDA_FUNCTION_NAME": self.function.arn.split(":")[6],
        }
