"""What `strict` decides: an id that the account lacks is refused, or else taken on trust."""

import json
import shlex
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION, Scope
from pcs_emulator.kernel.settings import Settings
from pcs_emulator.kernel.unchecked import Ledger

# What `prerequisites` can make, with the argument that names it.
ARGUMENTS = {
    "VPC": "vpc_id",
    "subnet": "subnet_id",
    "security group": "security_group_id",
    "image": "ami_id",
    "launch template": "launch_template_id",
    "instance profile": "instance_profile_arn",
    "key pair": "key_name",
}
_OR_TRUST = "To take made-up ids on trust, set strict=False (--no-strict)."


class Truster(Protocol):
    @property
    def settings(self) -> Settings: ...

    @property
    def unchecked(self) -> Ledger: ...


class Lack(NamedTuple):
    """Something that a request names and the account does not have."""

    scope: Scope
    noun: str
    identifier: str
    beside: Mapping[str, str] = {}  # By noun, the request's other ids. What is made has to fit them.

    @property
    def hint(self) -> str:
        if self.noun not in ARGUMENTS:
            return f"Check the {self.noun} {self.identifier:.200}, which prerequisites cannot make. {_OR_TRUST}"
        named = {**self.beside, self.noun: self.identifier}
        owner = Arn.parse(named.get("instance profile", "")).account
        if owner not in ("", self.scope.account):
            ways = f"Call as that account, with the access key {owner:.20}, and make its prerequisites."
            return f"The instance profile is not of the caller's account {self.scope.account}. {ways} {_OR_TRUST}"
        arguments = {argument: named[noun][:200] for noun, argument in ARGUMENTS.items() if noun in named}
        if self.scope.region != DEFAULT_REGION:
            arguments["region"] = self.scope.region
        if self.scope.account != DEFAULT_ACCOUNT:
            arguments["account"] = self.scope.account
        in_python = ", ".join(f"{name}={json.dumps(value)}" for name, value in arguments.items())
        in_a_shell = shlex.join(f"{name}={value}" for name, value in arguments.items())
        lines = f"`pcs_emulator.prerequisites({in_python})` or `pcs-emulator control prerequisites {in_a_shell}`"
        return f"Make the {self.noun} first, with {lines}. {_OR_TRUST}"


def refuse_or_trust(truster: Truster, lack: Lack, refusal: Refusal) -> None:
    if truster.settings.strict:
        raise refusal.with_hint(lack.hint)
    truster.unchecked.add("id", lack.identifier, f"The account has no such {lack.noun}, so it is taken on trust.")
