"""Run Command: where a command goes, how it ends, and what is said of it."""

import datetime
import json

import pytest
from botocore.exceptions import ClientError, WaiterError

from pcs_emulator.account.services.ssm import commands, records
from tests.slurm.support import Site
from tests.support import NO_RETRIES, PROFILE, SUBNET, listed

UNKNOWN = "i-0123456789abcdef0"
NO_COMMAND = "00000000-0000-4000-8000-000000000000"
MARK = "---Output truncated---"


class Fleet:
    """The cluster `demo` with three static nodes, and short ways to send them commands."""

    def __init__(self, emulator):
        self.emulator = emulator
        self.site = Site(emulator).group(least=3).queue()
        self.ssm = emulator.client("ssm", config=NO_RETRIES)
        self.ec2 = emulator.client("ec2")
        self.nodes = [node.instance_id for node in emulator.nodes("demo") if node.instance_id]

    def send(self, text="true", to=None, parameters=(), **members):
        where = {} if "Targets" in members else {"InstanceIds": to or self.nodes[:1]}
        request = {"DocumentName": "AWS-RunShellScript", "Parameters": {"commands": [text], **dict(parameters)}}
        return self.ssm.send_command(**request | where | members)["Command"]["CommandId"]

    def get(self, command_id, instance_id=None, **members):
        instance_id = instance_id or self.nodes[0]
        return self.ssm.get_command_invocation(CommandId=command_id, InstanceId=instance_id, **members)

    def run(self, text, on=None, **members):
        return self.get(self.send(text, on and [on], **members), on)

    def command(self, command_id):
        return self.ssm.list_commands(CommandId=command_id)["Commands"][0]

    def invocations(self, command_id, member="StatusDetails"):
        found = self.ssm.list_command_invocations(CommandId=command_id, Details=True)["CommandInvocations"]
        return [invocation[member] for invocation in found]

    def managed(self, **members):
        return [
            each["InstanceId"] for each in self.ssm.describe_instance_information(**members)["InstanceInformationList"]
        ]

    def launch(self, count=1, **members):
        request = {"ImageId": self.emulator.prerequisites().ami_id, "MinCount": count, "MaxCount": count}
        usual = {} if "LaunchTemplate" in members else {"SubnetId": SUBNET, "IamInstanceProfile": {"Arn": PROFILE}}
        given = {name: value for name, value in (request | usual | members).items() if value}
        return self.ec2.run_instances(**given)["Instances"][0]["InstanceId"]

    def profile(self, *actions, service="ec2.amazonaws.com"):
        iam = self.emulator.client("iam")
        trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": service}}
        iam.create_role(RoleName="own", AssumeRolePolicyDocument=policy(trust))
        allowed = {"Effect": "Allow", "Action": actions, "Resource": "*"}
        iam.put_role_policy(RoleName="own", PolicyName="own", PolicyDocument=policy(allowed))
        iam.create_instance_profile(InstanceProfileName="own")
        iam.add_role_to_instance_profile(InstanceProfileName="own", RoleName="own")
        return {"Name": "own"}

    def document(self, *steps, kind="Command", **parameters):
        content = json.dumps({"schemaVersion": "2.2", "parameters": parameters, "mainSteps": steps})
        return self.ssm.create_document(Name="own", DocumentType=kind, Content=content)["DocumentDescription"]


@pytest.fixture
def fleet(emulator):
    return Fleet(emulator)


