"""The table of CloudFormation's actions, with the members that each applies, and what several of them share."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from pydantic.alias_generators import to_pascal

from pcs_emulator.cloudformation.api.query import Members
from pcs_emulator.cloudformation.engine.stacks import Stacks, Submission
from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.language.template import Template, check_capabilities
from pcs_emulator.cloudformation.records import Stack, StackOperation
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.paging import BadToken, Page, Pager

PAGE_SIZE = 100
MAX_TOKENS = 1000  # Of one stack.
TEMPLATE = "TemplateBody TemplateURL"
SUBMISSION = f"{TEMPLATE} Parameters Tags Capabilities ResourceTypes RoleARN NotificationARNs RollbackConfiguration"
DEPLOYMENT = f"{SUBMISSION} DeploymentConfig DisableValidation"
# AWS words a missing stack differently from action to action.
WITH_ID, BRACKETED, COLON = "Stack with id {} does not exist", "Stack [{}] does not exist", "Stack: {} does not exist"

Run = Callable[[Stacks, Members], Members]
T = TypeVar("T")


class Action(NamedTuple):
    run: Run
    members: frozenset[str]  # Any other of the model's is refused as not implemented.


ACTIONS: dict[str, Action] = {}


def action(members: str) -> Callable[[Run], Run]:
    def add(function: Run) -> Run:
        ACTIONS[to_pascal(function.__name__)] = Action(function, frozenset(members.split()))
        return function

    return add


def find(stacks: Stacks, given: Members, wording: str = WITH_ID, may_be_deleted: bool = True) -> Stack:
    if not (name := given.get("StackName")):
        raise ValidationError("StackName is required.")
    stack = stacks.registry.get(name)
    if not stack or (stack.status == "DELETE_COMPLETE" and not may_be_deleted):
        raise ValidationError(wording.format(name))
    return stack


def once(stacks: Stacks, stack: Stack | None, given: Members, name: str, run: Callable[[], Members]) -> Members:
    """A request that is repeated with its token gets the first reply. No other request may use that token."""
    token, request = given.get("ClientRequestToken"), (name, {k: v for k, v in given.items() if k != "StackName"})
    if stack and token in stack.requests:
        if stack.requests[token][0] != request:
            message = f"The client request token {token} has already been used for this stack."
            raise Refusal(
                "TokenAlreadyExistsException", f"{message} Retry the request with a different client request token"
            )
        return dict(stack.requests[token][1])
    reply = run()
    if token and (stack := stack or stacks.registry.get(given["StackName"])):
        stack.requests[token] = request, reply
        if len(stack.requests) > MAX_TOKENS:
            del stack.requests[next(iter(stack.requests))]
    return reply


def text_or_url(stacks: Stacks, given: Members, stem: str) -> str | None:
    body, url = given.get(f"{stem}Body"), given.get(f"{stem}URL")
    if body and url:
        raise ValidationError(f"Specify exactly one of {stem}Body or {stem}Url")
    return stacks.registry.client.read_url(url) if url else body


def template(stacks: Stacks, given: Members) -> Template:
    if (source := text_or_url(stacks, given, "Template")) is None:
        raise ValidationError("Either Template URL or Template Body must be specified.")
    return Template(source)


def options(stacks: Stacks, given: Members, *others: str) -> Members:
    """What the stack keeps, and DescribeStacks shows, of a request."""
    kept = {name: value for name in ("RoleARN", *others) if (value := given.get(name)) is not None}
    if (role := kept.get("RoleARN")) and not stacks.registry.lookups.role_exists(role):
        raise ValidationError(f"Role {role} is invalid or cannot be assumed")
    return kept


def submission(stacks: Stacks, given: Members, expands_at_once: bool, *other_options: str) -> Submission:
    if given.get("UsePreviousTemplate") and (given.get("TemplateBody") or given.get("TemplateURL")):
        raise ValidationError("You cannot specify both usePreviousTemplate and Template Body/Template URL.")
    read, capabilities = (
        None if given.get("UsePreviousTemplate") else template(stacks, given),
        given.get("Capabilities", []),
    )
    if read and read.transforms and expands_at_once:
        check_capabilities(["CAPABILITY_AUTO_EXPAND"], capabilities)
    kept = options(stacks, given, "NotificationARNs", "RollbackConfiguration", *other_options)
    if config := given.get("DeploymentConfig"):
        kept["DeploymentConfig"] = {"Mode": "STANDARD", "DisableRollback": on_failure(given) == "DO_NOTHING"} | config
    tags = None if given.get("Tags") is None else {tag["Key"]: tag["Value"] for tag in given["Tags"]}
    parameters = dict(map(_parameter, given.get("Parameters", [])))
    return Submission(read, parameters, tags, capabilities, kept, given.get("ResourceTypes") or None)


def _parameter(given: Members) -> tuple[str, str | None]:
    key, value = given.get("ParameterKey", ""), given.get("ParameterValue", "")
    if given.get("UsePreviousValue") and value:
        words = "Cannot specify usePreviousValue as true and non empty value for a parameter"
        raise ValidationError(f"Invalid input for parameter key {key}. {words}")
    return key, None if given.get("UsePreviousValue") else value


def on_failure(given: Members) -> str:
    config, chosen = given.get("DeploymentConfig", {}), given.get("OnFailure") or given.get("OnStackFailure")
    switches = {given.get("DisableRollback"), config.get("DisableRollback")} - {None}
    if len(switches) > 1:
        raise ValidationError(
            "Conflicting values for DisableRollback: the top-level DisableRollback and "
            "DeploymentConfig.DisableRollback must not be set to different values."
        )
    if chosen and given.get("DisableRollback") is not None:
        raise ValidationError("Either DisableRollback or OnFailure can be specified, not both.")
    is_disabled = switches.pop() if switches else config.get("Mode") == "EXPRESS"
    return str(chosen or ("DO_NOTHING" if is_disabled else "ROLLBACK"))


def operation(kind: str, given: Members) -> StackOperation:
    return StackOperation(
        kind,
        given.get("ClientRequestToken"),
        on_failure(given),
        is_express=given.get("DeploymentConfig", {}).get("Mode") == "EXPRESS",
        validates=not given.get("DisableValidation"),
        retains_except_on_create=bool(given.get("RetainExceptOnCreate")),
    )


def page(
    stacks: Stacks, given: Members, member: str, items: list[T], key: Callable[[T], str], show: Callable[[T], Any]
) -> Members:
    size = given.get("MaxResults", PAGE_SIZE)
    found, token = paged(stacks.registry.client.pager, member, items, key, given.get("NextToken"), size)
    return {member: [show(item) for item in found], "NextToken": token}


def paged(pager: Pager, listing: str, items: list[T], key: Callable[[T], str], token: str | None, size: int) -> Page[T]:
    try:
        return pager.page(listing, items, token, size, name=key)
    except BadToken:
        raise ValidationError(f"{token} is not a valid NextToken") from None
