"""The projects under examples/, driven by the clients that examples/install-clients provides."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cloudformation.support import details
from tests.support import statuses

pytestmark = [pytest.mark.clients, pytest.mark.pcs(timing="instant")]

ROOT = Path(__file__).parents[2]
CLIENTS = ROOT / ".clients"


@pytest.fixture
def example(emulator, tmp_path):
    """Copies an example, and gives a function that runs a command in the copy."""
    assert CLIENTS.exists(), "run examples/install-clients first"
    emulator.reset()  # Each example makes its own network.

    def example(name):
        folder = shutil.copytree(ROOT / "examples" / name, tmp_path / name)
        (folder / "node_modules").symlink_to(CLIENTS / name / "node_modules")
        (tmp_path / "tofurc").write_text(
            f'provider_installation {{\nfilesystem_mirror {{ path = "{CLIENTS}/conda/plugins" }}\n}}'
        )
        environment = os.environ | {
            "HOME": str(tmp_path),
            "PATH": os.pathsep.join([f"{CLIENTS}/conda/bin", f"{folder}/node_modules/.bin", os.environ["PATH"]]),
            "TF_CLI_CONFIG_FILE": str(tmp_path / "tofurc"),
        }

        def run(command):
            script = f"source {ROOT}/examples/environment.sh; {command} 2>&1"
            result = subprocess.run(
                ["bash", "-c", script], cwd=folder, env=environment, text=True, stdout=subprocess.PIPE, check=False
            )
            assert result.returncode == 0, result.stdout
            return result.stdout

        return run

    return example


def most_nodes(emulator):
    (group,) = details(emulator, "ComputeNodeGroup")
    return group["scalingConfiguration"]["maxInstanceCount"]


def test_the_aws_cli_runs_a_lifecycle(example):
    assert example("aws-cli")("./lifecycle.sh").split() == ["CREATING", "CREATING", "2", "0"]


def test_the_aws_cli_deploys_twice_and_then_a_change(emulator, example):
    run, deploy = example("aws-cli"), "aws cloudformation deploy --stack-name hpc --template-file cluster.yaml"
    assert "Successfully created/updated stack" in run(deploy)
    assert "No changes to deploy" in run(deploy)
    run(f"{deploy} --parameter-overrides Size=LARGE")
    assert [cluster["size"] for cluster in details(emulator, "Cluster")] == ["LARGE"]


def test_the_cdk_deploys_diffs_fails_rolls_back_and_destroys(emulator, example):
    run, deploy = example("cdk"), "cdk --no-notices deploy --require-approval never"
    run("cdk --no-notices bootstrap")
    shown = run(f"{deploy} --all")
    assert (list(statuses(emulator).values()), most_nodes(emulator)) == (["ACTIVE"] * 3, 4)
    assert details(emulator, "Cluster")[0]["slurmConfiguration"]["jwtAuth"]["jwtKey"]["secretArn"] in shown
    difference = run("cdk --no-notices diff Hpc --context nodes=8")
    assert ("MaxInstanceCount" in difference, "Could not create a change set" in difference) == (True, False)
    run(f"{deploy} Hpc --context nodes=8")
    assert most_nodes(emulator) == 8
    assert "allows 32" in run(f"! {deploy} Hpc --no-rollback --context nodes=80")
    assert emulator.state()["stacks"][-1]["status"] == "UPDATE_FAILED"
    run("cdk --no-notices rollback Hpc")
    assert (emulator.state()["stacks"][-1]["status"], most_nodes(emulator)) == ("UPDATE_ROLLBACK_COMPLETE", 8)
    run("cdk --no-notices destroy --all --force")
    assert (statuses(emulator), [stack["name"] for stack in emulator.state()["stacks"]]) == ({}, ["CDKToolkit"])


def test_opentofu_applies_plans_nothing_updates_and_destroys(emulator, example):
    run = example("opentofu")
    run("tofu init && tofu apply -auto-approve")
    assert statuses(emulator) == {"demo": "ACTIVE", "compute": "ACTIVE", "jobs": "ACTIVE"}
    assert (emulator.nodes("demo")[0].state, emulator.nodes("demo")[0].reason) == ("IDLE+CLOUD", None)
    assert emulator.unchecked() == []
    run("tofu plan -detailed-exitcode")
    assert "0 destroyed" in run("tofu apply -auto-approve -var nodes=8")
    assert most_nodes(emulator) == 8
    run("tofu destroy -auto-approve")
    assert statuses(emulator) == {}


@pytest.mark.parametrize("package", ["@aws-sdk/client-pcs", "client-pcs-3.812"])
def test_the_javascript_sdk_runs_a_lifecycle(example, package):
    if package == "client-pcs-3.812" and not (CLIENTS / "node/node_modules" / package).exists():
        pytest.skip("the npm registry in use does not have this release")
    assert "The lifecycle passed." in example("node")(f"node lifecycle.mjs {package}")
