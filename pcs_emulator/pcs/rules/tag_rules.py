"""The tag keys that AWS keeps for itself."""

from collections.abc import Iterable

from pcs_emulator.kernel.scope import Caller

RESERVED = "Tag keys starting with 'aws:' are reserved for internal use"
_OF_STACKS = ("aws:cloudformation:logical-id", "aws:cloudformation:stack-id", "aws:cloudformation:stack-name")


def has_reserved(caller: Caller, keys: Iterable[str]) -> bool:
    """A stack may set its own, and no others."""
    reserved = [key for key in keys if key.lower().startswith("aws:")]
    return any(not (caller.stack and key in _OF_STACKS) for key in reserved)
