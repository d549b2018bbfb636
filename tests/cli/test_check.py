import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pcs_emulator import Emulator
from tests.cloudformation.support import CLUSTER, body, setting
from tests.support import run_cli, serving, statuses

RUN_STACKS = Path(__file__).parents[3] / "shared/tools/run-stacks"
ON_PREREQUISITES = """
Description: Größe ✓
Parameters:
  Subnets: {Type: List<AWS::EC2::Subnet::Id>}
  Group: {Type: AWS::EC2::SecurityGroup::Id}
  Vpc: {Type: AWS::EC2::VPC::Id}
  Key: {Type: AWS::EC2::KeyPair::KeyName}
  Zone: {Type: AWS::EC2::AvailabilityZone::Name}
  Image: {Type: AWS::EC2::Image::Id}
  Version: {Type: String}
Resources:
  Cluster:
    Type: AWS::PCS::Cluster
    Properties:
      Size: SMALL
      Scheduler: {Type: SLURM, Version: !Ref Version}
      Networking: {SubnetIds: !Ref Subnets, SecurityGroupIds: [!Ref Group]}
"""


def test_check_fills_aws_parameters_and_reads_a_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "2 clüster.yaml"
    path.write_bytes(ON_PREREQUISITES.replace("\n", "\r\n").encode("utf-8-sig"))
    result = run_cli(
        "check", path, "--strict", "--parameter", "Version=25.11", env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert [line.split()[:2] for line in result.stdout.splitlines() if "PCS" in line] == [
        [status, "Cluster"]
        for status in (*["CREATE_IN_PROGRESS"] * 2, "CREATE_COMPLETE", "DELETE_IN_PROGRESS", "DELETE_COMPLETE")
    ]


def test_check_says_what_an_update_replaces(tmp_path):
    (tmp_path / "next.yaml").write_text(CLUSTER.read_text().replace("Default: c6i", "Default: c7i"))
    result = run_cli("check", CLUSTER, "--update-to", tmp_path / "next.yaml")
    assert result.returncode == 0
    assert "The update replaces: Group (AWS::PCS::ComputeNodeGroup)\n" in result.stdout


@pytest.mark.parametrize(
    ("content", "arguments", "text"),
    [
        (ON_PREREQUISITES.encode(), ["--parameter", "Version=1"], "Cluster (AWS::PCS::Cluster) CREATE_FAILED"),
        (ON_PREREQUISITES.encode(), [], "[Version] must have values"),
        (ON_PREREQUISITES.encode(), ["--parameter", "Verison=1"], "[Verison] do not exist"),
        (ON_PREREQUISITES.encode("utf-16"), [], "not UTF-8"),
        (b"", [], "unsupported structure"),
        (None, [], "No such file"),
    ],
    ids=["refused", "missing", "misspelt", "UTF-16", "empty", "absent"],
)
def test_check_fails_with_the_first_cause_in_one_line(tmp_path, content, arguments, text):
    if content is not None:
        (tmp_path / "t.yaml").write_bytes(content)
    result = run_cli("check", tmp_path / "t.yaml", *arguments)
    assert (result.returncode != 0, result.stderr.count("\n")) == (True, 1)
    assert text in result.stderr


def test_buckets_and_stacks_seed_a_server_and_are_back_after_a_reset(tmp_path):
    child = {
        "Type": "AWS::CloudFormation::Stack",
        "Properties": {"TemplateURL": "https://parts.s3.amazonaws.com/v1/cluster.yaml"},
    }
    (tmp_path / "site.json").write_text(body({"Child": child}))
    with serving("--bucket", f"parts/v1={CLUSTER.parent}", "--stack", tmp_path / "site.json") as (_, url):
        emulator = Emulator.connect(url)
        assert list(statuses(emulator).values()) == ["ACTIVE"] * 3
        emulator.reset()
        assert (len(statuses(emulator)), emulator.state()["stacks"][0]["name"]) == (3, "site")


def test_a_seed_that_fails_stops_the_server(tmp_path):
    (tmp_path / "bad.json").write_text(body({"A": setting({"Fn::ImportValue": "absent"})}))
    for flags, text in (
        (["--stack", tmp_path / "bad.json"], "No export named absent"),
        (["--bucket", "b=/absent"], "not a folder"),
        (["--bucket", f"no spaces={tmp_path}"], "--bucket no spaces: Parameter validation failed"),
    ):
        result = run_cli("--port", 0, *flags)
        assert (result.returncode, result.stdout) == (2, "")
        assert text in result.stderr.splitlines()[-1]


@pytest.mark.skipif(not RUN_STACKS.exists(), reason="other people's templates are not part of this repository")
def test_public_pcs_templates_deploy_and_delete():
    with serving("--timing", "instant", "--run-custom-resources") as (_, url):
        result = subprocess.run([sys.executable, RUN_STACKS, url], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


def test_the_least_policy_has_the_templates_calls_and_none_of_the_commands_own(tmp_path):
    def actions(resources):
        template = {"Parameters": {"Zone": {"Type": "AWS::EC2::AvailabilityZone::Name"}}, "Resources": resources}
        (tmp_path / "t.json").write_text(json.dumps(template))
        flags = ["--least-policy", "--region", "eu-west-1", "--bucket", f"parts={tmp_path}"]
        policy = json.loads(run_cli("check", tmp_path / "t.json", *flags).stdout)
        return {action for statement in policy["Statement"] for action in statement["Action"]}

    own = {"ec2:CreateKeyPair", "ec2:DescribeSubnets", "s3:CreateBucket", "s3:PutObject"}
    assert actions({"A": setting("a")}) & own == set()
    assert "ec2:CreateKeyPair" in actions({"Key": {"Type": "AWS::EC2::KeyPair", "Properties": {"KeyName": "mine"}}})


def test_it_says_whose_nodes_would_not_come_up(tmp_path):
    example = (Path(__file__).parents[2] / "examples/jobs/cluster.yaml").read_text()
    (tmp_path / "t.yaml").write_text(example)
    assert "NODES" not in run_cli("check", tmp_path / "t.yaml").stdout
    (tmp_path / "t.yaml").write_text(example.replace("AWSPCSComputeNodePolicy", "AmazonS3ReadOnlyAccess"))
    assert "NODES of compute do not come up: The role" in run_cli("check", tmp_path / "t.yaml").stdout
