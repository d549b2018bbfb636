"""A presigned URL or form is judged as its signer's own call would be."""

import pytest
import requests
from botocore.config import Config

from pcs_emulator import mock_pcs
from tests.calls.support import policy, user_key

ALLOWED = (200, 204)
DENIED = (403, 403)
ADA = {"AWS": "arn:aws:iam::123456789012:user/ada"}
IN_THE_FOLDER = {"Action": "s3:*", "Resource": "arn:aws:s3:::files/in/a.*"}


def in_region(name):
    return {"Action": "s3:*", "Condition": {"StringEquals": {"aws:RequestedRegion": name}}}


@pytest.fixture(params=["an endpoint", "mock_pcs"])
def host(request):
    if request.param == "an endpoint":
        yield request.getfixturevalue("emulator")
    else:
        with mock_pcs() as mocked:
            yield mocked


@pytest.mark.parametrize("signature", ["s3", "s3v4"])
@pytest.mark.parametrize(
    ("own", "of_the_bucket", "statuses"),
    [
        ([], [], DENIED),
        ([IN_THE_FOLDER], [], ALLOWED),
        ([IN_THE_FOLDER | {"Resource": "arn:aws:s3:::files/out/*"}], [], DENIED),
        ([], [IN_THE_FOLDER | {"Principal": ADA}], ALLOWED),
        ([IN_THE_FOLDER], [IN_THE_FOLDER | {"Principal": ADA, "Effect": "Deny"}], DENIED),
        ([in_region("us-west-2")], [], ALLOWED),
        ([in_region("us-east-1")], [], DENIED),
    ],
)
def test_it_has_its_signers_rights(host, signature, own, of_the_bucket, statuses):
    admin = host.client("s3", region_name="us-west-2")
    admin.create_bucket(Bucket="files", CreateBucketConfiguration={"LocationConstraint": "us-west-2"})
    admin.put_object(Bucket="files", Key="in/a.old")
    if of_the_bucket:
        admin.put_bucket_policy(Bucket="files", Policy=policy(*of_the_bucket))
    config = Config(signature_version=signature)
    s3 = host.client("s3", region_name="us-west-2", aws_access_key_id=user_key(host, *own), config=config)
    got = requests.get(s3.generate_presigned_url("get_object", {"Bucket": "files", "Key": "in/a.old"}), timeout=60)
    form = s3.generate_presigned_post("files", "in/${filename}")
    posted = requests.post(form["url"], form["fields"], files={"file": ("a.new", b"x" * 50_000)}, timeout=60)
    assert (got.status_code, posted.status_code) == statuses
    sizes = {entry["Key"]: entry["Size"] for entry in admin.list_objects_v2(Bucket="files")["Contents"]}
    assert sizes.get("in/a.new") == (50_000 if statuses == ALLOWED else None)
