"""What making a resource and reading it back have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pcs_emulator.cloudformation.errors import ResourceError

Members = dict[str, Any]  # Of a call or of its reply.


def service_of(type_name: str) -> str:
    return type_name.split("::")[1].lower()


def without_system_tags(tags: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not key.startswith("aws:")}


@contextmanager
def unless_gone() -> Iterator[None]:
    try:
        yield
    except ResourceError as error:
        if error.code != "NotFound":
            raise
