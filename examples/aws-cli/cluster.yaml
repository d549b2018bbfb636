# aws cloudformation deploy --stack-name hpc --template-file cluster.yaml
Parameters:
  Size: {Type: String, Default: SMALL}
Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties: {CidrBlock: 10.3.0.0/16, EnableDnsHostnames: true}
  Subnet:
    Type: AWS::EC2::Subnet
    Properties: {VpcId: !Ref Vpc, CidrBlock: 10.3.0.0/20}
  Cluster:
    Type: AWS::PCS::Cluster
    Properties:
      Size: !Ref Size
      Scheduler: {Type: SLURM, Version: "25.11"}
      Networking:
        SubnetIds: [!Ref Subnet]
        SecurityGroupIds: [!GetAtt Vpc.DefaultSecurityGroup]
Outputs:
  ClusterId: {Value: !GetAtt Cluster.Id}