def policy(statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def step(name, *lines, **inputs):
    return {"action": "aws:runShellScript", "name": name, "inputs": {"runCommand": lines, **inputs}}


def code_of(call, *arguments, **members):
    with pytest.raises(ClientError) as caught:
        call(*arguments, **members)
    return caught.value.response["Error"]["Code"]


def pick(reply, *members):
    return tuple(reply[member] for member in members)


# Running


def test_a_command_runs_as_root_on_the_instances_named_and_no_others(fleet):
    sent = fleet.send("echo $(whoami) $(hostname) $PWD", fleet.nodes[1:])
    assert fleet.invocations(sent, "InstanceId") == fleet.nodes[1:]
    assert fleet.get(sent, fleet.nodes[2])["StandardOutputContent"] == "root compute-3 /usr/bin\n"
    assert code_of(fleet.get, sent, fleet.nodes[0]) == "InvocationDoesNotExist"
    assert pick(fleet.command(sent), "Status", "TargetCount", "CompletedCount", "ErrorCount") == ("Success", 2, 2, 0)
    assert listed(fleet.emulator) == []


def test_the_reply_is_pending_with_the_defaults_and_the_emulators_time(fleet):
    fleet.emulator.advance(86_400)
    request = {"DocumentName": "AWS-RunShellScript", "Parameters": {"commands": ["true"]}, "Comment": "why"}
    sent = fleet.ssm.send_command(InstanceIds=fleet.nodes[:1], **request)["Command"]
    assert pick(sent, "Status", "CompletedCount", "MaxConcurrency", "MaxErrors") == ("Pending", 0, "50", "0")
    assert sent.items() >= request.items()
    assert abs(sent["RequestedDateTime"] - fleet.emulator.now()) < datetime.timedelta(seconds=1)
    assert sent["ExpiresAfter"] - sent["RequestedDateTime"] == datetime.timedelta(hours=2)


def test_a_failure_has_its_exit_code_and_the_agents_line(fleet):
    done = fleet.run("echo out; echo bad >&2; exit 3")
    assert pick(done, "Status", "ResponseCode", "StandardOutputContent") == ("Failed", 3, "out\n")
    assert done["StandardErrorContent"] == "bad\nfailed to run commands: exit status 3"
    ((plugin,),) = fleet.invocations(done["CommandId"], "CommandPlugins")
    assert plugin["Output"] == "out\n\n----------ERROR-------\n" + done["StandardErrorContent"]
    assert pick(fleet.command(done["CommandId"]), "Status", "ErrorCount") == ("Failed", 1)


def test_an_answer_for_the_whole_command_takes_its_place(fleet):
    fleet.emulator.answer_command("exit 3; *", stdout="answered")
    assert pick(fleet.run("exit 3; anything"), "Status", "StandardOutputContent") == ("Success", "answered")


def test_a_command_is_in_progress_while_it_sleeps(fleet):
    sent = fleet.send("echo early; sleep 90; pwd", parameters={"workingDirectory": ["/tmp"]})
    fleet.emulator.advance(89)
    waiting = pick(fleet.get(sent), "Status", "ResponseCode", "StandardOutputContent", "ExecutionEndDateTime")
    assert waiting == ("InProgress", -1, "", "")
    assert fleet.command(sent)["Status"] == "InProgress"
    fleet.emulator.advance(1000)
    done = pick(fleet.get(sent), "Status", "StandardOutputContent", "ExecutionElapsedTime")
    assert done == ("Success", "early\n/tmp\n", "PT1M30S")


def test_a_command_times_out(fleet):
    sent = fleet.send("sleep 100; touch /tmp/late", parameters={"executionTimeout": ["60"]})
    fleet.emulator.advance(200)
    assert pick(fleet.get(sent), "Status", "StatusDetails", "ResponseCode") == ("TimedOut", "ExecutionTimedOut", 137)
    assert fleet.command(sent)["Status"] == "TimedOut"
    assert fleet.run("test -e /tmp/late")["Status"] == "Failed"


def test_the_waiter_ends(fleet, pcs_virtual_time):
    wait = fleet.ssm.get_waiter("command_executed").wait
    wait(CommandId=fleet.send("sleep 30"), InstanceId=fleet.nodes[0])
    with pytest.raises(WaiterError, match="terminal failure"):
        wait(CommandId=fleet.send("sleep 30; false"), InstanceId=fleet.nodes[0])


def test_a_cancellation_stops_the_script_on_the_instances_named(fleet):
    sent = fleet.send("echo begun; sleep 60; hostname >> /tmp/ran", fleet.nodes, MaxConcurrency="2")
    assert (
        code_of(fleet.ssm.cancel_command, CommandId=sent, InstanceIds=[fleet.nodes[1], UNKNOWN]) == "InvalidInstanceId"
    )
    fleet.ssm.cancel_command(CommandId=sent, InstanceIds=fleet.nodes[:1])
    assert fleet.invocations(sent) == ["Cancelled", "InProgress", "InProgress"]
    assert pick(fleet.get(sent), "ResponseCode", "StandardOutputContent") == (137, "begun\n")
    fleet.emulator.advance(60)
    fleet.ssm.cancel_command(CommandId=sent)
    assert fleet.invocations(sent) == ["Cancelled", "Success", "Success"]
    assert fleet.command(sent)["Status"] == "Cancelled"
    assert fleet.run("sort /tmp/ran")["StandardOutputContent"] == "compute-2\ncompute-3\n"
    assert code_of(fleet.ssm.cancel_command, CommandId=NO_COMMAND) == "InvalidCommandId"


@pytest.mark.parametrize("how", ["terminate", "interrupt", "stop its own"])
def test_an_invocation_ends_with_its_instance(fleet, how):
    instance_id = fleet.launch() if how == "stop its own" else fleet.nodes[0]
    sent = fleet.send("sleep 60; touch /tmp/late", [instance_id])
    if how == "terminate":
        fleet.ec2.terminate_instances(InstanceIds=[instance_id])
    elif how == "interrupt":
        fleet.emulator.interrupt(instance_id, "health")
    else:
        fleet.ec2.stop_instances(InstanceIds=[instance_id])
        fleet.ec2.start_instances(InstanceIds=[instance_id])
    fleet.emulator.advance(600)
    assert pick(fleet.get(sent, instance_id), "Status", "StatusDetails") == ("Failed", "Undeliverable")
    assert fleet.command(sent)["Status"] == "Failed"
    assert fleet.run("test -e /tmp/late", fleet.nodes[1])["Status"] == "Failed"


@pytest.mark.parametrize(
    ("text", "limits", "invocations", "whole"),
    [
        ("false", {}, ["Failed"] * 3, "Failed"),
        ("false", {"MaxConcurrency": "1"}, ["Failed", "Terminated", "Terminated"], "Failed"),
        ("false", {"MaxConcurrency": "10%", "MaxErrors": "50%"}, ["Failed", "Failed", "Terminated"], "Failed"),
        ("test $(hostname) != compute-1", {"MaxErrors": "1"}, ["Failed", "Success", "Success"], "Incomplete"),
        (
            "sleep 50",
            {"MaxConcurrency": "1", "TimeoutSeconds": 70},
            ["Success", "Success", "DeliveryTimedOut"],
            "Incomplete",
        ),
    ],
)
def test_limits_of_concurrency_errors_and_delivery(fleet, text, limits, invocations, whole):
    sent = fleet.send(text, fleet.nodes, **limits)
    fleet.emulator.advance(300)
    assert fleet.invocations(sent) == invocations
    assert fleet.command(sent)["StatusDetails"] == whole


# Output


def test_output_is_cut_in_replies_and_whole_in_s3(fleet):
    s3 = fleet.emulator.client("s3")
    s3.create_bucket(Bucket="outputs")
    sent = fleet.send("sleep 5; seq 9000; seq 3000 >&2", OutputS3BucketName="outputs", OutputS3KeyPrefix="runs/")
    fleet.emulator.advance(5)
    done = fleet.get(sent)
    folder = f"runs/{sent}/{fleet.nodes[0]}/awsrunShellScript/0.awsrunShellScript"
    for stream, name, most, lines in [("stdout", "Output", 24_000, 9000), ("stderr", "Error", 8000, 3000)]:
        content = done[f"Standard{name}Content"]
        assert len(content) == most
        assert content.endswith(MARK)
        assert done[f"Standard{name}Url"] == f"https://s3.us-east-1.amazonaws.com/outputs/{folder}/{stream}"
        assert len(s3.get_object(Bucket="outputs", Key=f"{folder}/{stream}")["Body"].read().split()) == lines
    ((plugin,),) = fleet.invocations(sent, "CommandPlugins")
    assert len(plugin["Output"]) == 2500
    assert plugin["Output"].count(MARK) == 2
    assert listed(fleet.emulator) == []


def test_output_is_lost_without_the_right_to_write_or_the_bucket(fleet):
    s3 = fleet.emulator.client("s3")
    own = fleet.launch(IamInstanceProfile=fleet.profile("ssm:*", "ssmmessages:*", "s3:PutObject"))
    for bucket in ("kept", "gone"):
        s3.create_bucket(Bucket=bucket)
        fleet.send("sleep 5; echo out", [own], OutputS3BucketName=bucket)
    s3.delete_bucket(Bucket="gone")
    fleet.emulator.advance(5)
    denied = policy({"Effect": "Deny", "Action": "s3:PutObject", "Resource": "*"})
    fleet.emulator.client("iam").put_role_policy(RoleName="own", PolicyName="denied", PolicyDocument=denied)
    fleet.send("echo out", [own], OutputS3BucketName="kept")
    assert s3.list_objects_v2(Bucket="kept")["KeyCount"] == 1
    assert listed(fleet.emulator) == [("delivery", "gone"), ("delivery", "kept")]


def test_what_is_kept_is_bounded(fleet, monkeypatch):
    monkeypatch.setattr(records, "MAX_FINISHED", 2)
    monkeypatch.setattr(commands, "MAX_UNFINISHED", 2)
    waiting = fleet.send("sleep 60")
    finished = [fleet.send() for _ in range(3)]
    assert [each["CommandId"] for each in fleet.ssm.list_commands()["Commands"]] == [*finished[:0:-1], waiting]
    fleet.send("sleep 60")
    assert code_of(fleet.send) == "ValidationException"


# Targets


def test_targets_take_any_value_of_every_key(fleet):
    first, second, third = fleet.nodes
    fleet.ec2.create_tags(Resources=[first], Tags=[{"Key": "Role", "Value": "login"}])
    fleet.ec2.create_tags(Resources=[second], Tags=[{"Key": "Role", "Value": "viz"}])

    def reached(*targets):
        sent = fleet.send(Targets=[{"Key": key, "Values": values} for key, *values in targets])
        return fleet.invocations(sent, "InstanceId")

    assert reached(["tag:Role", "login", "other"]) == [first]
    assert reached(["tag-key", "Role"]) == [first, second]
    assert reached(["tag-key", "Role"], ["InstanceIds", second, third, UNKNOWN]) == [second]
    assert reached(["InstanceIds", "*"]) == fleet.nodes
    assert reached(["tag:aws:pcs:compute-node-group-id", fleet.site.groups["compute"]["id"]]) == fleet.nodes
    nowhere = fleet.send(Targets=[{"Key": "tag:Role", "Values": ["none"]}])
    assert pick(fleet.command(nowhere), "Status", "StatusDetails", "TargetCount") == ("Success", "NoInstancesInTag", 0)


@pytest.mark.parametrize(
    ("members", "code"),
    [
        ({"InstanceIds": [UNKNOWN]}, "InvalidInstanceId"),
        ({"InstanceIds": ["login"]}, "ValidationException"),
        ({"InstanceIds": [UNKNOWN, UNKNOWN]}, "DuplicateInstanceId"),
        ({"InstanceIds": []}, "ValidationException"),
        ({"Targets": [{"Key": "Name", "Values": ["login"]}]}, "ValidationException"),
        ({"Targets": [{"Key": "tag:Name"}]}, "ValidationException"),
        ({"Targets": [{"Key": "resource-groups:Name", "Values": ["all"]}]}, "NotImplemented"),
        ({"DocumentName": "AWS-RunShellScripts"}, "InvalidDocument"),
        ({"DocumentName": "missing"}, "InvalidDocument"),
        ({"Parameters": {}}, "InvalidParameters"),
        ({"Parameters": {"commands": []}}, "InvalidParameters"),
        ({"parameters": {"command": ["true"]}}, "InvalidParameters"),
        ({"parameters": {"executionTimeout": ["172801"]}}, "InvalidParameters"),
        ({"parameters": {"workingDirectory": ["/a", "/b"]}}, "InvalidParameters"),
        ({"text": "echo {{ssm:/missing}}"}, "InvalidParameters"),
        ({"text": "#" * 100_000}, "MaxDocumentSizeExceeded"),
        ({"MaxConcurrency": "0"}, "ValidationException"),
        ({"Comment": "x" * 101}, "ValidationException"),
        ({"OutputS3BucketName": "missing"}, "InvalidOutputFolder"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_nothing(fleet, members, code):
    assert code_of(fleet.send, **members, ServiceRoleArn="arn:aws:iam::123456789012:role/notify") == code
    assert fleet.ssm.list_commands()["Commands"] == []
    assert listed(fleet.emulator) == []


def test_an_instance_is_managed_from_its_boot_to_its_end(fleet):
    fleet.ec2.terminate_instances(InstanceIds=fleet.nodes[:1])
    booting = fleet.emulator.nodes("demo")[0].instance_id
    stopped = fleet.launch()
    fleet.ec2.stop_instances(InstanceIds=[stopped])
    for instance_id in (fleet.nodes[0], booting, stopped):
        assert code_of(fleet.send, to=[fleet.nodes[1], instance_id]) == "InvalidInstanceId"
    assert fleet.managed() == fleet.nodes[1:]
    fleet.emulator.settle()
    assert booting in fleet.managed()


def test_a_node_that_cannot_join_can_be_looked_into(fleet):
    fleet.emulator.fail_boot("compute")
    fleet.ec2.terminate_instances(InstanceIds=fleet.nodes[:1])
    fleet.emulator.advance(300)
    assert fleet.run("true", fleet.emulator.nodes("demo")[0].instance_id)["Status"] == "Success"


@pytest.mark.parametrize(
    ("actions", "service", "is_managed"),
    [
        (["ssm:UpdateInstanceInformation", "ssmmessages:*"], "ec2.amazonaws.com", True),
        (["ssm:UpdateInstanceInformation", "ec2messages:*"], "ec2.amazonaws.com", True),
        (["ssm:*"], "ec2.amazonaws.com", False),
        (["ssmmessages:*"], "ec2.amazonaws.com", False),
        (["*"], "lambda.amazonaws.com", False),
        (None, None, False),
    ],
)
def test_the_role_decides_unless_iam_is_off(fleet, actions, service, is_managed):
    own = fleet.launch(IamInstanceProfile=actions and fleet.profile(*actions, service=service))
    assert (own in fleet.managed()) == is_managed
    if not is_managed:
        assert code_of(fleet.send, to=[own]) == "InvalidInstanceId"
    fleet.emulator.configure(enforce_iam=False)
    assert fleet.run("true", own)["Status"] == "Success"


def test_an_instance_outside_any_group_shares_the_only_cluster_of_its_vpc(fleet):
    data = {"IamInstanceProfile": {"Name": "nodes"}, "NetworkInterfaces": [{"DeviceIndex": 0, "SubnetId": SUBNET}]}
    fleet.ec2.create_launch_template(LaunchTemplateName="login", LaunchTemplateData=data)
    fleet.run("echo shared > /tmp/note")
    for beside in (fleet.launch(), fleet.launch(LaunchTemplate={"LaunchTemplateName": "login"})):
        assert fleet.run("cat /tmp/note; hostname", beside)["StandardOutputContent"].startswith("shared\nip-")
    elsewhere = fleet.launch(SubnetId=fleet.emulator.prerequisites(vpc_id="vpc-0123456789abcdef1").subnet_id)
    assert fleet.run("cat /tmp/note", elsewhere)["Status"] == "Failed"


def test_without_strict_what_is_made_up_is_taken_on_trust(fleet):
    fleet.emulator.configure(strict=False)
    assert fleet.run("echo here", UNKNOWN)["StandardOutputContent"] == "here\n"
    assert listed(fleet.emulator) == [("id", UNKNOWN)]


def test_members_without_an_effect_are_listed(fleet):
    members = {
        "AlarmConfiguration": {"Alarms": [{"Name": "busy"}]},
        "NotificationConfig": {"NotificationArn": "arn:aws:sns:us-east-1:123456789012:done"},
        "ServiceRoleArn": "arn:aws:iam::123456789012:role/notify",
        "CloudWatchOutputConfig": {"CloudWatchOutputEnabled": True},
        "DocumentHash": "0" * 64,
        "DocumentVersion": "7",
    }
    fleet.send(**members)
    assert listed(fleet.emulator) == [("field", f"{member} of SendCommand") for member in members]


# Documents


def test_a_command_may_refer_to_parameter_store(fleet):
    fleet.ssm.put_parameter(Name="/app/size", Type="String", Value="3")
    fleet.ssm.put_parameter(Name="/app/key", Type="SecureString", Value="4")
    assert fleet.run("echo {{ssm:/app/size}} '{{ commands }}'")["StandardOutputContent"] == "3 {{ commands }}\n"
    assert code_of(fleet.send, "echo {{ssm:/app/key}}") == "InvalidParameters"


def test_the_shell_steps_of_a_document_of_ones_own_run_in_order(fleet):
    on_windows = step("windows", "exit 1") | {"precondition": {"StringEquals": ["platformType", "Windows"]}}
    fleet.document(
        step("first", "sleep 10", "echo {{ word }} {{size}} > note", "exit 2", workingDirectory="/tmp"),
        on_windows,
        {"action": "aws:downloadContent", "name": "fetch", "inputs": {}},
        step("last", "cat /tmp/note", finallyStep=True),
        word={"type": "String", "allowedValues": ["hello"]},
        size={"type": "Integer", "default": 3},
    )
    assert code_of(fleet.send, DocumentName="own", Parameters={"word": ["bye"]}) == "InvalidParameters"
    sent = fleet.send(DocumentName="own", Parameters={"word": ["hello"]})
    assert fleet.get(sent, PluginName="last")["Status"] == "Pending"
    fleet.emulator.advance(10)
    (plugins,) = fleet.invocations(sent, "CommandPlugins")
    assert [plugin["Status"] for plugin in plugins] == ["Failed", "Success", "Success", "Success"]
    assert fleet.invocations(sent) == ["Failed"]
    assert fleet.get(sent, PluginName="last")["StandardOutputContent"] == "hello 3\n"
    assert code_of(fleet.get, sent) == "InvalidPluginName"
    assert listed(fleet.emulator) == [
        ("script", "step fetch of the SSM document own"),
        ("field", "finallyStep of the step last of the SSM document own"),
    ]


def test_versions_and_hashes_of_a_document(fleet):
    sha256 = fleet.document(step("only", "echo one"))["Hash"]
    second = json.dumps({"schemaVersion": "2.2", "mainSteps": [step("only", "echo two")]})
    fleet.ssm.update_document(Name="own", Content=second, DocumentVersion="$LATEST")
    own = {"DocumentName": "arn:aws:ssm:us-east-1:123456789012:document/own", "Parameters": {}}
    assert fleet.run("", **own, DocumentHash=sha256)["StandardOutputContent"] == "one\n"
    assert fleet.run("", **own, DocumentVersion="$LATEST")["StandardOutputContent"] == "two\n"
    assert code_of(fleet.send, **own, DocumentVersion="3") == "InvalidDocumentVersion"
    assert code_of(fleet.send, **own, DocumentVersion="2", DocumentHash=sha256) == "InvalidDocument"


@pytest.mark.parametrize(
    ("steps", "kind"),
    [([step("only", "true")], "Automation"), ([], "Command"), (["true"], "Command"), ([{"name": "only"}], "Command")],
)
def test_a_document_that_cannot_be_run_is_refused(fleet, steps, kind):
    fleet.document(*steps, kind=kind)
    assert code_of(fleet.send, DocumentName="own", Parameters={}) == "InvalidDocument"


@pytest.mark.parametrize("name", ["AWS-ConfigureAWSPackage", "AmazonCloudWatch-ManageAgent"])
def test_another_document_of_awss_is_a_listed_stand_in(fleet, name):
    assert pick(fleet.run("exit 1", DocumentName=name), "Status", "StandardOutputContent") == ("Success", "")
    assert listed(fleet.emulator) == [("script", f"SSM document {name}")]


# Listings


def test_listings_are_filtered_and_start_with_the_newest(fleet):
    failed = fleet.send("false")
    fleet.emulator.advance(100)
    between = fleet.emulator.now().isoformat()
    fleet.emulator.advance(100)
    waiting = fleet.send("sleep 60", fleet.nodes[1:2])
    for call, member in [
        (fleet.ssm.list_commands, "Commands"),
        (fleet.ssm.list_command_invocations, "CommandInvocations"),
    ]:
        for key, value, expected in [
            ("DocumentName", "AWS-RunShellScript", [waiting, failed]),
            ("DocumentName", "other", []),
            ("Status", "Failed", [failed]),
            ("InvokedAfter", between, [waiting]),
            ("InvokedBefore", between, [failed]),
        ]:
            assert [each["CommandId"] for each in call(Filters=[{"key": key, "value": value}])[member]] == expected
        assert [each["CommandId"] for each in call(InstanceId=fleet.nodes[0])[member]] == [failed]
        assert code_of(call, Filters=[{"key": "InvokedAfter", "value": "yesterday"}]) == "ValidationException"
        assert code_of(call, Filters=[{"key": "Status", "value": "Done"}]) == "ValidationException"
        assert code_of(call, NextToken="wrong") == "InvalidNextToken"
        assert code_of(call, CommandId=NO_COMMAND) == "InvalidCommandId"
    executing = [{"key": "ExecutionStage", "value": "Executing"}]
    assert [each["CommandId"] for each in fleet.ssm.list_commands(Filters=executing)["Commands"]] == [waiting]
    assert code_of(fleet.ssm.list_command_invocations, Filters=executing) == "InvalidFilterKey"


def test_a_new_command_does_not_shift_the_pages(fleet):
    older = fleet.send(to=fleet.nodes)
    newer = fleet.send(to=fleet.nodes)
    seen = []
    for page in fleet.ssm.get_paginator("list_command_invocations").paginate(PaginationConfig={"PageSize": 2}):
        seen += [pick(each, "CommandId", "InstanceId") for each in page["CommandInvocations"]]
        fleet.send()
    assert seen == [(sent, node) for sent in (newer, older) for node in fleet.nodes]


def test_managed_instances_are_filtered_and_paged(fleet):
    own = fleet.launch(9, TagSpecifications=[{"ResourceType": "instance", "Tags": [{"Key": "Role", "Value": "login"}]}])
    pages = fleet.ssm.get_paginator("describe_instance_information").paginate()
    assert [len(page["InstanceInformationList"]) for page in pages] == [10, 2]
    by_tag = {"Key": "tag:Role", "Values": ["login"]}
    online = {"Key": "PingStatus", "Values": ["Online"]}
    assert len(fleet.managed(Filters=[by_tag])) == 9
    assert fleet.managed(Filters=[online, {"Key": "InstanceIds", "Values": [own, UNKNOWN]}]) == [own]
    assert fleet.managed(InstanceInformationFilterList=[{"key": "PlatformTypes", "valueSet": ["Windows"]}]) == []
    assert code_of(fleet.managed, Filters=[by_tag, online]) == "InvalidFilterKey"
    assert code_of(fleet.managed, Filters=[{"Key": "Name", "Values": ["login"]}]) == "InvalidFilterKey"
    assert code_of(fleet.managed, Filters=[online | {"Values": ["Up"]}]) == "InvalidInstanceInformationFilterValue"


# Beside the rest of the account


def test_a_stacks_instance_runs_a_stacks_document(fleet, tmp_path):
    instance = {"ImageId": fleet.emulator.prerequisites().ami_id, "SubnetId": SUBNET, "IamInstanceProfile": "nodes"}
    content = {"schemaVersion": "2.2", "mainSteps": [step("only", "sleep 600")]}
    resources = {
        "Login": {"Type": "AWS::EC2::Instance", "Properties": instance},
        "Own": {
            "Type": "AWS::SSM::Document",
            "Properties": {"Name": "own", "DocumentType": "Command", "Content": content},
        },
    }
    path = tmp_path / "template.json"
    path.write_text(json.dumps({"Resources": resources}))
    fleet.emulator.deploy(path)
    own = fleet.managed()[-1]
    sent = fleet.send(to=[own], DocumentName="own", Parameters={})
    assert fleet.invocations(sent) == ["InProgress"]
    fleet.emulator.client("cloudformation").delete_stack(StackName="stack")
    fleet.emulator.advance(1200)
    assert fleet.invocations(sent) == ["Undeliverable"]


def test_another_accounts_document_must_be_shared(fleet):
    other = fleet.emulator.client("ssm", aws_access_key_id="210987654321")
    content = json.dumps({"schemaVersion": "2.2", "mainSteps": [step("only", "echo theirs")]})
    other.create_document(Name="theirs", DocumentType="Command", Content=content)
    theirs = {"DocumentName": "arn:aws:ssm:us-east-1:210987654321:document/theirs", "Parameters": {}}
    assert code_of(fleet.send, **theirs) == "InvalidDocument"
    other.modify_document_permission(Name="theirs", PermissionType="Share", AccountIdsToAdd=["123456789012"])
    assert fleet.run("", **theirs)["StandardOutputContent"] == "theirs\n"


def test_a_shell_script_does_not_run_on_windows(fleet):
    image = fleet.ec2.describe_images(Filters=[{"Name": "platform", "Values": ["windows"]}])["Images"][0]
    windows = fleet.launch(ImageId=image["ImageId"])
    assert code_of(fleet.send, to=[windows]) == "UnsupportedPlatformType"
    sent = fleet.send(Targets=[{"Key": "InstanceIds", "Values": [fleet.nodes[0], windows]}])
    assert fleet.invocations(sent) == ["Success", "InvalidPlatform"]


def test_slurms_commands_on_a_host_that_has_not_joined_are_listed(fleet):
    fleet.emulator.fail_boot("compute")
    fleet.ec2.terminate_instances(InstanceIds=fleet.nodes[:1])
    fleet.emulator.advance(300)
    unjoined = fleet.emulator.nodes("demo")[0].instance_id
    outsider = fleet.launch()
    fleet.run("sinfo", fleet.nodes[1])
    fleet.run("true", outsider)
    assert listed(fleet.emulator) == []
    for instance_id in (unjoined, outsider):
        assert fleet.run("sinfo", instance_id)["Status"] == "Success"
    details = [entry.detail for entry in fleet.emulator.unchecked()]
    assert [detail.partition(".")[0] for detail in details] == [
        "It has not joined its cluster",
        "It is in no node group",
    ]
