import base64

from pytest import mark

from contract.target import refused, scaling, unique


def secret(client, cluster):
    key = cluster["slurmConfiguration"]["authKey"]
    return client("secretsmanager").get_secret_value(SecretId=key["secretArn"], VersionId=key["secretVersion"])


def ids(instances):
    return {instance["InstanceId"] for instance in instances}


@mark.documented
def test_the_cluster_secret_is_in_secrets_manager_and_users_cannot_change_it(client, cluster):
    manager = client("secretsmanager")
    value = secret(client, cluster)
    assert (value["Name"], value["VersionStages"]) == (f"pcs!slurm-secret-{cluster['id']}", ["AWSCURRENT"])
    assert base64.b64decode(value["SecretString"], validate=True)
    described = manager.describe_secret(SecretId=value["ARN"])
    assert described["OwningService"] == "pcs"
    assert {"Key": "aws:pcs:cluster-id", "Value": cluster["id"]} in described["Tags"]
    refused("InvalidRequestException", manager.put_secret_value, SecretId=value["ARN"], SecretString="mine")
    manager.update_secret(SecretId=value["ARN"], Description="ours")
    assert secret(client, cluster)["SecretString"] == value["SecretString"]


@mark.assumed
def test_the_secret_goes_with_the_cluster(make, client, cluster):
    """A cluster's secret is deleted with the cluster."""
    secret(client, cluster)
    make.delete(cluster)
    refused("ResourceNotFoundException", secret, client, cluster)


@mark.documented
def test_rotation_fails_while_a_group_has_capacity_and_its_leftover_blocks_the_next(make, client, pace, cluster):
    """A secret's rotation fails while a group has capacity, and its leftover version blocks the next."""
    manager = client("secretsmanager")
    old = secret(client, cluster)
    group = make.group(cluster, scalingConfiguration=scaling(1, 1))
    failed = manager.rotate_secret(SecretId=old["ARN"])["VersionId"]
    make.update(group, scalingConfiguration=scaling(0, 0))
    assert manager.get_secret_value(SecretId=old["ARN"])["SecretString"] == old["SecretString"]
    error = refused("InvalidRequestException", manager.rotate_secret, SecretId=old["ARN"])
    assert error["message"] == "A previous rotation isn't complete. That rotation will be reattempted."

    manager.update_secret_version_stage(SecretId=old["ARN"], VersionStage="AWSPENDING", RemoveFromVersionId=failed)
    version = manager.rotate_secret(SecretId=old["ARN"])["VersionId"]
    pace.until(lambda: manager.get_secret_value(SecretId=old["ARN"])["VersionId"] == version)
    assert manager.get_secret_value(SecretId=old["ARN"])["SecretString"] != old["SecretString"]
    assert secret(client, cluster)["VersionStages"] == ["AWSPREVIOUS"]


@mark.assumed
def test_a_cluster_reports_the_rotated_version_of_its_secret(make, client, pace, cluster):
    manager = client("secretsmanager")
    arn = secret(client, cluster)["ARN"]
    version = manager.rotate_secret(SecretId=arn)["VersionId"]
    pace.until(lambda: manager.get_secret_value(SecretId=arn)["VersionId"] == version)
    assert make.get(cluster)["slurmConfiguration"]["authKey"] == {"secretArn": arn, "secretVersion": version}


@mark.documented
def test_the_controller_has_an_interface_in_the_clusters_subnet(account, cluster):
    address = cluster["endpoints"][0]["privateIpAddress"]
    filters = [{"Name": "subnet-id", "Values": [account.subnet]}]
    (interface,) = account.ec2.describe_network_interfaces(Filters=filters)["NetworkInterfaces"]
    assert (interface["PrivateIpAddress"], interface["Groups"][0]["GroupId"]) == (address, account.group)
    assert address.startswith("10.3.0.")


@mark.assumed
def test_a_subnet_or_security_group_in_use_cannot_be_deleted(account, cluster):
    refused("DependencyViolation", account.ec2.delete_subnet, SubnetId=account.subnet)
    refused("DependencyViolation", account.ec2.delete_security_group, GroupId=account.group)


@mark.documented
def test_a_group_runs_its_minimum_of_tagged_instances(make, account, pace, cluster):
    group = make.group(cluster, scalingConfiguration=scaling(2, 4))
    pace.until(lambda: len(account.instances(group)) == 2)
    for instance in account.instances(group):
        assert {"Key": "aws:pcs:cluster-id", "Value": cluster["id"]} in instance["Tags"]
        assert (instance["InstanceType"], instance["ImageId"]) == ("c6i.xlarge", account.image)
        assert (instance["SubnetId"], instance["IamInstanceProfile"]["Arn"]) == (account.subnet, account.profile)
        assert [found["GroupId"] for found in instance["SecurityGroups"]] == [account.group]
    make.delete(group)
    pace.until(lambda: not account.instances(group))


