"""The lengths and character sets that EC2 documents for what a PCS set-up makes. The wording is ours."""

import re
from typing import NamedTuple

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.kernel.errors import Refusal


class _FieldLimit(NamedTuple):
    name: str  # A pattern of form fields.
    allowed: str
    in_words: str
    code: str = "InvalidParameterValue"


_GROUP_TEXT = r"[a-zA-Z0-9 ._\-:/()#,@\[\]+=&;{}!$*]{0,255}"
_GROUP_WORDS = "up to 255 characters from a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*"
_ASCII = r"[\x00-\x7f]{0,255}"
_ASCII_WORDS = "up to 255 ASCII characters"
_DESCRIPTIONS = [_FieldLimit(r".+\.Description", _GROUP_TEXT, _GROUP_WORDS)]
_VERSION = _FieldLimit("VersionDescription", ".{0,255}", "up to 255 characters")
_KEY_PAIR = [_FieldLimit("KeyName", _ASCII, _ASCII_WORDS)]
_TAGS = [
    _FieldLimit(r"(.+\.)?Tag\.\d+\.Key", ".{0,128}", "up to 128 characters"),
    _FieldLimit(r"(.+\.)?Tag\.\d+\.Value", ".{0,256}", "up to 256 characters"),
]
_TEMPLATE_NAME = _FieldLimit(
    "LaunchTemplateName",
    r"[a-zA-Z0-9().\-/_]{3,128}",
    "3 to 128 characters from a-zA-Z0-9().-/_",
    "InvalidLaunchTemplateName.MalformedException",
)
_SUBNET_SIZE = _FieldLimit(
    "CidrBlock", r"(?!.*/(\d|1[0-5]|29|3\d)$).*", "a block from /16 to /28", "InvalidSubnet.Range"
)
_ONLY_TAGGED = (
    "EgressOnlyInternetGateway",
    "FlowLogs",
    "InternetGateway",
    "NatGateway",
    "RouteTable",
    "Tags",
    "Vpc",
    "VpcEndpoint",
)
_LIMITS = {
    **{f"AuthorizeSecurityGroup{way}": _DESCRIPTIONS for way in ("Ingress", "Egress")},
    **{f"UpdateSecurityGroupRuleDescriptions{way}": _DESCRIPTIONS for way in ("Ingress", "Egress")},
    **{f"Create{kind}": [] for kind in _ONLY_TAGGED},
    "AllocateAddress": [],
    "CreateKeyPair": _KEY_PAIR,
    "CreateLaunchTemplate": [_TEMPLATE_NAME, _VERSION],
    "CreateLaunchTemplateVersion": [_VERSION],
    "CreatePlacementGroup": [
        _FieldLimit("GroupName", _ASCII, _ASCII_WORDS),
        _FieldLimit("PartitionCount", "[1-7]", "from 1 to 7"),
    ],
    "CreateSecurityGroup": [
        _FieldLimit("GroupName", f"(?!sg-){_GROUP_TEXT}", f"{_GROUP_WORDS}, and not start with sg-"),
        _FieldLimit("GroupDescription", _GROUP_TEXT, _GROUP_WORDS),
    ],
    "CreateSubnet": [_SUBNET_SIZE],
    "ImportKeyPair": _KEY_PAIR,
    "ModifySecurityGroupRules": _DESCRIPTIONS,
}


def check(exchange: Exchange) -> None:
    if exchange.action not in _LIMITS:
        return
    for limit in (*_LIMITS[exchange.action], *_TAGS):
        for name, value in exchange.form.items():
            if re.fullmatch(limit.name, name) and not re.fullmatch(limit.allowed, value, re.DOTALL):
                message = f"Value ({value:.300}) for parameter {name} is invalid. It must be {limit.in_words}."
                raise Refusal(limit.code, message)
