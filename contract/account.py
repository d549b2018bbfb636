"""What PCS needs from the account, made with plain boto3."""

import json
from contextlib import ExitStack

from contract.target import unique

EC2_TRUST = {
    "Version": "2012-10-17",
    "Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}],
}


class Account(ExitStack):
    """Closing it removes everything that it made."""

    def __init__(self, client):
        super().__init__()
        self.client = client
        self.ec2 = client("ec2")
        self.iam = client("iam")
        self.s3 = client("s3")
        self.vpc, self.subnet, self.group = self.network()
        parameter = "/aws/service/pcs/ami/dlami-base-ubuntu2404/x86_64/latest/ami-id"
        self.image = client("ssm").get_parameter(Name=parameter)["Parameter"]["Value"]
        self.template = self.launch_template(ImageId=self.image, SecurityGroupIds=[self.group])["id"]
        self.profile = self.instance_profile(unique("AWSPCS"))

    def network(self, ipv6=False):
        vpc = self.ec2.create_vpc(CidrBlock="10.3.0.0/16", AmazonProvidedIpv6CidrBlock=ipv6)["Vpc"]
        self.callback(self.ec2.delete_vpc, VpcId=vpc["VpcId"])
        self.ec2.modify_vpc_attribute(VpcId=vpc["VpcId"], EnableDnsHostnames={"Value": True})
        blocks = [block["Ipv6CidrBlock"].replace("/56", "/64") for block in vpc.get("Ipv6CidrBlockAssociationSet", [])]
        subnet = self.new_subnet(vpc["VpcId"], "10.3.0.0/24", **({"Ipv6CidrBlock": blocks[0]} if ipv6 else {}))
        return vpc["VpcId"], subnet, self.security_group(vpc["VpcId"])

    def new_subnet(self, vpc, cidr, **members):
        subnet = self.ec2.create_subnet(VpcId=vpc, CidrBlock=cidr, **members)["Subnet"]["SubnetId"]
        self.callback(self.ec2.delete_subnet, SubnetId=subnet)
        return subnet

    def security_group(self, vpc):
        group = self.ec2.create_security_group(GroupName=unique(), Description="contract", VpcId=vpc)["GroupId"]
        self.callback(self.ec2.delete_security_group, GroupId=group)
        own = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": group}]}
        self.ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[own])
        return group

    def launch_template(self, **data):
        reply = self.ec2.create_launch_template(LaunchTemplateName=unique(), LaunchTemplateData=data)
        self.callback(self.ec2.delete_launch_template, LaunchTemplateId=reply["LaunchTemplate"]["LaunchTemplateId"])
        return {"id": reply["LaunchTemplate"]["LaunchTemplateId"], "version": "1"}

    def instance_profile(self, role, path="/", may_register=True):
        self.iam.create_role(RoleName=role, Path=path, AssumeRolePolicyDocument=json.dumps(EC2_TRUST))
        self.callback(self.iam.delete_role, RoleName=role)
        if may_register:
            attachment = {"RoleName": role, "PolicyArn": "arn:aws:iam::aws:policy/AWSPCSComputeNodePolicy"}
            self.iam.attach_role_policy(**attachment)
            self.callback(self.iam.detach_role_policy, **attachment)
        name = unique()
        arn = self.iam.create_instance_profile(InstanceProfileName=name)["InstanceProfile"]["Arn"]
        self.callback(self.iam.delete_instance_profile, InstanceProfileName=name)
        self.iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=role)
        self.callback(self.iam.remove_role_from_instance_profile, InstanceProfileName=name, RoleName=role)
        return arn

    def user(self, *statements):
        """Gives its access key."""
        name = unique()
        self.iam.create_user(UserName=name)
        self.callback(self.iam.delete_user, UserName=name)
        if statements:
            document = json.dumps({"Version": "2012-10-17", "Statement": statements})
            self.iam.put_user_policy(UserName=name, PolicyName="own", PolicyDocument=document)
            self.callback(self.iam.delete_user_policy, UserName=name, PolicyName="own")
        key = self.iam.create_access_key(UserName=name)["AccessKey"]
        self.callback(self.iam.delete_access_key, UserName=name, AccessKeyId=key["AccessKeyId"])
        return key

    def client_as(self, key, service):
        keys = {"aws_access_key_id": key["AccessKeyId"], "aws_secret_access_key": key["SecretAccessKey"]}
        return self.client(service, **keys, aws_session_token=key.get("SessionToken"))

    def key_pair(self):
        name = self.ec2.create_key_pair(KeyName=unique(), KeyType="ed25519")["KeyName"]
        self.callback(self.ec2.delete_key_pair, KeyName=name)
        return name

    def script(self, content):
        """A job submit script's source, in a versioned bucket."""
        bucket = unique()
        region = self.s3.meta.region_name
        place = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
        self.s3.create_bucket(Bucket=bucket, **place)
        self.callback(self.s3.delete_bucket, Bucket=bucket)
        self.s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
        version = self.s3.put_object(Bucket=bucket, Key="submit.star", Body=content)["VersionId"]
        self.callback(self.s3.delete_object, Bucket=bucket, Key="submit.star", VersionId=version)
        return {"scriptLocation": f"s3://{bucket}/submit.star", "s3VersionId": version}

    def instances(self, group):
        filters = [
            {"Name": "tag:aws:pcs:compute-node-group-id", "Values": [group["id"]]},
            {"Name": "instance-state-name", "Values": ["running"]},
        ]
        reservations = self.ec2.describe_instances(Filters=filters)["Reservations"]
        return [instance for reservation in reservations for instance in reservation["Instances"]]
