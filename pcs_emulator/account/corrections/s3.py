"""Bucket policies that do not get in the way."""

from fnmatch import fnmatchcase
from typing import Any

from moto.iam.access_control import IAMPolicyStatement, PermissionResult

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto.patching import patches

serve = Exchange.proceed


@patches(IAMPolicyStatement)
def is_action_permitted(original: Any, statement: Any, *arguments: Any, **options: Any) -> Any:
    """moto denies whatever a bucket policy's condition is about, such as all of the CDK's uploads."""
    if "Condition" in statement._statement:
        return PermissionResult.NEUTRAL
    return original(statement, *arguments, **options)


@patches(IAMPolicyStatement)
def _match(original: Any, pattern: str, string: str) -> bool | None:
    """moto takes a policy's text for a regular expression, which may backtrack without end."""
    return fnmatchcase(string, str(pattern).replace("[", "[[]")) or None
