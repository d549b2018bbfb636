const { CfnOutput, Stack, aws_ec2: ec2, aws_iam: iam, aws_pcs: pcs, custom_resources: cr } = require("aws-cdk-lib");

class ClusterStack extends Stack {
  constructor(scope, id, { vpc, nodes, ...props }) {
    super(scope, id, props);

    const subnetIds = [vpc.privateSubnets[0].subnetId];
    const firewall = new ec2.SecurityGroup(this, "Firewall", { vpc });
    firewall.connections.allowInternally(ec2.Port.allTraffic());

    const role = new iam.Role(this, "Nodes", {
      path: "/aws-pcs/",
      assumedBy: new iam.ServicePrincipal("ec2.amazonaws.com"),
      managedPolicies: [iam.ManagedPolicy.fromAwsManagedPolicyName("AWSPCSComputeNodePolicy")],
    });
    // The CDK would otherwise give the template a plain script, and PCS takes only MIME multipart.
    const userData = new ec2.MultipartUserData();
    userData.addUserDataPart(ec2.UserData.forLinux(), ec2.MultipartBody.SHELL_SCRIPT, true);
    const launchTemplate = new ec2.LaunchTemplate(this, "Launch", {
      userData,
      securityGroup: firewall,
      machineImage: ec2.MachineImage.fromSsmParameter("/aws/service/pcs/ami/dlami-base-ubuntu2404/x86_64/latest/ami-id"),
    });

    const cluster = new pcs.CfnCluster(this, "Cluster", {
      size: "SMALL",
      scheduler: { type: "SLURM", version: "25.11" },
      slurmConfiguration: { slurmRest: { mode: "STANDARD" } },
      networking: { subnetIds, securityGroupIds: [firewall.securityGroupId] },
    });
    const group = new pcs.CfnComputeNodeGroup(this, "Compute", {
      clusterId: cluster.attrId,
      subnetIds,
      iamInstanceProfileArn: new iam.InstanceProfile(this, "Profile", { role }).instanceProfileArn,
      customLaunchTemplate: { templateId: launchTemplate.launchTemplateId, version: launchTemplate.latestVersionNumber },
      instanceConfigs: [{ instanceType: "c6i.xlarge" }],
      scalingConfiguration: { minInstanceCount: 0, maxInstanceCount: nodes },
    });
    new pcs.CfnQueue(this, "Jobs", {
      clusterId: cluster.attrId,
      computeNodeGroupConfigurations: [{ computeNodeGroupId: group.attrId }],
    });

    // CloudFormation has no attribute for the secret that signs the REST API's tokens.
    const path = "cluster.slurmConfiguration.jwtAuth.jwtKey.secretArn";
    const lookup = new cr.AwsCustomResource(this, "JwtSecret", {
      onUpdate: {
        service: "pcs",
        action: "GetCluster",
        parameters: { clusterIdentifier: cluster.attrId },
        physicalResourceId: cr.PhysicalResourceId.of(cluster.attrId),
        outputPaths: [path],
      },
      policy: cr.AwsCustomResourcePolicy.fromSdkCalls({ resources: [cluster.attrArn] }),
    });
    new CfnOutput(this, "JwtSecretArn", { value: lookup.getResponseField(path) });
  }
}

module.exports = { ClusterStack };
