"""FSx and EFS."""

import json

import pytest
from moto import mock_aws

from pcs_emulator import ControlError, DeployError, Emulator
from tests.cloudformation.support import body, ref, remove, resource
from tests.support import SUBNET, listed, prepare, refused

LUSTRE = {"FileSystemType": "LUSTRE", "StorageCapacity": 1200, "SubnetIds": [SUBNET]}
EXPORT = {"Type": "EXPORT_TO_REPOSITORY", "Report": {"Enabled": False}}
LINK = {"FileSystemPath": "/in", "DataRepositoryPath": "s3://in"}


@pytest.fixture
def fsx(emulator):
    return emulator.client("fsx")


def create(fsx, **members):
    return {"FileSystemId": fsx.create_file_system(**LUSTRE | members)["FileSystem"]["FileSystemId"]}


def lifecycles(fsx):
    return [system["Lifecycle"] for system in fsx.describe_file_systems()["FileSystems"]]


def test_a_file_system_takes_time_to_come_and_to_go(emulator, fsx):
    start = emulator.now()
    system = create(fsx, FileSystemTypeVersion="2.15")
    emulator.advance(419)
    assert lifecycles(fsx) == ["CREATING"]
    emulator.advance(1)
    (described,) = fsx.describe_file_systems(FileSystemIds=list(system.values()))["FileSystems"]
    assert (described["Lifecycle"], described["CreationTime"], described["FileSystemTypeVersion"]) == (
        "AVAILABLE",
        start,
        "2.15",
    )
    assert len(described["LustreConfiguration"]["MountName"]) == 8
    assert [fsx.delete_file_system(**system)["Lifecycle"] for _ in range(2)] == ["DELETING"] * 2
    assert lifecycles(fsx) == ["DELETING"]
    emulator.settle()
    refused("FileSystemNotFound", fsx.describe_file_systems, FileSystemIds=list(system.values()))
    refused("FileSystemNotFound", fsx.delete_file_system, **system)


@pytest.mark.pcs(timing="instant")
def test_without_time_only_the_reply_says_creating(fsx):
    assert (fsx.create_file_system(**LUSTRE)["FileSystem"]["Lifecycle"], lifecycles(fsx)) == ("CREATING", ["AVAILABLE"])


def test_a_token_makes_one_file_system_and_serves_no_other_request(emulator, fsx, pcs_virtual_time):
    emulator.inject_error("fsx:CreateFileSystem", "ThrottlingException", after_commit=True)
    assert create(fsx, ClientRequestToken="once") == create(fsx, ClientRequestToken="once")
    refused("IncompatibleParameterError", create, fsx, ClientRequestToken="once", StorageCapacity=2400)
    assert len(lifecycles(fsx)) == 1


def test_a_deletion_can_be_repeated_with_its_token(emulator, fsx):
    system = create(fsx)
    for _ in range(2):
        assert fsx.delete_file_system(**system, ClientRequestToken="once")["Lifecycle"] == "DELETING"
        emulator.settle()
    refused("FileSystemNotFound", fsx.create_backup, **system)


def test_an_emulator_that_leaves_a_mock_ends_what_it_had_begun():
    with mock_aws():
        with Emulator(timing="manual") as first:
            fsx = prepare(first).client("fsx")
            create(fsx)
            fsx.delete_file_system(**create(fsx))
        with Emulator(timing="manual") as second:
            assert lifecycles(second.client("fsx")) == ["AVAILABLE"]


def test_a_creation_and_a_deletion_fail_if_a_test_asks(emulator, fsx):
    emulator.fail_next("fsx:CreateFileSystem", message="Sold out.", resource="scratch")
    create(fsx)
    failing = create(fsx, Tags=[{"Key": "Name", "Value": "scratch"}])
    emulator.settle()
    assert lifecycles(fsx) == ["AVAILABLE", "FAILED"]
    assert fsx.describe_file_systems()["FileSystems"][1]["FailureDetails"] == {"Message": "Sold out."}
    emulator.fail_next("fsx:DeleteFileSystem", code="Stuck")
    for left in (["AVAILABLE", "FAILED"], ["AVAILABLE"]):
        fsx.delete_file_system(**failing)
        emulator.settle()
        assert lifecycles(fsx) == left
    assert listed(emulator) == [("field", "code of the failure of fsx:DeleteFileSystem")]
    with pytest.raises(ControlError, match="fsx:CreateFileSystem"):
        emulator.fail_next("CreateFileSystem")


