"""A request to any of AWS's services but PCS as a call for the chain."""

import re

from pcs_emulator.account.exchange import Exchange, Forward
from pcs_emulator.account.needs import service as service_needs
from pcs_emulator.calls import names
from pcs_emulator.calls.call import Call
from pcs_emulator.calls.permissions import Denial
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, WrittenRefusal
from pcs_emulator.policy.needs import Need

_NAMING_MEMBER = re.compile(
    r".*(name|id|identifier|arn|url)s?(list)?|"
    r"(bucket|cluster|family|jobDefinition|jobQueue|job|key|path|resource|rule|service|target|task|taskDefinition)s?",
    re.IGNORECASE,
)


class ServiceCall(Call[Reply]):
    def __init__(self, exchange: Exchange, answer: Forward) -> None:
        request = exchange.request
        super().__init__(exchange.service, exchange.action or request.method, exchange.caller)
        self.resource = request.path[:200] if request.path != "/" else None
        self._exchange = exchange
        self._answer = answer

    def needs(self) -> list[Need]:
        if self.caller.is_provider and not self.caller.reads_as_on_aws and names.only_reads(self.action):
            return []
        return service_needs.of(self._exchange)

    def subjects(self) -> set[str]:
        """The values of the request's own members that name something."""
        members = self._exchange.readable_members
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

    def denied(self, denial: Denial) -> Refusal:
        message = denial.message
        if self.service == "ec2":
            return Refusal("UnauthorizedOperation", f"You are not authorized to perform this operation. {message}", 403)
        if "x-amz-target" in self._exchange.request.headers:
            return Refusal("AccessDeniedException", message)
        if self.service == "sts":
            return Refusal("AccessDenied", message.partition(" because no ")[0], 403, f"IAM says: {message}")
        return Refusal("AccessDenied" if self._speaks_xml else "AccessDeniedException", message, 403)

    def bad_key(self) -> Refusal:
        usual = super().bad_key()
        if not self._speaks_xml:
            return usual
        if self.caller.key_fault == "expired":
            return Refusal("RequestExpired" if self.service == "ec2" else "ExpiredToken", usual.message)
        if self.service == "ec2":
            return Refusal("AuthFailure", "AWS was not able to validate the provided access credentials", 401)
        if self.service == "s3":
            return Refusal(
                "InvalidAccessKeyId", "The AWS Access Key Id you provided does not exist in our records.", 403
            )
        return Refusal("InvalidClientTokenId", usual.message, 403)

    @property
    def _speaks_xml(self) -> bool:
        request = self._exchange.request
        return self.service == "s3" or (request.path == "/" and "x-amz-target" not in request.headers)


def spellings(identifier: str) -> set[str]:
    """An ARN and a queue's URL also hold the resource's name."""
    if identifier.startswith(("http://", "https://")):
        return {identifier, identifier.rpartition("/")[2]}
    return {identifier, *Arn.parse(identifier).names}
