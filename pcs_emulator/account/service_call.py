"""A request to any of AWS's services but PCS as a call for the chain."""

import re
from collections.abc import Sequence

from pcs_emulator.account.exchange import Exchange, Forward
from pcs_emulator.calls import names
from pcs_emulator.calls.call import Call
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, WrittenRefusal
from pcs_emulator.policy.evaluation import Need

_NEED_NO_PERMISSION = ("sts:AssumeRoleWithWebIdentity", "sts:GetCallerIdentity", "sts:GetSessionToken")
_NAMING_MEMBER = re.compile(
    r".*(name|id|identifier|arn|url)s?(list)?|"
    r"(bucket|cluster|family|jobDefinition|jobQueue|job|key|path|resource|rule|service|target|task|taskDefinition)s?",
    re.IGNORECASE,
)


class ServiceCall(Call[Reply]):
    def __init__(self, exchange: Exchange, answer: Forward, also_needs: Sequence[str] = ()) -> None:
        request = exchange.request
        super().__init__(exchange.service, exchange.action or request.method, exchange.caller)
        self.resource = request.path[:200] if request.path != "/" else None
        self._exchange = exchange
        self._answer = answer
        self._also_needs = also_needs

    def needs(self) -> list[Need]:
        action = names.iam_action(self.service, self.action)
        if not self._exchange.action or action in _NEED_NO_PERMISSION:
            return []
        if self.caller.is_provider and names.only_reads(self.action):
            return []  # Our providers read otherwise than AWS's.
        if action == "sts:AssumeRole":
            return [need_to_assume(self._exchange)]
        return [Need(name) for name in (action, *self._also_needs)]

    def is_enforced(self, need: Need) -> bool:
        return need.action != "sts:AssumeRole"  # STS weighs this one, since a trust policy can grant it too.

    def subjects(self) -> set[str]:
        """The values of the request's own members that name something."""
        try:
            members = self._exchange.members if self._exchange.action else {}
        except Refusal:
            return set()  # The service will refuse it.
        subjects: set[str] = set()
        for member, value in members.items():
            if _NAMING_MEMBER.fullmatch(member):
                values = value if isinstance(value, list) else [value]
                subjects.update(*(spellings(text) for text in values if isinstance(text, str)))
        if "Bucket" in members and "Key" in members:
            subjects.add(f"{members['Bucket']}/{members['Key']}")
        return subjects

    def run(self) -> Reply:
        reply = self._answer(self._exchange)
        if reply.status >= 400:
            raise WrittenRefusal(*self._exchange.codec.read_error(reply), reply)
        return reply

    def denied(self, message: str) -> Refusal:
        request = self._exchange.request
        if self.service == "ec2":
            return Refusal("UnauthorizedOperation", f"You are not authorized to perform this operation. {message}", 403)
        if "x-amz-target" in request.headers:
            return Refusal("AccessDeniedException", message)
        speaks_xml = self.service == "s3" or request.path == "/"
        return Refusal("AccessDenied" if speaks_xml else "AccessDeniedException", message, 403)


def spellings(identifier: str) -> set[str]:
    """An ARN and a queue's URL also hold the resource's name."""
    if identifier.startswith(("http://", "https://")):
        return {identifier, identifier.rpartition("/")[2]}
    return {identifier, *Arn.parse(identifier).names}


def need_to_assume(exchange: Exchange) -> Need:
    given = exchange.form
    members = given.keys() & {"ExternalId", "RoleSessionName", "SourceIdentity"}
    context = {f"sts:{member.lower()}": [given[member]] for member in members}
    return Need("sts:AssumeRole", given.get("RoleArn", "")[:2048], context, knows_all_keys=True)
