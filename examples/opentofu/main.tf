# source ../environment.sh; tofu init; tofu apply

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

variable "nodes" {
  type    = number
  default = 4
}

resource "aws_vpc" "hpc" {
  cidr_block           = "10.3.0.0/16"
  enable_dns_hostnames = true
}

resource "aws_subnet" "hpc" {
  vpc_id     = aws_vpc.hpc.id
  cidr_block = "10.3.0.0/20"
}

# A node has to reach PCS's API to register.
resource "aws_vpc_endpoint" "pcs" {
  vpc_id              = aws_vpc.hpc.id
  service_name        = "com.amazonaws.us-east-1.pcs"
  vpc_endpoint_type   = "Interface"
  subnet_ids          = [aws_subnet.hpc.id]
  security_group_ids  = [aws_vpc.hpc.default_security_group_id]
  private_dns_enabled = true
}

resource "aws_iam_role" "nodes" {
  name = "AWSPCS-nodes"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "nodes" {
  role       = aws_iam_role.nodes.name
  policy_arn = "arn:aws:iam::aws:policy/AWSPCSComputeNodePolicy"
}

resource "aws_iam_instance_profile" "nodes" {
  role = aws_iam_role_policy_attachment.nodes.role
}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/pcs/ami/dlami-base-ubuntu2404/x86_64/latest/ami-id"
}

resource "aws_cloudcontrolapi_resource" "cluster" {
  type_name = "AWS::PCS::Cluster"
  desired_state = jsonencode({
    Name       = "demo"
    Size       = "SMALL"
    Scheduler  = { Type = "SLURM", Version = "25.11" }
    Networking = { SubnetIds = [aws_subnet.hpc.id], SecurityGroupIds = [aws_vpc.hpc.default_security_group_id] }
  })
}

resource "aws_cloudcontrolapi_resource" "compute" {
  type_name  = "AWS::PCS::ComputeNodeGroup"
  depends_on = [aws_vpc_endpoint.pcs]
  desired_state = jsonencode({
    Name                  = "compute"
    ClusterId             = basename(aws_cloudcontrolapi_resource.cluster.id)
    LaunchTemplateMode    = "MANAGED"
    AmiId                 = data.aws_ssm_parameter.image.insecure_value
    SubnetIds             = [aws_subnet.hpc.id]
    SecurityGroupIds      = [aws_vpc.hpc.default_security_group_id]
    IamInstanceProfileArn = aws_iam_instance_profile.nodes.arn
    InstanceConfigs       = [{ InstanceType = "c6i.xlarge" }]
    ScalingConfiguration  = { MinInstanceCount = 1, MaxInstanceCount = var.nodes }
  })
}

resource "aws_cloudcontrolapi_resource" "jobs" {
  type_name = "AWS::PCS::Queue"
  desired_state = jsonencode({
    Name                           = "jobs"
    ClusterId                      = basename(aws_cloudcontrolapi_resource.cluster.id)
    ComputeNodeGroupConfigurations = [{ ComputeNodeGroupId = basename(aws_cloudcontrolapi_resource.compute.id) }]
  })
}
