Description: A cluster with the REST API on, and a queue whose four nodes are launched for jobs.
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.3.0.0/16, EnableDnsHostnames: true}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.3.0.0/20}}
  Endpoint:  # A node has to reach PCS's API to register.
    Type: AWS::EC2::VPCEndpoint
    Properties:
      VpcId: !Ref Vpc
      ServiceName: !Sub com.amazonaws.${AWS::Region}.pcs
      VpcEndpointType: Interface
      SubnetIds: [!Ref Subnet]
      SecurityGroupIds: [!GetAtt Vpc.DefaultSecurityGroup]
      PrivateDnsEnabled: true
  Role:
    Type: AWS::IAM::Role
    Properties:
      Path: /aws-pcs/
      ManagedPolicyArns: ["arn:aws:iam::aws:policy/AWSPCSComputeNodePolicy"]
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
      SlurmConfiguration: {SlurmRest: {Mode: STANDARD}}
      Networking: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!GetAtt Vpc.DefaultSecurityGroup]}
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
