import assert from "node:assert/strict";

const sdk = await import(process.argv[2] ?? "@aws-sdk/client-pcs");
const endpoint = process.env.AWS_ENDPOINT_URL ?? "http://127.0.0.1:4727";
const pcs = new sdk.PCS({ endpoint });
const settle = () => fetch(`${endpoint}/_pcs/settle`, { method: "POST" });
// A network, a launch template and an instance profile, which on AWS would be there already.
const ids = await (await fetch(`${endpoint}/_pcs/prerequisites`, { method: "POST" })).json();
const inside = { clusterIdentifier: "demo" };

const { cluster } = await pcs.createCluster({
  clusterName: "demo",
  size: "SMALL",
  scheduler: { type: "SLURM", version: "25.05" },
  networking: { subnetIds: [ids.subnet_id], securityGroupIds: [ids.security_group_id] },
});
assert.ok(cluster.createdAt instanceof Date);
await settle();

const { computeNodeGroup } = await pcs.createComputeNodeGroup({
  ...inside,
  computeNodeGroupName: "compute",
  subnetIds: [ids.subnet_id],
  customLaunchTemplate: { id: ids.launch_template_id, version: "1" },
  iamInstanceProfileArn: ids.instance_profile_arn,
  scalingConfiguration: { minInstanceCount: 0, maxInstanceCount: 4 },
  instanceConfigs: [{ instanceType: "c6i.xlarge" }],
});
await settle();

const names = ["short", "long", "debug"];
for (const queueName of names) {
  const computeNodeGroupConfigurations = [{ computeNodeGroupId: computeNodeGroup.id }];
  await pcs.createQueue({ ...inside, queueName, computeNodeGroupConfigurations });
}
await settle();

const pages = [];
for await (const page of sdk.paginateListQueues({ client: pcs, pageSize: 2 }, { ...inside })) {
  pages.push(page.queues.map((queue) => queue.name));
}
assert.deepEqual(pages, [["short", "long"], ["debug"]]);

await assert.rejects(pcs.deleteCluster(inside), (e) => e instanceof sdk.ConflictException && e.resourceId === cluster.id);
await assert.rejects(pcs.createQueue({ ...inside, queueName: "x" }), (e) => e.fieldList[0].name === "queueName");
await assert.rejects(
  pcs.getQueue({ clusterIdentifier: "absent", queueIdentifier: "short" }),
  (e) => e instanceof sdk.AccessDeniedException && e.message.includes("pcs:GetQueue"),
);

for (const queueIdentifier of names) await pcs.deleteQueue({ ...inside, queueIdentifier });
await settle();
await pcs.deleteComputeNodeGroup({ ...inside, computeNodeGroupIdentifier: "compute" });
await settle();
await pcs.deleteCluster(inside);
await settle();
await assert.rejects(pcs.getCluster({ clusterIdentifier: cluster.id }), sdk.ResourceNotFoundException);
console.log("The lifecycle passed.");
