"""A worker: each line that it reads has the arguments of one run, which takes place in a fork.

It is started as a script, so `cfnresponse` beside it can be imported.
"""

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


def finish(result: Path, reason: str) -> NoReturn:
    """The first response counts. `reason` is for when there is none."""
    result.write_text(json.dumps(responses[0] if responses else {"Reason": reason}))
    sys.stdout.flush()
    os._exit(0)


def lambda_context(arn: str, timeout: int) -> SimpleNamespace:
    deadline = time.monotonic() + timeout
    name = os.environ["AWS_LAMBDA_FUNCTION_NAME"]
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


def run(
    event: dict[str, Any], arn: str, handler: str, timeout: int, folder: str, environment: dict[str, str]
) -> NoReturn:
    result = Path(folder, "result.json")
    os.environ.update(environment)
    os.chdir(Path(folder, "task"))
    output = os.open(Path(folder, "output"), os.O_WRONLY | os.O_APPEND)
    for source, stream in ((os.open(os.devnull, os.O_RDONLY), 0), (output, 1), (output, 2)):
        os.dup2(source, stream)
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


def serve() -> None:
    import boto3
    import botocore.session

    session = botocore.session.get_session()
    boto3.setup_default_session(botocore_session=session)
    for data in ("service-2", "endpoint-rule-set-1"):  # The largest model, and the one that look-ups use most.
        session.get_component("data_loader").load_service_model("ec2", data)
    session.get_available_partitions()
    for line in sys.stdin:
        child = os.fork()
        if not child:
            try:
                run(*json.loads(line))
            finally:
                os._exit(1)
        _, status = os.waitpid(child, 0)
        print(os.waitstatus_to_exitcode(status), flush=True)


if __name__ == "__main__":
    serve()
