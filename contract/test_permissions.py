"""What IAM lets a user do in PCS and around it."""

import json

from pytest import mark

from contract.target import Builder, refused, unique

FOR_CLUSTERS = [
    "pcs:*",
    "ec2:CreateNetworkInterface",
    "ec2:Describe*",
    "ec2:GetSecurityGroupsForVpc",
    "iam:CreateServiceLinkedRole",
    "secretsmanager:CreateSecret",
    "secretsmanager:TagResource",
]
FOR_GROUPS = [
    "pcs:*",
    "iam:GetInstanceProfile",
    "ec2:RunInstances",
    "ec2:CreateFleet",
    "ec2:CreateTags",
    "ec2:DescribeVpcs",
    "ec2:DescribeS*",
    "ec2:DescribeLaunchTemplate*",
    "ec2:DescribeInstanceType*",
]
DENIED = "AccessDeniedException"


def allow(action="*", resource="*", **more):
    return {"Effect": "Allow", "Action": action, "Resource": resource, **more}


def deny(action="*", **more):
    return allow(action, **more) | {"Effect": "Deny"}


def document(*statements):
    return json.dumps({"Version": "2012-10-17", "Statement": statements})


def as_user(account, service, *statements):
    return account.client_as(account.user(*statements), service)


def make_as(make, *statements):
    """`make` again, for a user with these rights. What it makes is cleaned up with the rest."""
    builder = Builder(as_user(make.account, "pcs", *statements), make.pace, make.account)
    builder.cluster_ids = make.cluster_ids
    return builder


@mark.documented
def test_a_user_without_a_policy_is_denied_in_the_words_of_pcs(account, cluster):
    error = refused(DENIED, as_user(account, "pcs").get_cluster, clusterIdentifier=cluster["id"])
    assert error["message"].endswith(
        f"pcs:GetCluster on resource: {cluster['arn']} as either the resource does not exist, "
        "some policy explicitly denies access, or no policy grants access"
    )


@mark.documented
def test_a_policy_can_name_a_cluster_or_its_tags(make, account):
    ours = make.cluster(tags={"team": "cfd"})
    theirs = make.cluster()
    by_tag = allow("pcs:*", Condition={"StringEquals": {"aws:ResourceTag/team": "cfd"}})
    for statement in (allow("pcs:*", ours["arn"]), by_tag):
        pcs = as_user(account, "pcs", statement)
        assert pcs.get_cluster(clusterIdentifier=ours["id"])["cluster"]["id"] == ours["id"]
        refused(DENIED, pcs.get_cluster, clusterIdentifier=theirs["id"])


@mark.documented
def test_creating_a_cluster_needs_rights_in_other_services_and_tags_need_their_own(make):
    """Creating a cluster needs rights in other services, and `pcs:TagResource` if it has tags."""
    refused(DENIED, make_as(make, allow("pcs:*")).start_cluster)
    refused(DENIED, make_as(make, allow(), deny("pcs:TagResource")).start_cluster, tags={"team": "cfd"})


@mark.observed
def test_creating_a_cluster_needs_no_right_to_rotate_its_secret(make):
    assert make_as(make, allow(FOR_CLUSTERS)).start_cluster()["status"] == "CREATING"


@mark.documented
def test_a_group_needs_the_right_to_pass_its_role(make, cluster):
    """Creating a group needs `iam:PassRole`."""
    assert "iam:PassRole" in refused(DENIED, make_as(make, allow(FOR_GROUPS)).start_group, cluster)["message"]


@mark.documented
def test_only_a_group_with_a_key_pair_needs_the_right_to_describe_key_pairs(make, account, cluster):
    user = make_as(make, allow([*FOR_GROUPS, "iam:PassRole"]))
    assert user.start_group(cluster)["status"] == "CREATING"
    error = refused(DENIED, user.start_group, cluster, sshKeyName=account.key_pair())
    assert error["message"] == "You don't have permission to perform ec2:DescribeKeyPairs."


@mark.documented
def test_a_job_submit_script_is_read_with_the_callers_rights(make, account):
    plugin = {"name": "policy", "type": "STARLARK", "scriptSource": account.script(b"pass")}
    slurm = {"slurmConfiguration": {"jobSubmitPlugins": [plugin]}}
    refused(DENIED, make_as(make, allow([*FOR_CLUSTERS, "s3:GetObject"])).start_cluster, **slurm)
    assert make_as(make, allow([*FOR_CLUSTERS, "s3:GetObjectVersion"])).start_cluster(**slurm)


@mark.documented
def test_log_delivery_needs_a_right_on_the_cluster(account, cluster):
    source = {"name": unique(), "resourceArn": cluster["arn"], "logType": "PCS_SCHEDULER_LOGS"}
    refused(DENIED, as_user(account, "logs", allow("logs:*")).put_delivery_source, **source)
    as_in_the_guide = allow("pcs:AllowVendedLogDeliveryForResource", "arn:aws:pcs:*::cluster/*")
    logs = as_user(account, "logs", allow("logs:*"), as_in_the_guide)
    assert logs.put_delivery_source(**source)["deliverySource"]["name"] == source["name"]
    logs.delete_delivery_source(name=source["name"])


