Description: One resource for each provider outside PCS. Edition changes whatever can change in place.
Parameters:
  Edition: {Type: String, Default: "1"}
Conditions:
  First: !Equals [!Ref Edition, 1]
Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties: {CidrBlock: 10.7.0.0/16, EnableDnsHostnames: !If [First, false, true], Tags: [{Key: !Sub "e${Edition}", Value: x}]}
  MoreAddresses: {Type: AWS::EC2::VPCCidrBlock, Properties: {VpcId: !Ref Vpc, AmazonProvidedIpv6CidrBlock: true}}
  Subnet:
    Type: AWS::EC2::Subnet
    Properties: {VpcId: !Ref Vpc, CidrBlock: 10.7.0.0/24, MapPublicIpOnLaunch: !If [First, false, true]}
  SubnetAddresses:
    Type: AWS::EC2::SubnetCidrBlock
    DependsOn: MoreAddresses
    Properties: {SubnetId: !Ref Subnet, Ipv6CidrBlock: !Select [0, !Cidr [!Select [0, !GetAtt Vpc.Ipv6CidrBlocks], 1, 64]]}
  Gateway: {Type: AWS::EC2::InternetGateway}
  EgressGateway: {Type: AWS::EC2::EgressOnlyInternetGateway, Properties: {VpcId: !Ref Vpc}}
  Attachment: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway}}
  Address: {Type: AWS::EC2::EIP, DependsOn: Attachment}
  Nat: {Type: AWS::EC2::NatGateway, Properties: {SubnetId: !Ref Subnet, AllocationId: !GetAtt Address.AllocationId}}
  Routes: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref Vpc}}
  Association: {Type: AWS::EC2::SubnetRouteTableAssociation, Properties: {SubnetId: !Ref Subnet, RouteTableId: !Ref Routes}}
  Route:
    Type: AWS::EC2::Route
    DependsOn: Attachment
    Properties:
      RouteTableId: !Ref Routes
      DestinationCidrBlock: 0.0.0.0/0
      GatewayId: !If [First, !Ref Gateway, !Ref AWS::NoValue]
      NatGatewayId: !If [First, !Ref AWS::NoValue, !Ref Nat]
  Endpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties: {VpcId: !Ref Vpc, ServiceName: !Sub "com.amazonaws.${AWS::Region}.s3", RouteTableIds: !If [First, [], [!Ref Routes]]}
  Firewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: test
      VpcId: !Ref Vpc
      SecurityGroupIngress: [{IpProtocol: tcp, FromPort: !Sub "2${Edition}", ToPort: 29, CidrIp: 10.0.0.0/8}]
  In: {Type: AWS::EC2::SecurityGroupIngress, Properties: {GroupId: !Ref Firewall, IpProtocol: -1, SourceSecurityGroupId: !Ref Firewall, Description: !Ref Edition}}
  Out: {Type: AWS::EC2::SecurityGroupEgress, Properties: {GroupId: !Ref Firewall, IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0}}
  Near: {Type: AWS::EC2::PlacementGroup, Properties: {Strategy: cluster}}
  Key: {Type: AWS::EC2::KeyPair, Properties: {KeyName: login, KeyType: ed25519}}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties: {LaunchTemplateData: {KeyName: !Ref Key, Placement: {GroupName: !Ref Near}, InstanceType: !Sub "c${Edition}.large"}}
  Role:
    Type: AWS::IAM::Role
    Properties:
      Description: !Ref Edition
      AssumeRolePolicyDocument:
        Version: 2012-10-17
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!If [First, "arn:aws:iam::aws:policy/ReadOnlyAccess", "arn:aws:iam::aws:policy/AWSPCSComputeNodePolicy"]]
      Policies:
        - PolicyName: !Sub "own${Edition}"
          PolicyDocument: &policy {Version: 2012-10-17, Statement: [{Effect: Allow, Action: !Sub "pcs:Get${Edition}", Resource: "*"}]}
  Inline: {Type: AWS::IAM::Policy, Properties: {PolicyName: inline, Roles: [!Ref Role], PolicyDocument: *policy}}
  OfRole: {Type: AWS::IAM::RolePolicy, Properties: {PolicyName: ofrole, RoleName: !Ref Role, PolicyDocument: *policy}}
  Managed: {Type: AWS::IAM::ManagedPolicy, Properties: {Roles: [!Ref Role], PolicyDocument: *policy}}
  Profile: {Type: AWS::IAM::InstanceProfile, Properties: {Roles: [!Ref Role]}}
  Home:
    Type: AWS::EFS::FileSystem
    Properties: {Encrypted: true, FileSystemTags: [{Key: edition, Value: !Ref Edition}], FileSystemPolicy: *policy}
  Mount: {Type: AWS::EFS::MountTarget, Properties: {FileSystemId: !Ref Home, SubnetId: !Ref Subnet, SecurityGroups: [!If [First, !GetAtt Vpc.DefaultSecurityGroup, !Ref Firewall]]}}
  Access: {Type: AWS::EFS::AccessPoint, Properties: {FileSystemId: !Ref Home}}
  Scratch:
    Type: AWS::FSx::FileSystem
    Properties: {FileSystemType: LUSTRE, StorageCapacity: 1200, SubnetIds: [!Ref Subnet], Tags: [{Key: edition, Value: !Ref Edition}]}
  Bucket:
    Type: AWS::S3::Bucket
    Properties: {VersioningConfiguration: !If [First, {Status: Enabled}, !Ref AWS::NoValue], Tags: [{Key: edition, Value: !Ref Edition}]}
  BucketPolicy: {Type: AWS::S3::BucketPolicy, Properties: {Bucket: !Ref Bucket, PolicyDocument: *policy}}
  Function:
    Type: AWS::Lambda::Function
    Properties: {Runtime: python3.12, Handler: index.handler, Role: !GetAtt Role.Arn, Timeout: !Ref Edition, Code: {ZipFile: !Sub "edition = ${Edition}"}}
  Rule:
    Type: AWS::Events::Rule
    Properties: {EventPattern: {source: [aws.pcs]}, Description: !Ref Edition, Targets: [{Id: !Sub "t${Edition}", Arn: !GetAtt Function.Arn}]}
  Permission: {Type: AWS::Lambda::Permission, Properties: {FunctionName: !Ref Function, Action: "lambda:InvokeFunction", Principal: events.amazonaws.com, SourceArn: !GetAtt Rule.Arn}}
  Logs: {Type: AWS::Logs::LogGroup, Properties: {RetentionInDays: !If [First, 7, !Ref AWS::NoValue]}}
  Flows:
    Type: AWS::EC2::FlowLog
    Properties: {ResourceId: !Ref Vpc, ResourceType: VPC, TrafficType: ALL, LogGroupName: !Ref Logs, DeliverLogsPermissionArn: !GetAtt Role.Arn}
  Cluster:
    Type: AWS::PCS::Cluster
    Properties: {Size: SMALL, Scheduler: {Type: SLURM, Version: 25.11}, Networking: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!Ref Firewall]}}
  Source: {Type: AWS::Logs::DeliverySource, Properties: {Name: scheduler, LogType: PCS_SCHEDULER_LOGS, ResourceArn: !Ref Cluster, Tags: [{Key: edition, Value: !Ref Edition}]}}
  Destination: {Type: AWS::Logs::DeliveryDestination, Properties: {Name: logs, DestinationResourceArn: !GetAtt Logs.Arn}}
  Delivery: {Type: AWS::Logs::Delivery, Properties: {DeliverySourceName: !Ref Source, DeliveryDestinationArn: !GetAtt Destination.Arn}}
  Setting: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !Ref Edition, Tags: {edition: !Ref Edition}}}
  Document:
    Type: AWS::SSM::Document
    Properties:
      UpdateMethod: NewVersion
      Content: {schemaVersion: "2.2", description: !Ref Edition, mainSteps: [{action: "aws:runShellScript", name: run, inputs: {runCommand: ["true"]}}]}
  Secret:
    Type: AWS::SecretsManager::Secret
    Properties: {Description: !Ref Edition, GenerateSecretString: {SecretStringTemplate: '{"user": "slurm"}', GenerateStringKey: password, PasswordLength: 20}}
  Inputs: {Type: AWS::FSx::DataRepositoryAssociation, Properties: {FileSystemId: !Ref Scratch, FileSystemPath: /in, DataRepositoryPath: "s3://inputs", ImportedFileChunkSize: !Ref Edition}}
  Reserved: {Type: AWS::EC2::CapacityReservation, Properties: {AvailabilityZone: us-east-1a, InstanceType: c6i.large, InstancePlatform: Linux/UNIX, InstanceCount: !Ref Edition}}
  User: {Type: AWS::IAM::User, Properties: {Policies: [{PolicyName: !Sub "own${Edition}", PolicyDocument: {Version: 2012-10-17, Statement: [{Effect: Allow, Action: "pcs:*", Resource: "*"}]}}]}}
  Team: {Type: AWS::IAM::Group}
  Membership: {Type: AWS::IAM::UserToGroupAddition, Properties: {GroupName: !Ref Team, Users: [!Ref User]}}
  OfUser: {Type: AWS::IAM::UserPolicy, Properties: {PolicyName: ofuser, UserName: !Ref User, PolicyDocument: *policy}}
  OfTeam: {Type: AWS::IAM::GroupPolicy, Properties: {PolicyName: ofteam, GroupName: !Ref Team, PolicyDocument: *policy}}
  ForSpot: {Type: AWS::IAM::ServiceLinkedRole, Properties: {AWSServiceName: spot.amazonaws.com, Description: !Ref Edition}}
  Readers:
    Type: AWS::SecretsManager::ResourcePolicy
    Properties:
      SecretId: !Ref Secret
      ResourcePolicy: &grant {Statement: [{Sid: !Sub "E${Edition}", Effect: Allow, Principal: {AWS: !GetAtt Role.Arn}, Action: "*", Resource: "*"}]}
  Senders: {Type: AWS::SQS::QueuePolicy, Properties: {Queues: [!Ref Inbox], PolicyDocument: *grant}}
  Topic: {Type: AWS::SNS::Topic, Properties: {DisplayName: !Ref Edition}}
  Publishers: {Type: AWS::SNS::TopicPolicy, Properties: {Topics: [!Ref Topic], PolicyDocument: *grant}}
  OtherTopic: {Type: AWS::SNS::Topic}
  OtherPublishers: {Type: AWS::SNS::TopicInlinePolicy, Properties: {TopicArn: !Ref OtherTopic, PolicyDocument: *grant}}
  Inbox: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: !Ref Edition}}
  OtherInbox: {Type: AWS::SQS::Queue}
  OtherSenders: {Type: AWS::SQS::QueueInlinePolicy, Properties: {Queue: !Ref OtherInbox, PolicyDocument: *grant}}
  Table:
    Type: AWS::DynamoDB::Table
    Properties:
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      ProvisionedThroughput: {ReadCapacityUnits: !Ref Edition, WriteCapacityUnits: 1}
  Images: {Type: AWS::ECR::Repository, Properties: {ImageScanningConfiguration: {ScanOnPush: !If [First, true, false]}}}
  Zone: {Type: AWS::Route53::HostedZone, Properties: {Name: hpc.invalid}}
  Record: {Type: AWS::Route53::RecordSet, Properties: {HostedZoneId: !Ref Zone, Name: login.hpc.invalid, Type: A, TTL: !Ref Edition, ResourceRecords: [10.7.0.9]}}
  Aliases:
    Type: AWS::Route53::RecordSetGroup
    Properties: {HostedZoneId: !Ref Zone, RecordSets: [{Name: !Sub "e${Edition}.hpc.invalid", Type: A, AliasTarget: {DNSName: !Ref Record, HostedZoneId: !Ref Zone}}]}
  Disk: {Type: AWS::EC2::Volume, Properties: {AvailabilityZone: !GetAtt Login.AvailabilityZone, Size: 8}}
  DiskOfLogin: {Type: AWS::EC2::VolumeAttachment, Properties: {InstanceId: !Ref Login, VolumeId: !Ref Disk, Device: /dev/sdf}}
  Cipher: {Type: AWS::KMS::Key, Properties: {Description: !Ref Edition}}
  CipherName: {Type: AWS::KMS::Alias, Properties: {AliasName: alias/cipher, TargetKeyId: !Ref Cipher}}
  Login:
    Type: AWS::EC2::Instance
    Properties: {ImageId: ami-12c6146b, SubnetId: !Ref Subnet, SecurityGroupIds: [!Ref Firewall], InstanceType: !If [First, t3.small, t3.large]}
  Subscription: {Type: AWS::SNS::Subscription, Properties: {TopicArn: !Ref Topic, Protocol: sqs, Endpoint: !GetAtt Inbox.Arn}}
  Alarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {Namespace: AWS/PCS, MetricName: IdleInstances, Statistic: Maximum, Period: 60, EvaluationPeriods: 1, Threshold: !Ref Edition, ComparisonOperator: GreaterThanThreshold}
  Handle: {Type: AWS::CloudFormation::WaitConditionHandle}
  Wait: {Type: AWS::CloudFormation::WaitCondition, Properties: {Handle: !Ref Handle, Timeout: "60", Count: 0}}
Outputs:
  Mount: {Value: !Sub "${Scratch.DNSName}@tcp:/${Scratch.LustreMountName}"}
  Setting: {Value: !GetAtt Setting.Value}
  LaunchVersion: {Value: !GetAtt Launch.LatestVersionNumber}
