"""CloudFormation's wire protocol: flattened form parameters in, XML out."""

from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

import pydantic
from pydantic import AliasGenerator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_pascal

from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.wire import Reply, Request, request_id, xml_reply

MAX_FIELDS = 5000
MAX_TEMPLATE_BODY = 51_200
_NAMESPACE = "http://cloudformation.amazonaws.com/doc/2010-05-15/"


class _Members(BaseModel):
    model_config = ConfigDict(alias_generator=AliasGenerator(validation_alias=to_pascal))


class GivenParameter(_Members):
    parameter_key: str
    parameter_value: str = ""
    use_previous_value: bool = False


class GivenTag(_Members):
    key: Annotated[str, Field(min_length=1, max_length=128)]
    value: Annotated[str, Field(max_length=256)] = ""


Capability = Literal["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"]
OnFailure = Literal["DO_NOTHING", "ROLLBACK", "DELETE"]


class Given(_Members):
    """The members of all the operations that are served; each reads its own."""

    action: str = ""
    stack_name: str = ""
    change_set_name: str = ""
    change_set_type: Literal["CREATE", "UPDATE"] = "UPDATE"
    description: str | None = None
    template_body: str | None = None
    template_url: str | None = Field(None, validation_alias="TemplateURL")
    use_previous_template: bool = False
    parameters: list[GivenParameter] = []
    tags: Annotated[list[GivenTag], Field(max_length=50)] | None = None
    capabilities: list[Capability] = []
    notification_arns: list[str] | None = Field(None, validation_alias="NotificationARNs")
    role_arn: str | None = Field(None, validation_alias="RoleARN")
    timeout_in_minutes: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    disable_rollback: bool | None = None
    on_failure: OnFailure | None = None
    on_stack_failure: OnFailure | None = None
    enable_termination_protection: bool | None = None
    client_request_token: str | None = None
    retain_resources: list[str] = []
    resources_to_skip: list[str] = []
    deletion_mode: Literal["STANDARD", "FORCE_DELETE_STACK"] = "STANDARD"
    stack_status_filter: list[str] = []
    logical_resource_id: str | None = None
    physical_resource_id: str | None = None
    export_name: str = ""
    type_name: str = ""
    arn: str = ""


_LISTS = (
    "Parameters",
    "Tags",
    "Capabilities",
    "NotificationARNs",
    "RetainResources",
    "ResourcesToSkip",
    "StackStatusFilter",
)


def parse(request: Request) -> Given:
    try:
        form = f"{request.query}&{request.body.decode()}"
        pairs = parse_qsl(form, keep_blank_values=True, errors="strict", max_num_fields=MAX_FIELDS)
    except ValueError as error:
        raise ValidationError(f"The request is not a UTF-8 form of at most {MAX_FIELDS} fields: {error}") from None
    members: dict[str, Any] = {}
    lists: dict[str, dict[str, Any]] = {}
    for key, value in pairs:
        match key.split("."):
            case [name] if name in _LISTS:
                lists.setdefault(name, {})
            case [name]:
                members[name] = value
            case [name, "member", position]:
                lists.setdefault(name, {})[position] = value
            case [name, "member", position, member] if isinstance(
                lists.setdefault(name, {}).setdefault(position, {}), dict
            ):
                lists[name][position][member] = value
    try:
        return Given.model_validate(members | {name: list(items.values()) for name, items in lists.items()})
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise ValidationError(
            f"1 validation error detected: Value at '{place}' failed to satisfy constraint: {problem['msg']}"
        ) from None


def reply(action: str, result: dict[str, Any]) -> Reply:
    members = {f"{action}Result": _as_xml(result), "ResponseMetadata": {"RequestId": request_id()}}
    return xml_reply({f"{action}Response": {"@xmlns": _NAMESPACE, **members}})


def _as_xml(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_xml(part) for name, part in value.items() if part is not None}
    return {"member": [_as_xml(item) for item in value]} if isinstance(value, list) else value
