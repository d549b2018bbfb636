"""The module that CloudFormation puts beside inline code, written anew with the same interface."""

import json
import urllib.request
from typing import Any

SUCCESS = "SUCCESS"
FAILED = "FAILED"


def send(
    event: dict[str, Any],
    context: Any,
    responseStatus: str,
    responseData: Any,
    physicalResourceId: str | None = None,
    noEcho: bool = False,
    reason: Any = None,
) -> None:
    response = {
        **{name: event[name] for name in ("StackId", "RequestId", "LogicalResourceId")},
        "Status": responseStatus,
        "Reason": reason or f"No reason was given. Data: {responseData}",
        "PhysicalResourceId": physicalResourceId or context.log_stream_name,
        "NoEcho": noEcho,
        "Data": responseData,
    }
    request = urllib.request.Request(event["ResponseURL"], json.dumps(response).encode(), method="PUT")
    urllib.request.urlopen(request).close()
