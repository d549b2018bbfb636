"""The table of CloudFormation's actions, with the members that each applies, and serving a request from it."""

from collections.abc import Callable
from typing import NamedTuple

from pydantic.alias_generators import to_pascal

from pcs_emulator.cloudformation.api import change_sets, query, reads, stacks
from pcs_emulator.cloudformation.api.request import StackRequest
from pcs_emulator.cloudformation.engine.stacks import Stacks
from pcs_emulator.cloudformation.records import Members, Stack
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, Request
from pcs_emulator.pcs.store.state import State

MAX_TOKENS = 1000  # Of one stack.
_TEMPLATE = "TemplateBody TemplateURL"
_OPTIONS = "RoleARN NotificationARNs RollbackConfiguration DeploymentConfig DisableValidation"
_SUBMISSION = f"StackName {_TEMPLATE} Parameters Tags Capabilities ResourceTypes {_OPTIONS}"
_POLICY = "StackPolicyBody StackPolicyURL"
_POLICY_OVERRIDE = "StackPolicyDuringUpdateBody StackPolicyDuringUpdateURL"
_EXECUTION = "ClientRequestToken DisableRollback RetainExceptOnCreate"
_CHANGE_SET = "ChangeSetName ChangeSetType Description OnStackFailure IncludeNestedStacks ImportExistingResources"


class Action(NamedTuple):
    run: Callable[[StackRequest], Members | None]
    members: frozenset[str]  # Any other of the model's is refused as not implemented.


_TABLE = {
    stacks.create_stack: f"{_SUBMISSION} {_POLICY} {_EXECUTION} OnFailure TimeoutInMinutes EnableTerminationProtection",
    stacks.update_stack: f"{_SUBMISSION} {_POLICY} {_POLICY_OVERRIDE} {_EXECUTION} UsePreviousTemplate",
    stacks.delete_stack: "StackName RetainResources RoleARN ClientRequestToken DeletionMode DeploymentConfig",
    stacks.rollback_stack: "StackName RoleARN ClientRequestToken RetainExceptOnCreate DeploymentConfig",
    stacks.cancel_update_stack: "StackName ClientRequestToken",
    stacks.continue_update_rollback: "StackName RoleARN ResourcesToSkip ClientRequestToken ForceRollback",
    stacks.update_termination_protection: "StackName EnableTerminationProtection",
    stacks.set_stack_policy: f"StackName {_POLICY}",
    stacks.signal_resource: "StackName LogicalResourceId UniqueId Status",
    change_sets.create_change_set: f"{_SUBMISSION} {_CHANGE_SET} UsePreviousTemplate ClientToken",
    change_sets.describe_change_set: "StackName ChangeSetName NextToken IncludePropertyValues",
    change_sets.describe_change_set_hooks: "StackName ChangeSetName NextToken LogicalResourceId",
    change_sets.execute_change_set: f"StackName ChangeSetName {_EXECUTION}",
    change_sets.delete_change_set: "StackName ChangeSetName",
    change_sets.list_change_sets: "StackName NextToken",
    reads.describe_stacks: "StackName NextToken",
    reads.list_stacks: "StackStatusFilter NextToken",
    reads.describe_stack_events: "StackName NextToken",
    reads.describe_events: "StackName ChangeSetName OperationId Filters NextToken",
    reads.describe_stack_resource: "StackName LogicalResourceId",
    reads.describe_stack_resources: "StackName LogicalResourceId PhysicalResourceId",
    reads.list_stack_resources: "StackName NextToken",
    reads.list_exports: "NextToken",
    reads.list_imports: "ExportName NextToken",
    reads.get_stack_policy: "StackName",
    reads.get_template: "StackName ChangeSetName TemplateStage",
    reads.get_template_summary: f"StackName {_TEMPLATE} TemplateSummaryConfig",
    reads.validate_template: _TEMPLATE,
    reads.describe_account_limits: "NextToken",
    reads.describe_type: "Type TypeName Arn",
}
ACTIONS = {to_pascal(run.__name__): Action(run, frozenset(members.split())) for run, members in _TABLE.items()}


def serve(state: State, in_region: Stacks, name: str, sent: Request) -> Reply:
    if name not in ACTIONS:
        implemented = ", ".join(sorted(ACTIONS))
        raise Refusal("NotImplemented", f"CloudFormation's {name} is not implemented. These are: {implemented}.")
    request = StackRequest(query.parse(name, sent), in_region, state)
    for member, value in request.items():
        if value and member not in ACTIONS[name].members:  # False, or an empty list, asks for nothing.
            raise Refusal("NotImplemented", f"The member {member} of CloudFormation's {name} is not implemented.")
    with request.in_its_role():
        result = _run_once(name, request) if "ClientRequestToken" in request else ACTIONS[name].run(request)
    return query.reply(name, result or {})


def _run_once(name: str, request: StackRequest) -> Members | None:
    """A request that is repeated with its token gets the first reply. No other request may use that token."""
    token = request["ClientRequestToken"]
    asked = request.data | {"Action": name, "StackName": None}  # A stack's name and its id are as good as each other.
    stack = _stack_of(request)
    if stack and token in stack.requests:
        first_asked, first_result = stack.requests[token]
        if asked != first_asked:
            message = f"The client request token {token} has already been used for this stack."
            advice = "Retry the request with a different client request token"
            raise Refusal("TokenAlreadyExistsException", f"{message} {advice}")
        return first_result
    result = ACTIONS[name].run(request)
    if stack := stack or _stack_of(request):
        stack.requests[token] = asked, result or {}
        if len(stack.requests) > MAX_TOKENS:
            del stack.requests[next(iter(stack.requests))]
    return result


def _stack_of(request: StackRequest) -> Stack | None:
    if "ChangeSetName" in request:
        return request.find_change_set(may_be_deleted=True).stack
    return request.registry.get(request["StackName"])