@mark.documented
def test_a_request_to_pcs_has_the_resources_account(account, cluster):
    """A request to PCS has the condition key `aws:ResourceAccount`."""
    number = cluster["arn"].split(":")[4]
    request = {"clusterIdentifier": cluster["id"]}
    elsewhere = deny(Condition={"StringNotEquals": {"aws:ResourceAccount": number}})
    assert as_user(account, "pcs", allow(), elsewhere).get_cluster(**request)
    here = deny(Condition={"StringEquals": {"aws:ResourceAccount": number}})
    refused(DENIED, as_user(account, "pcs", allow(), here).get_cluster, **request)


@mark.documented
def test_a_call_to_iam_is_for_its_one_region_whichever_the_clients(account):
    """A call to IAM does not have the client's region as `aws:RequestedRegion`."""
    key = account.user(allow(), deny(Condition={"StringNotEquals": {"aws:RequestedRegion": "eu-west-1"}}))
    keys = {"aws_access_key_id": key["AccessKeyId"], "aws_secret_access_key": key["SecretAccessKey"]}
    assert account.client("pcs", region_name="eu-west-1", **keys).list_clusters()["clusters"] == []
    refused("AccessDenied", account.client("iam", region_name="eu-west-1", **keys).list_roles)


@mark.documented
def test_an_inactive_key_is_invalid(account):
    key = account.user(allow())
    account.iam.update_access_key(UserName=key["UserName"], AccessKeyId=key["AccessKeyId"], Status="Inactive")
    refused("InvalidClientTokenId", account.client_as(key, "sts").get_caller_identity)


@mark.documented
def test_a_session_token_has_its_users_rights(account):
    token = as_user(account, "sts", allow("pcs:ListClusters")).get_session_token()["Credentials"]
    assert "clusters" in account.client_as(token, "pcs").list_clusters()
    refused("UnauthorizedOperation", account.client_as(token, "ec2").describe_vpcs)


@mark.documented
def test_a_federation_token_has_what_both_its_user_and_its_policy_allow(account):
    sts = as_user(account, "sts", allow(["sts:*", "pcs:*", "sqs:*"]))
    token = sts.get_federation_token(Name="guest", Policy=document(allow(["pcs:*", "ec2:*"])))["Credentials"]
    assert "clusters" in account.client_as(token, "pcs").list_clusters()
    refused("UnauthorizedOperation", account.client_as(token, "ec2").describe_vpcs)
    refused(DENIED, account.client_as(token, "sqs").list_queues)
    refused(DENIED, account.client_as(sts.get_federation_token(Name="guest")["Credentials"], "pcs").list_clusters)


@mark.documented
def test_a_role_that_does_not_exist_cannot_be_assumed(client):
    number = client("sts").get_caller_identity()["Account"]
    role = f"arn:aws:iam::{number}:role/{unique()}"
    refused("AccessDenied", client("sts").assume_role, RoleArn=role, RoleSessionName="contract")


@mark.documented
def test_a_version_of_an_object_has_an_action_of_its_own(account):
    """Reading a version of an S3 object needs `s3:GetObjectVersion`."""
    source = account.script(b"pass")
    bucket, _, key = source["scriptLocation"].removeprefix("s3://").partition("/")
    request = {"Bucket": bucket, "Key": key, "VersionId": source["s3VersionId"]}
    assert as_user(account, "s3", allow("s3:GetObjectVersion")).get_object(**request)["Body"].read() == b"pass"
    refused("AccessDenied", as_user(account, "s3", allow("s3:GetObject")).get_object, **request)


@mark.documented
def test_a_buckets_policy_is_enough_in_its_own_account(account):
    """A bucket's policy alone can grant access to a user of the same account."""
    bucket, _, key = account.script(b"pass")["scriptLocation"].removeprefix("s3://").partition("/")
    user = account.user()
    arn = account.iam.get_user(UserName=user["UserName"])["User"]["Arn"]
    grant = allow("s3:GetObject", f"arn:aws:s3:::{bucket}/*", Principal={"AWS": arn})
    account.s3.put_bucket_policy(Bucket=bucket, Policy=document(grant))
    assert account.client_as(user, "s3").get_object(Bucket=bucket, Key=key)["Body"].read() == b"pass"
    refused("AccessDenied", as_user(account, "s3").get_object, Bucket=bucket, Key=key)


@mark.observed
def test_a_service_linked_role_has_its_name_and_is_made_once(account):
    """A service-linked role gets AWS's name for it, and can be made only once."""
    spot = {"AWSServiceName": "spot.amazonaws.com"}
    name = account.iam.create_service_linked_role(**spot)["Role"]["RoleName"]
    error = refused("InvalidInput", account.iam.create_service_linked_role, **spot)
    account.iam.delete_service_linked_role(RoleName=name)
    assert error["message"].startswith("Service role name AWSServiceRoleForEC2Spot has been taken in this account")
