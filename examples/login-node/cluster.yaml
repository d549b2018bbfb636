Description: A cluster with accounting, a login node that SSM manages, and a queue of four nodes.
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.3.0.0/16, EnableDnsHostnames: true}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.3.0.0/20, MapPublicIpOnLaunch: true}}
  Gateway: {Type: AWS::EC2::InternetGateway}  # A node has to reach the APIs of PCS and SSM.
  Attachment: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway}}
  Routes: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref Vpc}}
  WayOut:
    Type: AWS::EC2::Route
    DependsOn: Attachment
    Properties: {RouteTableId: !Ref Routes, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway}
  Routing: {Type: AWS::EC2::SubnetRouteTableAssociation, Properties: {RouteTableId: !Ref Routes, SubnetId: !Ref Subnet}}
  Role:
    Type: AWS::IAM::Role
    Properties:
      Path: /aws-pcs/
      ManagedPolicyArns:
        - arn:aws:iam::aws:policy/AWSPCSComputeNodePolicy
        - arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}]
  Profile: {Type: AWS::IAM::InstanceProfile, Properties: {Roles: [!Ref Role]}}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: "{{resolve:ssm:/aws/service/pcs/ami/dlami-base-ubuntu2404/x86_64/latest/ami-id}}"
        SecurityGroupIds: [!GetAtt Vpc.DefaultSecurityGroup]
  Cluster:
    Type: AWS::PCS::Cluster
    Properties:
      Name: demo
      Size: SMALL
      Scheduler: {Type: SLURM, Version: "25.11"}
      SlurmConfiguration: {Accounting: {Mode: STANDARD}}
      Networking: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!GetAtt Vpc.DefaultSecurityGroup]}
  Login:
    Type: AWS::PCS::ComputeNodeGroup
    DependsOn: [WayOut, Routing]
    Properties:
      Name: login
      ClusterId: !GetAtt Cluster.Id
      SubnetIds: [!Ref Subnet]
      CustomLaunchTemplate: {TemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      IamInstanceProfileArn: !GetAtt Profile.Arn
      InstanceConfigs: [{InstanceType: c6i.large}]
      ScalingConfiguration: {MinInstanceCount: 1, MaxInstanceCount: 1}
  Group:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      Name: compute
      ClusterId: !GetAtt Cluster.Id
      SubnetIds: [!Ref Subnet]
      CustomLaunchTemplate: {TemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      IamInstanceProfileArn: !GetAtt Profile.Arn
      InstanceConfigs: [{InstanceType: c6i.2xlarge}]
      ScalingConfiguration: {MinInstanceCount: 0, MaxInstanceCount: 4}
  Queue:
    Type: AWS::PCS::Queue
    Properties:
      Name: jobs
      ClusterId: !GetAtt Cluster.Id
      ComputeNodeGroupConfigurations: [{ComputeNodeGroupId: !GetAtt Group.Id}]
