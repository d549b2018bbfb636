"""What the emulator spares moto from reading, against a moto that has read it all."""

import json
import subprocess
import sys

from botocore.loaders import Loader

QUESTIONS = """
import json, sys, boto3
from moto import mock_aws

def answers():
    from moto.backends import get_backend
    ec2 = boto3.client("ec2", "eu-west-2")
    kinds = ("region", "availability-zone", "availability-zone-id")
    one_type = ["c6i.xlarge"]
    launched = ec2.run_instances(
        ImageId="ami-12c6146b", InstanceType="c6i.xlarge", MinCount=1, MaxCount=1, Placement={"AvailabilityZone": "eu-west-2b"}
    )
    return {
        "offerings": [ec2.describe_instance_type_offerings(LocationType=kind)["InstanceTypeOfferings"] for kind in kinds],
        "prices": [price["AvailabilityZone"] for price in ec2.describe_spot_price_history(InstanceTypes=one_type)["SpotPriceHistory"]],
        "zone": launched["Instances"][0]["Placement"]["AvailabilityZone"],
        "regions": ec2.describe_regions(AllRegions=True)["Regions"],
        "places": {name: get_backend(name)["123456789012"].regions for name in ("ec2", "ecr", "iam", "ses", "ssm")},
    }
"""  # noqa: E501


def output_of(program):
    return json.loads(subprocess.check_output([sys.executable, "-c", QUESTIONS + program]))


def test_offerings_and_regions_are_motos_own_both_for_us_and_for_a_later_plain_mock():
    expected = output_of("with mock_aws(): print(json.dumps(answers()))")
    assert all(expected["offerings"]) and expected["prices"] and all(expected["places"].values())
    through_us, afterwards = output_of("""
from pcs_emulator import mock_pcs
with mock_pcs() as emulator:
    emulator.prerequisites()
    for service, operation in (("ecr", "describe_repositories"), ("ses", "list_identities"), ("ssm", "list_commands")):
        getattr(boto3.client(service), operation)()
    through_us = answers()
with mock_aws():
    print(json.dumps([through_us, answers()]))
""")
    assert through_us == expected
    assert afterwards == expected


def test_prerequisites_reads_neither_offerings_nor_the_model_of_ec2():
    opened = output_of("""
from pcs_emulator import Emulator
opened = []
sys.addaudithook(lambda event, details: event == "open" and opened.append(str(details[0])))
Emulator().prerequisites()
print(json.dumps(opened))
""")
    assert any("instance_types.json" in path for path in opened)
    assert [path for path in opened if "instance_type_offerings" in path or "botocore/data/ec2" in path] == []


def test_a_test_can_still_add_to_motos_offerings():
    added = output_of("""
from pcs_emulator import Emulator
Emulator().prerequisites()
from moto.ec2.models.instance_types import INSTANCE_TYPE_OFFERINGS
offerings = INSTANCE_TYPE_OFFERINGS["region"]["us-east-1"]
offerings.append(offerings[0] | {"InstanceType": "new.large"})
with mock_aws():
    only_new = [{"Name": "instance-type", "Values": ["new.large"]}]
    print(json.dumps(boto3.client("ec2", "us-east-1").describe_instance_type_offerings(Filters=only_new)))
""")
    expected = {"InstanceType": "new.large", "LocationType": "region", "Location": "us-east-1"}
    assert added["InstanceTypeOfferings"] == [expected]


def test_a_region_from_the_users_own_data_path_is_known(tmp_path, monkeypatch):
    endpoints = Loader().load_data("endpoints")
    partition = endpoints["partitions"][0]
    partition["regions"]["eu-new-1"] = {}
    partition["services"]["sqs"]["endpoints"]["eu-new-1"] = {}
    (tmp_path / "endpoints.json").write_text(json.dumps(endpoints))
    monkeypatch.setenv("AWS_DATA_PATH", str(tmp_path))
    url = output_of("""
from pcs_emulator import mock_pcs
with mock_pcs():
    print(json.dumps(boto3.client("sqs", "eu-new-1").create_queue(QueueName="jobs")["QueueUrl"]))
""")
    assert "eu-new-1" in url
