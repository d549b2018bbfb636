"""One run of a function, from the emulator's side."""

import io
import itertools
import json
import logging
import tempfile
import threading
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from pcs_emulator.cloudformation.runtime import workers
from pcs_emulator.kernel.log import log_line
from pcs_emulator.kernel.outside import OutsideWork, session_token
from pcs_emulator.kernel.scope import Scope

START_UP_SECONDS = 30  # As on Lambda, imports do not count against a function's timeout.
LOGGED_LINES = 200
MAX_UNZIPPED_BYTES = 262_144_000


class HandlerInvocation(NamedTuple):
    function: dict[str, Any]  # Its configuration, as Lambda gives it.
    code: bytes
    event: dict[str, Any]
    scope: Scope
    access_key: str  # Of the function's role.
    endpoint_url: str

    def run(self, outside: OutsideWork) -> dict[str, Any]:
        """What the function sent to its ResponseURL, or only a Reason if it sent nothing."""
        with tempfile.TemporaryDirectory(prefix="pcs-function-") as folder, workers.borrowed() as worker:
            if outside.ended.is_set():  # While it waited for a worker.
                return {"Reason": "The emulator was reset."}
            arn = self.function["FunctionArn"]
            timeout = self.function.get("Timeout", 3)
            result = Path(folder, "result.json")
            output = Path(folder, "output")
            try:
                archive = zipfile.ZipFile(io.BytesIO(self.code))
                if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
                    return {"Reason": f"Unzipped size must be smaller than {MAX_UNZIPPED_BYTES} bytes"}
                archive.extractall(Path(folder, "task"))
            except zipfile.BadZipFile:
                return {"Reason": f"The code of {arn} is not a zip file."}
            output.touch()
            deadline = threading.Timer(timeout + START_UP_SECONDS, worker.kill)
            deadline.daemon = True
            deadline.start()
            outside.on_end.add(worker.kill)
            status = worker.run(self.event, arn, self.function["Handler"], timeout, folder, self._environment(folder))
            outside.on_end.discard(worker.kill)
            deadline.cancel()
            with output.open(encoding="utf-8", errors="replace") as lines:
                for line in itertools.islice(lines, LOGGED_LINES):
                    log_line(logging.INFO, "Output of", f"{self.event['LogicalResourceId']}:", line.rstrip())
            if not result.exists():
                return {"Reason": f"The function's process ended with status {status} and no response."}
            return dict(json.loads(result.read_bytes()))

    def _environment(self, home: str) -> dict[str, str]:
        return {
            **self.function.get("Environment", {}).get("Variables", {}),
            "HOME": home,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": "emulated",
            "AWS_SESSION_TOKEN": session_token(),
            "AWS_REGION": self.scope.region,
            "AWS_DEFAULT_REGION": self.scope.region,
            "AWS_ENDPOINT_URL": self.endpoint_url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_LAMBDA_FUNCTION_NAME": self.function["FunctionName"],
        }
