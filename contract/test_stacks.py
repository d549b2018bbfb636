"""What AWS's public emulator evaluation suite saw CloudFormation do on real accounts."""

import json
import re

import pytest
from pytest import mark

from contract.target import refused, unique

pytestmark = mark.observed
HANDLE = {"Type": "AWS::CloudFormation::WaitConditionHandle"}
TOKEN_USED = "TokenAlreadyExistsException"


def setting(value="v", **properties):
    return {"Type": "AWS::SSM::Parameter", "Properties": {"Type": "String", "Value": value, **properties}}


def template(sections=(), **resources):
    return json.dumps({"Resources": resources or {"A": setting()}, **dict(sections)})


def clash():
    """Two resources, of which the second fails on the first one's name."""
    return {"A": setting(Name=unique()), "B": setting(Name={"Ref": "A"})}


def policy(*denied):
    allow_all = {"Effect": "Allow", "Principal": "*", "Action": "Update:*", "Resource": "*"}
    denials = [allow_all | {"Effect": "Deny", "Action": action, "Resource": "LogicalResourceId/A"} for action in denied]
    return json.dumps({"Statement": [allow_all, *denials]})


class Stack:
    """Calls CloudFormation's actions on one stack name."""

    def __init__(self, cfn, pace):
        self.cfn = cfn
        self.pace = pace
        self.name = unique()
        self.id = None

    def __getattr__(self, action):
        return lambda **members: getattr(self.cfn, action)(StackName=self.name, **members)

    def run(self, action, body=None, **members):
        reply = getattr(self, action)(**members, **({"TemplateBody": body} if body else {}))
        self.id = reply.get("StackId", self.id)
        return self.wait()

    def wait(self):
        self.pace.until(lambda: re.search("COMPLETE$|FAILED$|^REVIEW", self.described()["StackStatus"]))
        return self.described()["StackStatus"]

    def described(self):
        return self.cfn.describe_stacks(StackName=self.id)["Stacks"][0]

    def events(self, logical_id=None):
        events = self.cfn.describe_stack_events(StackName=self.id)["StackEvents"][::-1]
        return [event for event in events if logical_id in (None, event["LogicalResourceId"])]

    def reasons(self, logical_id=None):
        return [event.get("ResourceStatusReason") for event in self.events(logical_id)]

    def change_set(self, body, **members):
        reply = self.create_change_set(**{"ChangeSetName": "c", "TemplateBody": body} | members)
        self.id = reply["StackId"]
        self.pace.until(lambda: self.describe_change_set(ChangeSetName="c")["Status"] in ("CREATE_COMPLETE", "FAILED"))
        return reply["Id"]


@pytest.fixture
def stacks(client, pace):
    made = []

    def another():
        made.append(Stack(client("cloudformation"), pace))
        return made[-1]

    yield another
    for stack in reversed(made):
        if stack.id:
            stack.run("delete_stack")


@pytest.fixture
def new(stacks):
    return stacks()


@pytest.fixture
def stack(new):
    assert new.run("create_stack", template()) == "CREATE_COMPLETE"
    return new


def invalid(call, **members):
    return refused("ValidationError", call, **members)["message"]


def test_a_new_resource_is_in_progress_twice(stack):
    """A new resource has two `CREATE_IN_PROGRESS` events."""
    assert stack.reasons("A") == [None, "Resource creation Initiated", None]


@mark.parametrize(
    ("body", "ending"),
    [
        pytest.param(
            template(A=setting() | {"DependsOn": "B"}), "[B] in the Resources block of the template", id="DependsOn"
        ),
        pytest.param(
            template(A=setting({"Fn::Sub": "${B}"})), "[B] in the Resources block of the template", id="Fn::Sub"
        ),
        pytest.param(template(A={"Type": "AWS::No::Such"}), "Unrecognized resource types: [AWS::No::Such]", id="type"),
        pytest.param("just words", "unsupported structure.", id="plain text"),
    ],
)
def test_a_wrong_template_is_refused_with_nothing_appended(new, body, ending):
    """A wrong template is refused, with nothing appended to AWS's message."""
    assert invalid(new.create_stack, TemplateBody=body).endswith(ending)


