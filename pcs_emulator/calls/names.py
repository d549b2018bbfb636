"""One service has up to three names: boto3's, the one that its requests are signed for, and IAM's."""

import functools
import re

_SIGNING_NAMES = {
    "cloudcontrol": "cloudcontrolapi",
    "cloudwatch": "monitoring",
    "efs": "elasticfilesystem",
    "elb": "elasticloadbalancing",
    "elbv2": "elasticloadbalancing",
    "emr": "elasticmapreduce",
    "resourcegroupstaggingapi": "tagging",
    "stepfunctions": "states",
}
_IAM_PREFIXES = {"cloudcontrolapi": "cloudformation", "iotdata": "iot", "monitoring": "cloudwatch", "tagging": "tag"}
_OF_BUCKETS = "Accelerate|Analytics|Encryption|IntelligentTiering|Inventory|Lifecycle|Metrics|Replication"
# By service, patterns of the operations whose action has another name, with that name. The first that matches counts.
_RENAMED = {
    "bedrock": {"Converse": "InvokeModel", "ConverseStream": "InvokeModelWithResponseStream"},
    "budgets": {
        "Describe(Budgets?|NotificationsForBudget|SubscribersForNotification)": "ViewBudget",
        "(Create|Delete|Update)(Budget|Notification|Subscriber)": "ModifyBudget",
    },
    "cloudfront": {"CreateDistributionWithTags": "CreateDistribution"},
    "dynamodb": {"TransactGetItems": "GetItem"},
    "lambda": {"Invoke(WithResponseStream)?": "InvokeFunction"},
    "s3": {
        "(Complete|Create)MultipartUpload|CopyObject|UploadPart(Copy)?": "PutObject",
        "DeleteObjects": "DeleteObject",
        "GetObjectAttributes|HeadObject|SelectObjectContent": "GetObject",
        "HeadBucket|ListObjects(V2)?": "ListBucket",
        "ListBuckets": "ListAllMyBuckets",
        "ListMultipartUploads": "ListBucketMultipartUploads",
        "ListObjectVersions": "ListBucketVersions",
        "ListParts": "ListMultipartUploadParts",
        "(Delete|Put)BucketCors": "PutBucketCORS",
        "GetBucketCors": "GetBucketCORS",
        "DeleteBucket(OwnershipControls|Tagging)": r"PutBucket\1",
        "(Delete|Put)PublicAccessBlock": "PutBucketPublicAccessBlock",
        "(Get|Put)(ObjectLockConfiguration|PublicAccessBlock)": r"\1Bucket\2",
        "(Get|Put)BucketNotificationConfiguration": r"\1BucketNotification",
        f"(Delete|Put)Bucket({_OF_BUCKETS})(Configuration)?": r"Put\2Configuration",
        f"(Get|List)Bucket({_OF_BUCKETS})(Configurations?)?": r"Get\2Configuration",
    },
    "sns": {"PublishBatch": "Publish"},
    "sqs": {"(ChangeMessageVisibility|DeleteMessage|SendMessage)Batch": r"\1"},
}
_READ = re.compile("(Describe|Get|Head|List)[A-Z].*")


def signing_name(service: str) -> str:
    """The chain knows a service by this one."""
    return _SIGNING_NAMES.get(service, service)


@functools.lru_cache(maxsize=4096)
def iam_action(service: str, operation: str) -> str:
    prefix = _IAM_PREFIXES.get(service, service)
    for pattern, name in _RENAMED.get(service, {}).items():
        if match := re.fullmatch(pattern, operation):
            return f"{prefix}:{match.expand(name)}"
    return f"{prefix}:{operation}"


def only_reads(operation: str) -> bool:
    """By its verb, since most models do not say."""
    return bool(_READ.fullmatch(operation))
