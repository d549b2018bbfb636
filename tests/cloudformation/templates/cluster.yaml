Description: A cluster with all that it needs
Parameters:
  Size: {Type: String, Default: SMALL, AllowedValues: [SMALL, MEDIUM, LARGE]}
  Version: {Type: String, Default: 25.11}
  InstanceType: {Type: String, Default: c6i.xlarge}
  Nodes: {Type: Number, Default: 1, MaxValue: 64}
  Greeting: {Type: String, Default: hello}
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/pcs/ami/dlami-base-ubuntu2404/x86_64/latest/ami-id
Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties: {CidrBlock: 10.7.0.0/16, EnableDnsHostnames: true}
  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: !Select [0, !Cidr [!GetAtt Vpc.CidrBlock, 2, 8]]
      AvailabilityZone: !Select [0, !GetAZs ""]
  Firewall:
    Type: AWS::EC2::SecurityGroup
    Properties: {GroupDescription: Inside the cluster, VpcId: !Ref Vpc}
  Inside:
    Type: AWS::EC2::SecurityGroupIngress
    Properties: {GroupId: !Ref Firewall, SourceSecurityGroupId: !Ref Firewall, IpProtocol: -1}
  Role:
    Type: AWS::IAM::Role
    Properties:
      Path: /aws-pcs/
      ManagedPolicyArns: [!Sub "arn:${AWS::Partition}:iam::aws:policy/AWSPCSComputeNodePolicy"]
      AssumeRolePolicyDocument:
        Version: 2012-10-17
        Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}]
  Profile:
    Type: AWS::IAM::InstanceProfile
    Properties: {Roles: [!Ref Role]}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        SecurityGroupIds: [!Ref Firewall]
        UserData: {"Fn::Base64": !Sub "Content-Type: multipart/mixed; boundary=B\n\n--B\n\necho ${Greeting}\n--B--"}
  Cluster:
    Type: AWS::PCS::Cluster
    Properties:
      Size: !Ref Size
      Scheduler: {Type: SLURM, Version: !Ref Version}
      Networking: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!Ref Firewall]}
  Group:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      ClusterId: !GetAtt Cluster.Id
      SubnetIds: [!Ref Subnet]
      IamInstanceProfileArn: !GetAtt Profile.Arn
      CustomLaunchTemplate: {TemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      InstanceConfigs: [{InstanceType: !Ref InstanceType}]
      ScalingConfiguration: {MinInstanceCount: 1, MaxInstanceCount: !Ref Nodes}
  Queue:
    Type: AWS::PCS::Queue
    Properties:
      Name: jobs
      ClusterId: !GetAtt [Cluster, Id]
      ComputeNodeGroupConfigurations: [{ComputeNodeGroupId: !GetAtt Group.Id}]
Outputs:
  ClusterId: {Value: !GetAtt Cluster.Id}
  GroupId: {Value: !GetAtt Group.Id}
