"""The seven exceptions of the API, as they look on the wire."""

from typing import Any, Self

from pcs_emulator.api.models import ValidationExceptionReason
from pcs_emulator.kernel.errors import Refusal


class PcsError(Refusal):
    status = 400  # The Smithy model says 402, 403, 404...; recordings of the service all show 400.
    namespace = "com.amazon.aws.pcs.service.exceptions"
    message_member = "message"
    is_duplicate = False  # The code does not tell a name that is taken from other conflicts.

    def __init__(self, message: str, **members: Any) -> None:
        super().__init__(type(self).__name__, message, self.status)
        self.members = {name: value for name, value in members.items() if value is not None}

    def body(self) -> dict[str, Any]:
        return {"__type": f"{self.namespace}#{self.code}", self.message_member: self.message, **self.members}

    @classmethod
    def well_formed(cls, message: str, resource_id: str, resource_type: str) -> Self:
        """An error of this kind with every member that the model requires."""
        return cls(message)


class _AboutResource(PcsError):
    @classmethod
    def well_formed(cls, message: str, resource_id: str, resource_type: str) -> Self:
        return cls(message, resourceId=resource_id, resourceType=resource_type)


class AccessDeniedException(PcsError):
    namespace = "com.amazon.coral.service"
    message_member = "Message"


class ConflictException(_AboutResource):
    pass


class InternalServerException(PcsError):
    status = 500


class ResourceNotFoundException(_AboutResource):
    pass


class ServiceQuotaExceededException(_AboutResource):
    def __init__(self, message: str, **members: Any) -> None:
        super().__init__(message, serviceCode="pcs", **members)


class ThrottlingException(PcsError):
    @classmethod
    def well_formed(cls, message: str, resource_id: str, resource_type: str) -> Self:
        return cls(message, retryAfterSeconds=1)


class ValidationException(PcsError):
    def __init__(self, message: str, reason: ValidationExceptionReason = "other", **members: Any) -> None:
        super().__init__(message, reason=reason, **members)


class UnrecognizedClientException(PcsError):
    """Like the next, it is no exception of PCS's model: AWS gives it before a service sees the request."""

    namespace = "com.amazon.coral.service"


class ExpiredTokenException(UnrecognizedClientException):
    pass


def invalid(field: str, message: str) -> ValidationException:
    return ValidationException(message, "fieldValidationFailed", fieldList=[{"name": field, "message": message}])


ERRORS: dict[str, type[PcsError]] = {
    error.__name__: error
    for error in (
        AccessDeniedException,
        ConflictException,
        InternalServerException,
        ResourceNotFoundException,
        ServiceQuotaExceededException,
        ThrottlingException,
        ValidationException,
    )
}
