"""EFS's file systems, and buckets."""

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.common import Members, without_system_tags
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging
from pcs_emulator.kernel.scope import Scope


class EfsFileSystemProvider(ApiProvider):
    type = "AWS::EFS::FileSystem"
    id_path = "FileSystemId"
    attributes = {"Arn": "FileSystemArn"}
    setters = {
        "LifecyclePolicies": Setter("PutLifecycleConfiguration", "LifecyclePolicies", default=[]),
        "BackupPolicy": Setter("PutBackupPolicy", "BackupPolicy", default={"Status": "DISABLED"}),
        "FileSystemPolicy": Setter("PutFileSystemPolicy", "Policy", "DeleteFileSystemPolicy"),
    }
    tagging = Tagging("ResourceId", property="FileSystemTags")


class EfsMountTargetProvider(ApiProvider):
    type = "AWS::EFS::MountTarget"
    update_call = "ModifyMountTargetSecurityGroups"
    id_path = "MountTargetId"
    attributes = {"Id": "FileSystemId", "IpAddress": "IpAddress"}


class EfsAccessPointProvider(ApiProvider):
    type = "AWS::EFS::AccessPoint"
    id_path = "AccessPointId"
    attributes = {"Arn": "AccessPointArn"}
    tagging = Tagging("ResourceId", property="AccessPointTags")


def _bucket_attributes(scope: Scope, name: str) -> dict[str, str]:
    return {
        "Arn": f"arn:{scope.partition}:s3:::{name}",
        "DomainName": f"{name}.s3.amazonaws.com",
        "RegionalDomainName": f"{name}.s3.{scope.region}.amazonaws.com",
        "DualStackDomainName": f"{name}.s3.dualstack.{scope.region}.amazonaws.com",
        "WebsiteURL": f"http://{name}.s3-website.{scope.region}.amazonaws.com",
    }


class BucketProvider(ApiProvider):
    type = "AWS::S3::Bucket"
    id_member = "Bucket"
    name_property = "BucketName"
    name_limit = 63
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
    takes_tags = True

    def new_name(self, order: Order) -> str:
        return super().new_name(order).lower()

    def members(self, order: Order) -> Members:
        region = order.client.scope.region
        place = None if region == "us-east-1" else {"LocationConstraint": region}
        return super().members(order) | {"CreateBucketConfiguration": place}

    def created(self, order: Order, reply: Members) -> None:
        order.attributes.update(_bucket_attributes(order.client.scope, order.id))

    def configure(self, order: Order) -> None:
        if tags := without_system_tags(order.tags(order.desired)):
            self.call_on(order, "PutBucketTagging", Tagging={"TagSet": tags})
        elif order.tags(order.before):
            self.call_on(order, "DeleteBucketTagging")
        # This adds the stack's own tags. It is no call: the API refuses them, and a role needs no right for them.
        order.client.account.tag_bucket(order.id, order.tags(order.desired))

    def read(self, client: AccountClient, identifier: str) -> Properties:
        return super().read(client, identifier) | _bucket_attributes(client.scope, identifier)


class BucketPolicyProvider(ApiProvider):
    type = "AWS::S3::BucketPolicy"
    create_call = "PutBucketPolicy"
    update_call = create_call
    name_property = "Bucket"
    renames = {"PolicyDocument": "Policy"}

    def read_all(self, client: AccountClient) -> list[Properties]:
        assert self.reader
        every = (self.reader.completed(client, self.type, bucket) for bucket in super().read_all(client))
        return [model for model in every if "PolicyDocument" in model]
