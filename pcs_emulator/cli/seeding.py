"""Users' files: templates, and folders that go into the emulated S3."""

import os
import re
from pathlib import Path
from typing import Any

from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.scope import DEFAULT_REGION, Scope


def stack_name_for(path: str | os.PathLike[str]) -> str:
    name = re.sub("[^A-Za-z0-9]+", "-", Path(path).name.partition(".")[0]).strip("-")[:100]
    return name if name[:1].isalpha() else f"stack-{name}".rstrip("-")


def load_bucket(core: Core, scope: Scope, place: str, folder: str) -> None:
    """`place` is NAME or NAME/PREFIX. Hidden files and folders, such as .git, are left out."""
    from pcs_emulator.cloudformation.errors import ResourceError

    root = Path(folder).expanduser()
    if not root.is_dir():
        raise ControlError(f"--bucket {place}: {folder} is not a folder.")
    bucket, _, prefix = place.partition("/")
    files = [path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file()]
    with core as world:
        client = world.cloudformation.region(scope).client
        try:
            if not world.state.account.has_bucket(scope, bucket):
                region: dict[str, Any] | None = (
                    None if scope.region == DEFAULT_REGION else {"LocationConstraint": scope.region}
                )
                client.call("s3", "CreateBucket", {"Bucket": bucket, "CreateBucketConfiguration": region})
            for path in files:
                if not any(part.startswith(".") for part in path.parts):
                    key = f"{prefix.rstrip('/')}/{path.as_posix()}".lstrip("/")
                    client.call("s3", "PutObject", {"Bucket": bucket, "Key": key, "Body": (root / path).read_bytes()})
        except (ResourceError, OSError) as error:
            raise ControlError(f"--bucket {place}: {error}") from None
