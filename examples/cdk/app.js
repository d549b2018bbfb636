const cdk = require("aws-cdk-lib");
const { aws_ec2: ec2, aws_iam: iam, aws_pcs: pcs } = cdk;

const app = new cdk.App();
const stack = new cdk.Stack(app, "Hpc");

const vpc = new ec2.Vpc(stack, "Vpc", { maxAzs: 2, natGateways: 1 });
const subnetIds = [vpc.privateSubnets[0].subnetId];
const firewall = new ec2.SecurityGroup(stack, "Firewall", { vpc });
firewall.connections.allowInternally(ec2.Port.allTraffic());

const role = new iam.Role(stack, "Nodes", {
  path: "/aws-pcs/",
  assumedBy: new iam.ServicePrincipal("ec2.amazonaws.com"),
  managedPolicies: [iam.ManagedPolicy.fromAwsManagedPolicyName("AWSPCSComputeNodePolicy")],
});
const launchTemplate = new ec2.LaunchTemplate(stack, "Launch", {
  securityGroup: firewall,
  machineImage: ec2.MachineImage.fromSsmParameter("/aws/service/pcs/ami/dlami-base-ubuntu2404/x86_64/latest/ami-id"),
});

const cluster = new pcs.CfnCluster(stack, "Cluster", {
  size: "SMALL",
  scheduler: { type: "SLURM", version: "25.11" },
  networking: { subnetIds, securityGroupIds: [firewall.securityGroupId] },
});
const group = new pcs.CfnComputeNodeGroup(stack, "Compute", {
  clusterId: cluster.attrId,
  subnetIds,
  iamInstanceProfileArn: new iam.InstanceProfile(stack, "Profile", { role }).instanceProfileArn,
  customLaunchTemplate: { templateId: launchTemplate.launchTemplateId, version: launchTemplate.latestVersionNumber },
  instanceConfigs: [{ instanceType: "c6i.xlarge" }],
  scalingConfiguration: { minInstanceCount: 0, maxInstanceCount: Number(app.node.tryGetContext("nodes") ?? 4) },
});
new pcs.CfnQueue(stack, "Jobs", {
  clusterId: cluster.attrId,
  computeNodeGroupConfigurations: [{ computeNodeGroupId: group.attrId }],
});