@mark.parametrize("action", ["list_stacks", "list_exports"])
def test_a_made_up_page_token_is_refused(client, action):
    assert invalid(getattr(client("cloudformation"), action), NextToken="made-up")


def test_a_request_token_serves_one_request(stack):
    """A `ClientRequestToken` cannot be used for a different request."""
    stack.run("update_stack", template(A=setting("2")), ClientRequestToken="t")
    refused(TOKEN_USED, stack.update_stack, TemplateBody=template(), ClientRequestToken="t")
    refused(TOKEN_USED, stack.delete_stack, ClientRequestToken="t")


def test_a_change_set_repeated_with_its_token_is_the_same_and_another_token_is_blamed(new):
    """Repeating CreateChangeSet gives the same change set with the same token, and an error with another."""
    first = new.change_set(template(), ChangeSetType="CREATE", ClientToken="t")
    assert new.change_set(template(), ChangeSetType="CREATE", ClientToken="t") == first
    error = refused("AlreadyExistsException", new.change_set, template(), ChangeSetType="CREATE", ClientToken="u")
    assert error["message"].endswith("existing attribute ClientToken")


def test_a_change_set_without_changes_fails_and_cannot_be_executed(stack):
    stack.change_set(template())
    error = refused("InvalidChangeSetStatus", stack.execute_change_set, ChangeSetName="c")
    assert error["message"].endswith("current status of [FAILED]")


def test_an_executed_change_set_is_known_to_execution_after_its_deletion(new):
    """ExecuteChangeSet still reports an executed change set's status after its deletion."""
    new.change_set(template(), ChangeSetType="CREATE")
    new.execute_change_set(ChangeSetName="c")
    new.wait()
    new.delete_change_set(ChangeSetName="c")
    error = refused("InvalidChangeSetStatus", new.execute_change_set, ChangeSetName="c")
    assert "[EXECUTE_COMPLETE]" in error["message"]


def test_only_a_creating_change_set_may_delete_its_stack_on_failure(stack):
    assert invalid(stack.change_set, body=template(A=setting("2")), OnStackFailure="DELETE")


def test_a_change_set_that_chose_what_to_do_on_failure_takes_no_second_choice(new):
    """A change set with `OnStackFailure` cannot be executed with `DisableRollback`."""
    new.change_set(template(), ChangeSetType="CREATE", OnStackFailure="DO_NOTHING")
    assert invalid(new.execute_change_set, ChangeSetName="c", DisableRollback=True)


def test_a_change_that_stack_tags_cause_has_no_source(stack):
    """A change that the stack's tags cause has no `ChangeSource`."""
    stack.change_set(template(), Tags=[{"Key": "a", "Value": "b"}])
    (change,) = stack.describe_change_set(ChangeSetName="c")["Changes"]
    assert [detail.get("ChangeSource") for detail in change["ResourceChange"]["Details"]] == [None]


def test_resource_types_limit_a_template(new):
    """`ResourceTypes` limits the types that a template may have."""
    assert "is not allowed by parameter" in invalid(
        new.create_stack, TemplateBody=template(), ResourceTypes=["AWS::S3::*"]
    )


def test_a_previous_value_and_a_new_one_exclude_each_other(stack):
    """A parameter cannot have both a value and `UsePreviousValue`."""
    both = [{"ParameterKey": "P", "ParameterValue": "v", "UsePreviousValue": True}]
    assert "usePreviousValue" in invalid(stack.update_stack, UsePreviousTemplate=True, Parameters=both)


