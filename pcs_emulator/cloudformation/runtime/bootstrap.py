"""The program that a function runs in. It is started as a script, so `cfnresponse` beside it can be imported."""

import importlib
import json
import os
import sys
import threading
import time
import traceback
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn
from urllib.parse import urlsplit

responses: list[dict[str, Any]] = []


class ResponseReceiver(BaseHTTPRequestHandler):
    def do_PUT(self) -> None:
        try:
            response = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            responses.append({"Status": response["Status"], **response})
        except (KeyError, TypeError, ValueError):
            responses.append({"Reason": "The function's response is not a JSON object with a Status."})
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def keep_to_this_machine(event: str, arguments: tuple[Any, ...]) -> None:
    """Stops a download by accident. It is no sandbox: the function can do all that its user can."""
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host not in ("127.0.0.1", "::1", "localhost", urlsplit(os.environ["AWS_ENDPOINT_URL"]).hostname):
            raise OSError(f"A custom resource can reach only the emulator, not {host}.")


def finish(result: str, reason: str) -> NoReturn:
    """The first response counts. `reason` is for when there is none."""
    Path(result).write_text(json.dumps(responses[0] if responses else {"Reason": reason}))
    sys.stdout.flush()
    os._exit(0)


def lambda_context(arn: str, timeout: int) -> SimpleNamespace:
    deadline, name = time.monotonic() + timeout, arn.split(":")[6]
    return SimpleNamespace(
        function_name=name,
        function_version="$LATEST",
        invoked_function_arn=arn,
        memory_limit_in_mb="128",
        aws_request_id=str(uuid.uuid4()),
        log_group_name=f"/aws/lambda/{name}",
        log_stream_name=f"{time.strftime('%Y/%m/%d')}/[$LATEST]{uuid.uuid5(uuid.NAMESPACE_URL, arn).hex}",
        get_remaining_time_in_millis=lambda: int((deadline - time.monotonic()) * 1000),
    )


def run(event: dict[str, Any], result: str, arn: str, handler: str, timeout: int) -> NoReturn:
    receiver = ThreadingHTTPServer(("127.0.0.1", 0), ResponseReceiver)
    threading.Thread(target=receiver.serve_forever, daemon=True).start()
    event["ResponseURL"] = f"http://127.0.0.1:{receiver.server_port}/{event['RequestId']}"
    sys.path.insert(0, os.getcwd())
    sys.addaudithook(keep_to_this_machine)
    try:
        module, _, name = handler.replace("/", ".").rpartition(".")
        function = getattr(importlib.import_module(module), name)
        threading.Timer(timeout, finish, [result, f"The function timed out after {timeout} seconds."]).start()
        function(event, lambda_context(arn, timeout))
    except BaseException as error:
        traceback.print_exc()
        finish(result, f"The function crashed: {traceback.format_exception_only(error)[-1].strip()}")
    finish(result, "The function returned without sending a response to its ResponseURL.")


if __name__ == "__main__":
    run(**json.load(sys.stdin))
