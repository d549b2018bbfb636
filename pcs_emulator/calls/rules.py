"""What a test has said will happen, until that is used up or taken back."""

import secrets
from dataclasses import dataclass, field


def _new_id() -> str:
    # Random whatever the seed, so that an id from before a reset or a restart names nothing.
    return f"rule-{secrets.token_hex(6)}"


@dataclass(eq=False)
class StandingRule:
    id: str = field(default_factory=_new_id, kw_only=True)
