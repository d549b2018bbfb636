"""One request to CloudFormation: its members, and what several actions make of them."""

from collections import UserDict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from pcs_emulator.cloudformation.account_client import acting_as
from pcs_emulator.cloudformation.engine.stacks import Stacks, Submission
from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.language.template import Template, check_capabilities
from pcs_emulator.cloudformation.records import ChangeSet, Members, Stack, StackOperation
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.paging import BadToken
from pcs_emulator.pcs import access
from pcs_emulator.pcs.store.state import State

PAGE_SIZE = 100
# AWS words a missing stack differently from action to action.
BRACKETED = "Stack [{}] does not exist"
COLON = "Stack: {} does not exist"

T = TypeVar("T")


class StackRequest(UserDict[str, Any]):
    def __init__(self, members: Members, stacks: Stacks, state: State) -> None:
        super().__init__(members)
        self.stacks = stacks
        self.registry = stacks.registry
        self.timeline = state.timeline
        self._lookups = self.registry.lookups
        self._state = state
        self._pager = state.pager
        self._requester = self.registry.client.caller

    @property
    def _role_arn(self) -> str | None:
        stack = self.registry.get(self["StackName"]) if self.get("StackName") else None
        arn: str | None = self.get("RoleARN") or (stack.options.get("RoleARN") if stack else None)
        return arn

    def in_its_role(self) -> AbstractContextManager[None]:
        """What a request looks up for its stack, it looks up as the stack would."""
        return acting_as(self._requester.in_role(self._role_arn, "AWSCloudFormation"))

    def readdressed(self, value: str) -> str:
        return access.readdressed(self._state, self._requester.origin, value)

    def find_stack(self, wording: str = "Stack with id {} does not exist", may_be_deleted: bool = True) -> Stack:
        if not (name := self.get("StackName")):
            raise ValidationError("StackName is required.")
        stack = self.registry.get(name)
        if not stack or (stack.status == "DELETE_COMPLETE" and not may_be_deleted):
            raise ValidationError(wording.format(name))
        return stack

    def find_change_set(self, may_be_deleted: bool = False) -> ChangeSet:
        name = self["ChangeSetName"]
        if not (self.get("StackName") or name.startswith("arn:")):
            raise ValidationError("StackName must be specified if ChangeSetName is not specified as an ARN.")
        holders = self.registry.live.values() if name.startswith("arn:") else [self.find_stack(BRACKETED)]
        for stack in holders:
            for change_set in stack.change_sets.values():
                if name in (change_set.id, change_set.name) and (may_be_deleted or not change_set.is_deleted):
                    return change_set
        raise Refusal("ChangeSetNotFound", f"ChangeSet [{name}] does not exist", 404)

    def page(self, member: str, items: Iterable[T], name: Callable[[T], str], show: Callable[[T], Any]) -> Members:
        token = self.get("NextToken")
        try:
            page = self._pager.page(member, list(items), token, PAGE_SIZE, name=name)
        except BadToken:
            raise ValidationError(f"{token} is not a valid NextToken") from None
        return {member: [show(item) for item in page.items], "NextToken": page.token}

    def body_or_url(self, stem: str) -> str | None:
        body: str | None = self.get(f"{stem}Body")
        url = self.get(f"{stem}URL")
        if body and url:
            raise ValidationError(f"Specify exactly one of {stem}Body or {stem}Url")
        with acting_as(self._requester):  # Whatever role the stack has.
            return self._lookups.read_url(url) if url else body

    def template(self) -> Template:
        if (source := self.body_or_url("Template")) is None:
            raise ValidationError("Either Template URL or Template Body must be specified.")
        return Template(source)

    def options(self, *others: str) -> Members:
        """What the stack keeps, and DescribeStacks shows, of a request."""
        if self._role_arn:
            self.registry.client.check_role(self._role_arn)
        return {name: self[name] for name in ("RoleARN", *others) if name in self}

    def submission(self, *other_options: str) -> Submission:
        if self.get("UsePreviousTemplate") and (self.get("TemplateBody") or self.get("TemplateURL")):
            raise ValidationError("You cannot specify both usePreviousTemplate and Template Body/Template URL.")
        template = None if self.get("UsePreviousTemplate") else self.template()
        capabilities = self.get("Capabilities", [])
        if template and template.transforms and "ChangeSetName" not in self:  # A change set shows the expansion first.
            check_capabilities(["CAPABILITY_AUTO_EXPAND"], capabilities)
        options = self.options("NotificationARNs", "RollbackConfiguration", *other_options)
        if config := self.get("DeploymentConfig"):
            is_disabled = _on_failure(self.data) == "DO_NOTHING"
            options["DeploymentConfig"] = {"Mode": "STANDARD", "DisableRollback": is_disabled, **config}
        tags = {tag["Key"]: tag["Value"] for tag in self["Tags"]} if "Tags" in self else None
        parameters = dict(map(_parameter, self.get("Parameters", [])))
        return Submission(template, parameters, tags, capabilities, options, self.get("ResourceTypes"))

    def operation(self, kind: str, change_set: ChangeSet | None = None) -> StackOperation:
        """Executing a change set keeps the choices of the request that created it."""
        members = change_set.request | self.data if change_set else self.data
        return StackOperation(
            kind,
            token=self.get("ClientRequestToken"),
            on_failure=_on_failure(members),
            is_express=members.get("DeploymentConfig", {}).get("Mode") == "EXPRESS",
            validates=not members.get("DisableValidation"),
            retains_except_on_create=bool(self.get("RetainExceptOnCreate")),
        )


def _parameter(given: Members) -> tuple[str, str | None]:
    key = given.get("ParameterKey", "")
    if given.get("UsePreviousValue") and given.get("ParameterValue"):
        words = "Cannot specify usePreviousValue as true and non empty value for a parameter"
        raise ValidationError(f"Invalid input for parameter key {key}. {words}")
    return key, None if given.get("UsePreviousValue") else given.get("ParameterValue", "")


def _on_failure(given: Members) -> str:
    config = given.get("DeploymentConfig", {})
    switches = {given.get("DisableRollback"), config.get("DisableRollback")} - {None}
    if len(switches) > 1:
        raise ValidationError(
            "Conflicting values for DisableRollback: the top-level DisableRollback and "
            "DeploymentConfig.DisableRollback must not be set to different values."
        )
    chosen = given.get("OnFailure") or given.get("OnStackFailure")
    if chosen and "DisableRollback" in given:
        raise ValidationError("Either DisableRollback or OnFailure can be specified, not both.")
    is_disabled = switches.pop() if switches else config.get("Mode") == "EXPRESS"
    return str(chosen or ("DO_NOTHING" if is_disabled else "ROLLBACK"))
