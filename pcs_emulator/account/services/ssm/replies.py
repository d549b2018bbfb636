"""Commands and invocations as SSM's replies have them."""

from pcs_emulator.account.exchange import Members
from pcs_emulator.account.services.ssm import output
from pcs_emulator.account.services.ssm.records import InstanceInvocation, PluginResult, SentCommand, status_of
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.timeline import iso8601


def of_command(scope: Scope, command: SentCommand) -> Members:
    request = command.request
    seconds = request["TimeoutSeconds"] + sum(step.seconds for step in command.steps)
    return {
        **request,
        **_naming(command),
        **_status(command.outcome),
        "RequestedDateTime": command.requested_at,
        "ExpiresAfter": command.requested_at + seconds,
        "OutputS3Region": scope.region,
        "TargetCount": len(command.invocations),
        "CompletedCount": len(command.invocations) - command.unfinished_count,
        "ErrorCount": command.error_count,
        "DeliveryTimedOutCount": command.tally["DeliveryTimedOut"],
        "ServiceRole": request["ServiceRoleArn"],
    }


def of_invocation(scope: Scope, command: SentCommand, invocation: InstanceInvocation, has_details: bool) -> Members:
    results = invocation.results
    urls = _urls(scope, command, invocation, results[0])
    return {
        **_naming(command),
        **_status(invocation.outcome),
        **(urls if len(results) == 1 else dict.fromkeys(urls, "")),
        "InstanceId": invocation.instance_id,
        "InstanceName": invocation.instance_name,
        "RequestedDateTime": command.requested_at,
        "CommandPlugins": [_plugin(scope, command, invocation, result) for result in results if has_details],
        "ServiceRole": command.request["ServiceRoleArn"],
        "NotificationConfig": command.request["NotificationConfig"],
    }


def of_result(scope: Scope, command: SentCommand, invocation: InstanceInvocation, result: PluginResult) -> Members:
    """GetCommandInvocation's. Its times are text, and empty until they have come."""
    started_at = result.started_at
    ended_at = result.ended_at
    return {
        **_naming(command),
        **_status(result.outcome),
        **_urls(scope, command, invocation, result),
        "InstanceId": invocation.instance_id,
        "PluginName": result.step.name,
        "ResponseCode": result.exit_code,
        "ExecutionStartDateTime": "" if started_at is None else iso8601(started_at, 3),
        "ExecutionElapsedTime": "" if started_at is None or ended_at is None else _duration(ended_at - started_at),
        "ExecutionEndDateTime": "" if ended_at is None else iso8601(ended_at, 3),
        "StandardOutputContent": result.stdout,
        "StandardErrorContent": result.stderr,
    }


def _plugin(scope: Scope, command: SentCommand, invocation: InstanceInvocation, result: PluginResult) -> Members:
    bucket = command.request["OutputS3BucketName"]
    step_folder = output.folder(command, invocation.instance_id, result.step)
    return {
        **_status(result.outcome),
        **_urls(scope, command, invocation, result),
        "Name": result.step.name,
        "ResponseCode": result.exit_code,
        "ResponseStartDateTime": result.started_at,
        "ResponseFinishDateTime": result.ended_at,
        "Output": output.combined(result),
        "OutputS3Region": scope.region,
        "OutputS3BucketName": bucket,
        "OutputS3KeyPrefix": step_folder.rpartition("/")[0] if bucket else "",  # That of the step's plugin.
    }


def _naming(command: SentCommand) -> Members:
    return {
        "CommandId": command.id,
        "Comment": command.request["Comment"],
        "DocumentName": command.document_name,
        "DocumentVersion": command.request["DocumentVersion"],
        "CloudWatchOutputConfig": command.request["CloudWatchOutputConfig"],
    }


def _status(outcome: str) -> Members:
    return {"Status": status_of(outcome), "StatusDetails": outcome}


def _urls(scope: Scope, command: SentCommand, invocation: InstanceInvocation, result: PluginResult) -> Members:
    return {
        "StandardOutputUrl": output.url(scope, command, invocation.instance_id, result, "stdout"),
        "StandardErrorUrl": output.url(scope, command, invocation.instance_id, result, "stderr"),
    }


def _duration(seconds: float) -> str:
    """In ISO 8601, such as PT1M30.5S."""
    minutes, milliseconds = divmod(round(max(0, seconds) * 1000), 60_000)
    hours, minutes = divmod(minutes, 60)
    parts = {"H": hours, "M": minutes, "S": milliseconds / 1000}
    written = "".join(f"{count:g}{unit}" for unit, count in parts.items() if count)
    return f"PT{written or '0S'}"
