"""The changes to moto: when they are installed, whom they affect, and whose fault an error in one is."""

import json
import subprocess
import sys

import pytest
from moto import mock_aws
from moto.backends import get_backend

from pcs_emulator.account.moto import objects, patches
from pcs_emulator.account.moto.patching import Patch, PatchError
from pcs_emulator.kernel.log import FAULT
from tests.support import NO_RETRIES, refused


def output_of(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True)


def test_a_patch_whose_target_is_gone_fails_loudly():
    with pytest.raises(PatchError, match="has no renamed"):
        Patch("pcs_emulator:Emulator", "renamed", print).install()


def test_every_patch_finds_its_target_and_its_service():
    for part in patches.PATCHES:
        patches.install(part)
        assert part == "core" or get_backend(part).service_name == part


def test_an_import_patches_nothing():
    program = """
import importlib, pkgutil, requests, pcs_emulator.account as account
from botocore.endpoint import Endpoint
from moto.core.base_backend import BackendDict
before = requests.request, Endpoint._send, dict(vars(BackendDict))
for module in pkgutil.walk_packages(account.__path__, "pcs_emulator.account."):
    importlib.import_module(module.name)
print(before == (requests.request, Endpoint._send, dict(vars(BackendDict))))
"""
    assert output_of(program) == "True\n"


def test_s3_alone_never_loads_ec2():
    program = """
import sys
from pcs_emulator import Emulator
with Emulator() as emulator:
    emulator.client("s3").create_bucket(Bucket="files")
    emulator.client("resourcegroupstaggingapi").get_resources()
print("moto.ec2" in sys.modules)
"""
    assert output_of(program) == "False\n"


def test_a_blocking_service_is_kept_apart_even_if_it_is_the_first_to_be_called():
    program = """
from pcs_emulator import Emulator
with Emulator() as one, Emulator() as other:
    one.client("swf").register_domain(name="a", workflowExecutionRetentionPeriodInDays="1")
    print(other.client("swf").list_domains(registrationStatus="REGISTERED")["domainInfos"])
"""
    assert output_of(program) == "[]\n"


def test_plain_moto_gets_none_of_our_corrections(pcs_emulator):
    statement = {
        "Effect": "Allow",
        "Action": "s3:*",
        "Resource": "*",
        "Condition": {"NumericEquals": {"s3:max-keys": 5}},
    }
    document = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    assert pcs_emulator.client("iam").create_policy(PolicyName="few", PolicyDocument=document)["Policy"]
    with mock_aws(), pytest.raises(Exception, match="MalformedPolicyDocument"):
        get_backend("iam")["123456789012"]["aws"].create_policy("", "/", document, "few", [])


def test_a_fault_in_a_patch_is_ours(emulator, monkeypatch, internal_faults):
    ec2 = emulator.client("ec2", config=NO_RETRIES)
    ec2.describe_vpcs()
    monkeypatch.setattr(objects, "chosen_ids", None)
    assert FAULT in refused("InternalFailure", ec2.create_vpc, CidrBlock="10.0.0.0/16")["message"]
    internal_faults.clear()


def test_a_crash_of_motos_own_behind_a_patch_is_not(ec2, monkeypatch):
    ec2.describe_vpcs()
    monkeypatch.setattr("moto.ec2.utils.random_id", None)
    assert "moto could not serve" in refused("InvalidRequest", ec2.create_vpc, CidrBlock="10.0.0.0/16")["message"]