def test_links_may_not_overlap_and_take_time(emulator, fsx):
    system = create(fsx)
    link = fsx.create_data_repository_association(**system, **LINK)["Association"]
    refused("BadRequest", fsx.create_data_repository_association, **system, **LINK | {"FileSystemPath": "/in/a"})
    seen = []
    for step in (
        emulator.now,
        emulator.settle,
        lambda: fsx.delete_data_repository_association(AssociationId=link["AssociationId"]),
        emulator.settle,
    ):
        step()
        seen += [[found["Lifecycle"] for found in fsx.describe_data_repository_associations()["Associations"]]]
    assert seen == [["CREATING"], ["AVAILABLE"], ["DELETING"], []]


def test_a_task_succeeds_fails_or_is_cancelled(emulator, fsx):
    system = create(fsx)
    refused("BadRequest", fsx.create_data_repository_task, **system, **EXPORT)
    fsx.create_data_repository_association(**system, **LINK)
    emulator.fail_next("fsx:CreateDataRepositoryTask")
    tasks = [fsx.create_data_repository_task(**system, **EXPORT)["DataRepositoryTask"]["TaskId"] for _ in range(3)]
    fsx.cancel_data_repository_task(TaskId=tasks[1])
    emulator.settle()
    described = fsx.describe_data_repository_tasks()["DataRepositoryTasks"]
    assert [task["Lifecycle"] for task in described] == ["FAILED", "CANCELED", "SUCCEEDED"]
    assert (described[2]["EndTime"] - described[2]["StartTime"]).seconds == 60
    refused("DataRepositoryTaskEnded", fsx.cancel_data_repository_task, TaskId=tasks[2])


@pytest.mark.parametrize("timing", ["fast", "instant", "manual"])
def test_a_stack_waits_for_its_file_system_and_fails_with_it(emulator, fsx, timing):
    emulator.configure(timing=timing)
    vpc = resource("EC2::VPC", CidrBlock="10.9.0.0/16")
    subnet = resource("EC2::Subnet", VpcId=ref("Vpc"), CidrBlock="10.9.0.0/24")
    files = resource("FSx::FileSystem", **LUSTRE | {"SubnetIds": [ref("Subnet")]})
    link = resource("FSx::DataRepositoryAssociation", FileSystemId=ref("Files"), **LINK)
    template = body({"Vpc": vpc, "Subnet": subnet, "Files": files, "Link": link})
    emulator.deploy(template)
    assert lifecycles(fsx) == ["AVAILABLE"]
    assert (remove(emulator), lifecycles(fsx)) == ("DELETE_COMPLETE", [])
    emulator.fail_next("fsx:CreateFileSystem", message="Sold out.")
    with pytest.raises(DeployError, match="Files .*Sold out") as failure:
        emulator.deploy(template)
    assert (failure.value.stack.status, lifecycles(fsx)) == ("ROLLBACK_COMPLETE", [])


def test_a_backup_policy_can_be_put_and_read(emulator):
    efs = emulator.client("efs")
    system = {"FileSystemId": efs.create_file_system(Backup=True)["FileSystemId"]}
    efs.put_backup_policy(**system, BackupPolicy={"Status": "DISABLED"})
    assert efs.describe_backup_policy(**system)["BackupPolicy"] == {"Status": "DISABLED"}
    refused("FileSystemNotFound", efs.describe_backup_policy, FileSystemId="fs-00000000")


@pytest.mark.parametrize("by_stack", [False, True])
def test_a_file_systems_policy_can_be_deleted(emulator, by_stack):
    efs = emulator.client("efs")
    policy = {"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "elasticfilesystem:ClientMount"}]}
    stack = emulator.deploy(body({"Home": resource("EFS::FileSystem", FileSystemPolicy=policy)}))
    system = {"FileSystemId": stack.resources["Home"].physical_id}
    assert json.loads(efs.describe_file_system_policy(**system)["Policy"]) == policy
    if by_stack:
        emulator.deploy(body({"Home": resource("EFS::FileSystem")}))
    else:
        efs.delete_file_system_policy(**system)
    refused("PolicyNotFound", efs.describe_file_system_policy, **system)
    for call in (efs.delete_file_system_policy, efs.describe_file_system_policy):
        refused("FileSystemNotFound", call, FileSystemId="fs-00000000")
