"""What the command line puts into a new world: folders in S3, and stacks."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from pcs_emulator.controls.stacks import deploy
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.scope import DEFAULT_REGION, Caller, Scope
from pcs_emulator.testing.files import read_template


def seed(core: Core, scope: Scope, buckets: list[tuple[str, str]], stacks: list[str]) -> None:
    for place, folder in buckets:
        try:
            _load_bucket(core, scope, place, folder)
        except (ControlError, OSError) as error:
            raise ControlError(f"--bucket {place}: {error}") from None
    names: list[str] = []
    for path in stacks:
        name = stack_name_for(path)
        if name in names:
            name += f"-{len(names) + 1}"
        names.append(name)
        members = {"template": read_template(path), "name": name, **scope._asdict()}
        try:
            failure = deploy.run(core, members).first_failure
        except ControlError as error:
            failure = str(error)
        if failure:
            raise ControlError(f"--stack {path}: {failure}")


def stack_name_for(path: str) -> str:
    name = re.sub("[^A-Za-z0-9]+", "-", Path(path).name.partition(".")[0]).strip("-")[:100]
    return name if name[:1].isalpha() else f"stack-{name}".rstrip("-")


def call(core: Core, scope: Scope, service: str, operation: str, **members: Any) -> dict[str, Any]:
    from botocore.exceptions import BotoCoreError, ClientError

    from pcs_emulator.account.botocore import clients

    caller = Caller(scope, is_command_line=True)
    try:
        with core as world:
            return clients.call(partial(world.gateway.serve, caller), service, scope.region, operation, members)
    except (BotoCoreError, ClientError, ValueError) as error:
        raise ControlError(" ".join(str(error).split())) from None


def _load_bucket(core: Core, scope: Scope, place: str, folder: str) -> None:
    """`place` is NAME or NAME/PREFIX. Hidden files and folders, such as .git, are left out."""
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise ControlError(f"{folder} is not a folder.")
    bucket, _, prefix = place.partition("/")
    with core as world:
        exists = world.account.has_bucket(scope, bucket)
    if not exists:
        location = {"CreateBucketConfiguration": {"LocationConstraint": scope.region}}
        call(core, scope, "s3", "CreateBucket", Bucket=bucket, **({} if scope.region == DEFAULT_REGION else location))
    for path in sorted(root.rglob("*")):
        relative = path.relative_to(root)
        if path.is_file() and not any(part.startswith(".") for part in relative.parts):
            key = f"{prefix.rstrip('/')}/{relative.as_posix()}".lstrip("/")
            call(core, scope, "s3", "PutObject", Bucket=bucket, Key=key, Body=path.read_bytes())
