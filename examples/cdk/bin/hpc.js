#!/usr/bin/env node
const cdk = require("aws-cdk-lib/core");
const { ClusterStack } = require("../lib/cluster-stack");
const { NetworkStack } = require("../lib/network-stack");

const app = new cdk.App();
const { vpc } = new NetworkStack(app, "Network");
new ClusterStack(app, "Hpc", { vpc, nodes: Number(app.node.tryGetContext("nodes") ?? 4) });