def test_a_broken_rule_is_accepted_and_then_rolled_back(new):
    """A stack that breaks one of its template's `Rules` is accepted, and then rolled back."""
    rule = {"Assertions": [{"Assert": {"Fn::Equals": [{"Ref": "P"}, "b"]}, "AssertDescription": "no"}]}
    sections = {"Parameters": {"P": {"Type": "String", "Default": "a"}}, "Rules": {"R": rule}}
    assert new.run("create_stack", template(sections)) == "ROLLBACK_COMPLETE"
    assert "Parameter validation failed: assertion error: no. Rollback requested by user." in new.reasons()


def test_a_rollback_adds_its_full_stop_to_one_that_its_cause_has(new):
    """A rollback's reason adds a full stop to its cause, even if the cause ends in one."""
    rule = {"Assertions": [{"Assert": {"Fn::Equals": ["a", "b"]}, "AssertDescription": "No."}]}
    new.run("create_stack", template({"Rules": {"R": rule}}))
    assert "Parameter validation failed: assertion error: No.. Rollback requested by user." in new.reasons()


def test_a_rollback_is_stamped_later_than_the_failure_behind_it(new):
    new.run("create_stack", template(**clash()))
    times = {event["ResourceStatus"]: event["Timestamp"] for event in new.events()}
    assert times["CREATE_FAILED"] < times["ROLLBACK_IN_PROGRESS"]


def test_a_value_against_the_schema_fails_the_stack_before_any_resource(new):
    """A value that breaks its schema fails the stack before any resource is made."""
    assert new.run("create_stack", template(A=setting(Type="SecureString")), DisableRollback=True) == "CREATE_FAILED"
    assert new.describe_stack_resources()["StackResources"] == []


def test_the_processed_template_has_loops_expanded_and_no_transform(new):
    loop = {"Fn::ForEach::Each": ["N", ["A", "B"], {"S${N}": setting()}]}
    new.run(
        "create_stack",
        template({"Transform": "AWS::LanguageExtensions"}, **loop),
        Capabilities=["CAPABILITY_AUTO_EXPAND"],
    )
    assert new.get_template(TemplateStage="Processed")["TemplateBody"] == {
        "Resources": {"SA": setting(), "SB": setting()}
    }


def test_a_handlers_failure_gives_its_token_and_code(new):
    """A failed resource's reason ends with a `RequestToken` and a `HandlerErrorCode`."""
    new.run("create_stack", template(**clash()))
    ending = r'" \(RequestToken: \S{36}, HandlerErrorCode: \w+\)$'
    assert any(re.search(ending, reason or "") for reason in new.reasons("B"))


def test_what_a_failed_creation_kept_can_be_rolled_back_under_a_new_token(new):
    """RollbackStack undoes a failed creation that was kept, and its events have the new token."""
    assert new.run("create_stack", template(**clash()), DisableRollback=True) == "CREATE_FAILED"
    assert new.run("rollback_stack", ClientRequestToken="t") == "ROLLBACK_COMPLETE"
    assert new.events()[-1]["ClientRequestToken"] == "t"


def test_a_healthy_stack_has_no_rollback_to_continue_and_no_deletion_to_force(stack):
    """A healthy stack refuses ContinueUpdateRollback and a forced deletion."""
    assert "RollbackUpdatedStack" in invalid(stack.continue_update_rollback)
    assert "DELETE_FAILED" in invalid(stack.delete_stack, DeletionMode="FORCE_DELETE_STACK")


def test_express_mode_keeps_what_a_failed_creation_made(new):
    assert new.run("create_stack", template(**clash()), DeploymentConfig={"Mode": "EXPRESS"}) == "CREATE_FAILED"
    assert "via Express Mode: [B]" in new.described()["StackStatusReason"]


def test_the_two_rollback_switches_may_not_disagree(new):
    """`DisableRollback` may not disagree with the one in `DeploymentConfig`."""
    config = {"Mode": "EXPRESS", "DisableRollback": False}
    assert "Conflicting" in invalid(
        new.create_stack, TemplateBody=template(), DisableRollback=True, DeploymentConfig=config
    )