@mark.documented
def test_scaling_keeps_instances_and_a_new_key_pair_replaces_them(make, account, pace, cluster):
    """Scaling keeps a group's instances, and a new key pair replaces them."""
    group = make.group(cluster, scalingConfiguration=scaling(2, 2))
    pace.until(lambda: len(account.instances(group)) == 2)
    first = ids(account.instances(group))
    make.update(group, scalingConfiguration=scaling(1, 1))
    pace.until(lambda: ids(account.instances(group)) < first)
    key = account.key_pair()
    make.update(group, sshKeyName=key)
    pace.until(lambda: [instance.get("KeyName") for instance in account.instances(group)] == [key])
    assert not ids(account.instances(group)) & first


@mark.documented
def test_a_static_instance_that_is_terminated_is_replaced(make, account, pace, cluster):
    group = make.group(cluster, scalingConfiguration=scaling(1, 1))
    pace.until(lambda: account.instances(group))
    old = ids(account.instances(group))
    account.ec2.terminate_instances(InstanceIds=list(old))
    pace.until(lambda: len(ids(account.instances(group)) - old) == 1)


@mark.observed
def test_only_an_instance_can_register_whether_or_not_the_cluster_exists(pcs):
    """Only an instance may register as a node, whether or not the cluster exists."""
    register = pcs.register_compute_node_group_instance
    error = refused("AccessDeniedException", register, clusterIdentifier="pcs_0000000000", bootstrapId="first")
    assert error["message"] == "This API must be called from an EC2 instance."


@mark.assumed
def test_an_instance_registers_with_its_own_cluster_alone(make, client, account, pace, cluster):
    group = make.group(cluster, scalingConfiguration=scaling(1, 1))
    pace.until(lambda: account.instances(group))
    (instance_id,) = ids(account.instances(group))
    as_instance = client("pcs", aws_access_key_id=instance_id, aws_secret_access_key="x")
    register = as_instance.register_compute_node_group_instance
    reply = register(clusterIdentifier=cluster["id"], bootstrapId="first")
    assert (reply["nodeID"], reply["endpoints"]) == (f"{group['name']}-1", cluster["endpoints"])
    assert reply["sharedSecret"] == secret(client, cluster)["SecretString"]
    error = refused("AccessDeniedException", register, clusterIdentifier=make.cluster()["id"], bootstrapId="first")
    assert f"/{instance_id} is not authorized" in error["message"]


@mark.documented
def test_the_service_linked_role_stays_while_there_is_a_cluster(account, cluster):
    """PCS's service-linked role cannot be deleted while there is a cluster."""
    name = {"RoleName": "AWSServiceRoleForPCS"}
    assert "pcs.amazonaws.com" in account.iam.get_role(**name)["Role"]["Path"]
    attached = account.iam.list_attached_role_policies(**name)["AttachedPolicies"]
    assert attached[0]["PolicyName"] == "AWSPCSServiceRolePolicy"
    refused("DeleteConflict", account.iam.delete_service_linked_role, **name)


@mark.assumed
def test_the_tagging_api_finds_and_tags_pcs_resources(make, client, pcs):
    tagging = client("resourcegroupstaggingapi")
    key = unique()
    cluster = make.cluster(tags={key: "1"})
    queue = make.queue(cluster)
    failed = tagging.tag_resources(ResourceARNList=[queue["arn"], queue["arn"] + "x"], Tags={key: "2"})
    assert list(failed["FailedResourcesMap"]) == [queue["arn"] + "x"]
    found = tagging.get_resources(TagFilters=[{"Key": key}])["ResourceTagMappingList"]
    assert [entry["ResourceARN"] for entry in found] == [cluster["arn"], queue["arn"]]
    assert len(tagging.get_resources(ResourceTypeFilters=["pcs:queue"])["ResourceTagMappingList"]) == 1
    tagging.untag_resources(ResourceARNList=[queue["arn"]], TagKeys=[key])
    assert pcs.list_tags_for_resource(resourceArn=queue["arn"])["tags"] == {}


@mark.documented
def test_a_cluster_is_a_source_of_log_delivery_even_while_creating(make, client):
    logs = client("logs")
    source = {"name": unique(), "resourceArn": make.start_cluster()["arn"]}
    refused("ValidationException", logs.put_delivery_source, logType="ACCESS_LOGS", **source)
    assert logs.put_delivery_source(logType="PCS_SCHEDULER_LOGS", **source)["deliverySource"]["service"] == "pcs"
    logs.delete_delivery_source(name=source["name"])
