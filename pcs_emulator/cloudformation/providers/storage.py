"""File systems and buckets."""

from typing import Any

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging
from pcs_emulator.kernel.scope import Scope


class EfsFileSystem(ApiProvider):
    type = "AWS::EFS::FileSystem"
    service, create_call, delete_call = "efs", "CreateFileSystem", "DeleteFileSystem"
    id_member = id_path = "FileSystemId"
    attributes = {"FileSystemId": "FileSystemId", "Arn": "FileSystemArn"}
    setters = {
        "LifecyclePolicies": Setter("PutLifecycleConfiguration", "LifecyclePolicies", default=[]),
        "BackupPolicy": Setter("PutBackupPolicy", "BackupPolicy", default={"Status": "DISABLED"}),
    }
    configured = ("FileSystemPolicy",)
    tagging = Tagging("TagResource", "UntagResource", "ResourceId", property="FileSystemTags")

    def configure(self, order: Order) -> None:
        if "FileSystemPolicy" in order.changed:
            self.call_on(order, "PutFileSystemPolicy", Policy=order.properties.get("FileSystemPolicy", {}))


class EfsMountTarget(ApiProvider):
    type = "AWS::EFS::MountTarget"
    service, id_member, id_path = "efs", "MountTargetId", "MountTargetId"
    create_call, update_call, delete_call = "CreateMountTarget", "ModifyMountTargetSecurityGroups", "DeleteMountTarget"
    attributes = {"Id": "FileSystemId", "IpAddress": "IpAddress"}


class EfsAccessPoint(ApiProvider):
    type = "AWS::EFS::AccessPoint"
    service, create_call, delete_call = "efs", "CreateAccessPoint", "DeleteAccessPoint"
    id_member = id_path = "AccessPointId"
    attributes = {"AccessPointId": "AccessPointId", "Arn": "AccessPointArn"}
    tagging = Tagging("TagResource", "UntagResource", "ResourceId", property="AccessPointTags")


class FsxDataRepositoryAssociation(ApiProvider):
    type = "AWS::FSx::DataRepositoryAssociation"
    service, id_member, id_path = "fsx", "AssociationId", "Association.AssociationId"
    create_call, update_call, delete_call = (
        f"{verb}DataRepositoryAssociation" for verb in ("Create", "Update", "Delete")
    )
    attributes = {"AssociationId": "Association.AssociationId", "ResourceARN": "Association.ResourceARN"}


class FsxFileSystem(ApiProvider):
    type = "AWS::FSx::FileSystem"
    service, create_call, delete_call = "fsx", "CreateFileSystem", "DeleteFileSystem"
    id_member, id_path = "FileSystemId", "FileSystem.FileSystemId"
    attributes = {
        "Id": id_path,
        "DNSName": "FileSystem.DNSName",
        "LustreMountName": "FileSystem.LustreConfiguration.MountName",
        "ResourceARN": "FileSystem.ResourceARN",
        "RootVolumeId": "FileSystem.OpenZFSConfiguration.RootVolumeId",
    }
    tagging = Tagging("TagResource", "UntagResource", "ResourceARN", "ResourceARN")


def _bucket_attributes(scope: Scope, name: str) -> dict[str, str]:
    return {
        "Arn": f"arn:{scope.partition}:s3:::{name}",
        "DomainName": f"{name}.s3.amazonaws.com",
        "RegionalDomainName": f"{name}.s3.{scope.region}.amazonaws.com",
        "DualStackDomainName": f"{name}.s3.dualstack.{scope.region}.amazonaws.com",
        "WebsiteURL": f"http://{name}.s3-website.{scope.region}.amazonaws.com",
    }


class Bucket(ApiProvider):
    type = "AWS::S3::Bucket"
    service, create_call, delete_call, id_member = "s3", "CreateBucket", "DeleteBucket", "Bucket"
    name_property, name_limit = "BucketName", 63
    renames = {"BucketName": "Bucket"}
    setters = {
        "VersioningConfiguration": Setter(
            "PutBucketVersioning", "VersioningConfiguration", default={"Status": "Suspended"}
        ),
        "PublicAccessBlockConfiguration": Setter(
            "PutPublicAccessBlock", "PublicAccessBlockConfiguration", "DeletePublicAccessBlock"
        ),
    }
    configured = ("Tags",)

    def __init__(self) -> None:
        self.takes_tags = True

    def new_name(self, order: Order) -> str:
        return super().new_name(order).lower()

    def members(self, order: Order) -> dict[str, Any]:
        region = order.client.scope.region
        place = None if region == "us-east-1" else {"LocationConstraint": region}
        return super().members(order) | {"CreateBucketConfiguration": place}

    def created(self, order: Order, reply: dict[str, Any]) -> None:
        order.attributes.update(_bucket_attributes(order.client.scope, order.id))

    def configure(self, order: Order) -> None:
        if tags := {key: value for key, value in order.tags(order.desired).items() if not key.startswith("aws:")}:
            self.call_on(order, "PutBucketTagging", Tagging={"TagSet": tags})
        elif order.tags(order.before):
            self.call_on(order, "DeleteBucketTagging")
        order.client.account.tag_bucket(order.id, order.tags(order.desired))

    def read(self, client: AccountClient, identifier: str) -> dict[str, Any]:
        return super().read(client, identifier) | _bucket_attributes(client.scope, identifier)


class BucketPolicy(ApiProvider):
    type = "AWS::S3::BucketPolicy"
    service, id_member, name_property = "s3", "Bucket", "Bucket"
    create_call, update_call, delete_call = "PutBucketPolicy", "PutBucketPolicy", "DeleteBucketPolicy"
    renames = {"PolicyDocument": "Policy"}

    def read_all(self, client: AccountClient) -> list[dict[str, Any]]:
        assert self.reader
        every = (self.reader.completed(client, self.type, bucket) for bucket in super().read_all(client))
        return [model for model in every if "PolicyDocument" in model]