def test_events_can_be_selected_by_operation_and_need_a_selector(stack):
    """DescribeEvents can select by operation, and needs something to select by."""
    stack.run("update_stack", template(A=setting("2")))
    (last,) = stack.described()["LastOperations"]
    events = stack.cfn.describe_events(OperationId=last["OperationId"])["OperationEvents"]
    assert {event["OperationType"] for event in events} == {"UPDATE_STACK"}
    assert invalid(stack.cfn.describe_events)


def test_a_wait_condition_without_a_signal_times_out(new):
    wait = {"Type": "AWS::CloudFormation::WaitCondition", "Properties": {"Handle": {"Ref": "H"}, "Timeout": "10"}}
    assert new.run("create_stack", template(H=HANDLE, W=wait)) == "ROLLBACK_COMPLETE"
    assert "WaitCondition timed out. Received 0 conditions when expecting 1" in new.reasons("W")


def test_a_handle_is_a_presigned_url(new):
    """A wait condition's handle is a presigned URL."""
    new.run("create_stack", template(H=HANDLE))
    assert re.match("https?://.*X-Amz-Signature=", new.events("H")[-1]["PhysicalResourceId"])


def test_a_creation_policy_without_a_signal_fails(new):
    gate = {"Type": "AWS::CloudFormation::WaitCondition", "CreationPolicy": {"ResourceSignal": {"Timeout": "PT1M"}}}
    assert new.run("create_stack", template(G=gate)) == "ROLLBACK_COMPLETE"
    assert "Failed to receive 1 resource signal(s) within the specified duration" in new.reasons("G")


def test_a_stray_signal_is_accepted(stack):
    """A signal for a resource that the stack lacks is accepted."""
    assert stack.run("signal_resource", LogicalResourceId="Z", UniqueId="1", Status="SUCCESS") == "CREATE_COMPLETE"


def test_a_stack_policy_rolls_an_update_back_unless_that_update_lifts_it(stack):
    """An update that the stack policy denies is rolled back, unless the update overrides the policy."""
    assert "StackPolicyBody" not in stack.get_stack_policy()
    stack.set_stack_policy(StackPolicyBody=policy("Update:Modify"))
    status = stack.run("update_stack", template(A=setting("2")), StackPolicyDuringUpdateBody=policy())
    assert status == "UPDATE_COMPLETE"
    assert stack.run("update_stack", template(A=setting("3"))) == "UPDATE_ROLLBACK_COMPLETE"
    assert any("Action denied by stack policy" in (reason or "") for reason in stack.reasons("A"))


def test_an_export_has_one_owner_and_stays_while_it_is_imported(stacks):
    owner = stacks()
    rival = stacks()
    user = stacks()
    name = unique()
    exporting = template({"Outputs": {"O": {"Value": "v", "Export": {"Name": name}}}})
    owner.run("create_stack", exporting)
    assert rival.run("create_stack", exporting) == "ROLLBACK_COMPLETE"
    user.run("create_stack", template(A=setting({"Fn::ImportValue": name})))
    owner.run("delete_stack")
    reason = owner.described()["StackStatusReason"]
    assert reason == f"Delete canceled. Cannot delete export {name} as it is in use by {user.name}."


def test_a_deleted_stack_cannot_be_protected(stack):
    """A deleted stack cannot get termination protection."""
    stack.run("delete_stack")
    assert invalid(stack.cfn.update_termination_protection, StackName=stack.id, EnableTerminationProtection=True)


def test_a_stored_template_is_ascii(new):
    """GetTemplate shows characters beyond ASCII as `?`."""
    new.run("create_stack", template({"Description": "café"}).replace("\\u00e9", "é"))
    assert new.get_template()["TemplateBody"]["Description"] == "caf?"
