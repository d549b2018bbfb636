"""A step's output: cut for replies, and whole in S3."""

from typing import Literal
from urllib.parse import quote

from pcs_emulator.account.moto.objects import bucket_owner
from pcs_emulator.account.moto.space import Space
from pcs_emulator.account.services.ssm.records import DocumentStep, InstanceInvocation, PluginResult, SentCommand
from pcs_emulator.calls import permissions
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.pcs.store.state import State
from pcs_emulator.policy.needs import Need

Stream = Literal["stdout", "stderr"]

MOST_STDOUT = 24_000
MOST_STDERR = 8000
_MOST_COMBINED = 2500
_CUT_MARK = "\n---Output truncated---"
_ERROR_TITLE = "\n----------ERROR-------\n"


def cut(text: str, most: int) -> str:
    """The mark counts, since the model allows the member no more."""
    return text if len(text) <= most else text[: most - len(_CUT_MARK)] + _CUT_MARK


def with_exit_status(stderr: str, exit_code: int) -> str:
    """The agent adds a line of its own to a script that fails."""
    if not exit_code:
        return stderr
    line_break = "\n" if stderr and not stderr.endswith("\n") else ""
    return f"{stderr}{line_break}failed to run commands: exit status {exit_code}"


def combined(result: PluginResult) -> str:
    """Each stream is sure of half the room."""
    if not result.stderr:
        return cut(result.stdout, _MOST_COMBINED)
    room = _MOST_COMBINED - len(_ERROR_TITLE)
    stdout = cut(result.stdout, max(room // 2, room - len(result.stderr)))
    return stdout + _ERROR_TITLE + cut(result.stderr, room - len(stdout))


def folder(command: SentCommand, instance_id: str, step: DocumentStep) -> str:
    prefix = command.request["OutputS3KeyPrefix"].strip("/")
    return "/".join(filter(None, [prefix, command.id, instance_id, step.folder]))


def url(scope: Scope, command: SentCommand, instance_id: str, result: PluginResult, stream: Stream) -> str:
    bucket = command.request["OutputS3BucketName"]
    if not bucket or (stream == "stderr" and result.ended_at is None):
        return ""
    domain = "amazonaws.com.cn" if scope.partition == "aws-cn" else "amazonaws.com"
    return f"https://s3.{scope.region}.{domain}/{bucket}/{quote(folder(command, instance_id, result.step))}/{stream}"


class Uploader:
    """It may be called from a step of the timeline, so it enters moto's space itself."""

    def __init__(self, state: State, space: Space, scope: Scope) -> None:
        self._state = state
        self._space = space
        self._scope = scope

    def upload(
        self, command: SentCommand, invocation: InstanceInvocation, step: DocumentStep, stream: Stream, text: str
    ) -> None:
        bucket = command.request["OutputS3BucketName"]
        if not (bucket and text):  # The agent uploads no empty file.
            return
        key = f"{folder(command, invocation.instance_id, step)}/{stream}"
        role_arn = invocation.machine and invocation.machine.role_arn
        if role_arn and not self._may_write(role_arn, bucket, key):
            self._note_loss(bucket, f"the role {role_arn} is not allowed s3:PutObject there")
            return
        with self._space as space:
            if s3 := bucket_owner(space, bucket):
                s3.put_object(bucket, key, text.encode(errors="replace"))
            else:
                self._note_loss(bucket, "no bucket is there")

    def _may_write(self, role_arn: str, bucket: str, key: str) -> bool:
        arn = f"arn:{self._scope.partition}:s3:::{bucket}/{key}"
        need = Need("s3:PutObject").on(arn, self._state.account.bucket_policy(bucket))
        return not permissions.denial(self._state, Caller(self._scope).in_role(role_arn, "ssm-agent"), [need])

    def _note_loss(self, bucket: str, cause: str) -> None:
        self._state.unchecked.add("delivery", bucket, f"An SSM command's output is lost: {cause}.")
