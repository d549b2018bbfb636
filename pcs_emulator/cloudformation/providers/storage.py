"""File systems and buckets."""

from typing import Any

from pcs_emulator.cloudformation.providers.base import Job
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging


class EfsFileSystem(ApiProvider):
    type = "AWS::EFS::FileSystem"
    service, create_call, delete_call = "efs", "CreateFileSystem", "DeleteFileSystem"
    id_member = id_path = "FileSystemId"
    attributes = {"FileSystemId": "FileSystemId", "Arn": "FileSystemArn"}
    setters = {"LifecyclePolicies": Setter("PutLifecycleConfiguration", "LifecyclePolicies", default=[])}
    configured = ("FileSystemPolicy",)
    tagging = Tagging("TagResource", "UntagResource", "ResourceId", property="FileSystemTags")

    def configure(self, job: Job) -> None:
        if "FileSystemPolicy" in job.changed:
            self.call_on(job, "PutFileSystemPolicy", Policy=job.properties.get("FileSystemPolicy", {}))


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

    def new_name(self, job: Job) -> str:
        return super().new_name(job).lower()

    def members(self, job: Job) -> dict[str, Any]:
        region = job.client.scope.region
        place = None if region == "us-east-1" else {"LocationConstraint": region}
        return super().members(job) | {"CreateBucketConfiguration": place}

    def created(self, job: Job, reply: dict[str, Any]) -> None:
        scope = job.client.scope
        job.attributes.update(
            Arn=f"arn:{scope.partition}:s3:::{job.id}",
            DomainName=f"{job.id}.s3.amazonaws.com",
            RegionalDomainName=f"{job.id}.s3.{scope.region}.amazonaws.com",
            DualStackDomainName=f"{job.id}.s3.dualstack.{scope.region}.amazonaws.com",
            WebsiteURL=f"http://{job.id}.s3-website.{scope.region}.amazonaws.com",
        )

    def configure(self, job: Job) -> None:
        if tags := {key: value for key, value in job.tags(job.desired).items() if not key.startswith("aws:")}:
            self.call_on(job, "PutBucketTagging", Tagging={"TagSet": tags})
        elif job.before.inherited_tags:
            self.call_on(job, "DeleteBucketTagging")


class BucketPolicy(ApiProvider):
    type = "AWS::S3::BucketPolicy"
    service, id_member, name_property = "s3", "Bucket", "Bucket"
    create_call, update_call, delete_call = "PutBucketPolicy", "PutBucketPolicy", "DeleteBucketPolicy"
    renames = {"PolicyDocument": "Policy"}
