"""The ids in a PCS set-up's other calls that moto would take without a look."""

from collections.abc import Iterable

from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.trust import Lack, refuse_or_trust
from pcs_emulator.pcs.account import Account
from pcs_emulator.pcs.store.state import State

Named = tuple[str, str]  # A noun and an id.

_CODES_OF_EC2 = {
    "VPC": "InvalidVpcID.NotFound",
    "image": "InvalidAMIID.NotFound",
    "instance type": "InvalidParameterValue",
    "key pair": "InvalidKeyPair.NotFound",
    "placement group": "InvalidPlacementGroup.Unknown",
    "security group": "InvalidGroup.NotFound",
    "subnet": "InvalidSubnetID.NotFound",
}


def check(state: State, scope: Scope, named: Iterable[Named], code: str = "") -> None:
    """`code` is the error of a service other than EC2."""
    listed = list(named)
    beside = dict(reversed(listed))
    for noun, identifier in listed:
        if not _has(state.account, scope, noun, identifier):
            refusal = Refusal(code or _CODES_OF_EC2[noun], f"The {noun} '{identifier:.200}' does not exist")
            refuse_or_trust(state, Lack(scope, noun, identifier, beside), refusal)


def _has(account: Account, scope: Scope, noun: str, identifier: str) -> bool:
    if noun == "instance type":
        return account.knows_instance_type(identifier)
    look_up = {
        "VPC": account.vpc,
        "image": account.image,
        "key pair": account.has_key_pair,
        "placement group": account.has_placement_group,
        "security group": account.security_group,
        "subnet": account.subnet,
    }[noun]
    return bool(look_up(scope, identifier))
