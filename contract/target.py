"""The service under test, and the resources that the suite makes in it."""

import json
import time
import urllib.error
import urllib.request
import uuid

import pytest
from botocore.exceptions import ClientError

POLL_SECONDS = 15
LONGEST_WAIT = 40 * 60
# The suite never connects to Slurm, so it asks for the controller's address in AWS's form.
SETTINGS = {"timing": "manual", "strict": True, "enforce_iam": True, "wait_for_signals": True, "local_endpoints": False}


def unique(prefix="contract"):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def refused(code, call, /, *args, **kwargs):
    """The error's members, with its text under `message`."""
    with pytest.raises(ClientError) as caught:
        call(*args, **kwargs)
    response = caught.value.response
    assert response["Error"]["Code"] == code, response["Error"]
    return response | {"message": response["Error"]["Message"]}


def settings(**values):
    return [{"parameterName": name, "parameterValue": value} for name, value in values.items()]


def scaling(least, most):
    return {"minInstanceCount": least, "maxInstanceCount": most}


class Pace:
    """Waits for transitions: on pcs-emulator by moving its manual clock, anywhere else by sleeping."""

    def __init__(self, url):
        self.url = url.rstrip("/")
        try:
            self.original = self._control("GET", "settings")
        except (urllib.error.HTTPError, ValueError):
            self.original = None
        if self.original:
            self._control("PATCH", "settings", **SETTINGS)

    def restore(self):
        if self.original:
            self._control("PATCH", "settings", **{name: self.original[name] for name in SETTINGS})

    def until(self, done):
        if self.original:
            self._control("POST", "settle")
            assert done()
            return
        deadline = time.monotonic() + LONGEST_WAIT
        while not done():
            assert time.monotonic() < deadline
            time.sleep(POLL_SECONDS)

    def wait(self, seconds):
        if self.original:
            self._control("POST", "advance", seconds=seconds)
        else:
            time.sleep(seconds)

    def _control(self, method, name, **members):
        request = urllib.request.Request(f"{self.url}/_pcs/{name}", json.dumps(members).encode(), method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)


class Builder:
    """Makes valid resources with the given members changed (None leaves one out), and removes them afterwards."""

    def __init__(self, pcs, pace, account):
        self.pcs = pcs
        self.pace = pace
        self.account = account
        self.cluster_ids = []

    def start_cluster(self, version="26.05", **changes):
        request = {
            "clusterName": unique(),
            "scheduler": {"type": "SLURM", "version": version},
            "size": "SMALL",
            "networking": {"subnetIds": [self.account.subnet], "securityGroupIds": [self.account.group]},
        }
        cluster = self.pcs.create_cluster(**_changed(request, changes))["cluster"]
        self.cluster_ids.append(cluster["id"])
        return cluster

    def start_group(self, cluster, **changes):
        request = {
            "clusterIdentifier": cluster["id"],
            "computeNodeGroupName": unique(),
            "subnetIds": [self.account.subnet],
            "customLaunchTemplate": {"id": self.account.template, "version": "1"},
            "iamInstanceProfileArn": self.account.profile,
            "scalingConfiguration": scaling(0, 0),
            "instanceConfigs": [{"instanceType": "c6i.xlarge"}],
        }
        return self.pcs.create_compute_node_group(**_changed(request, changes))["computeNodeGroup"]

    def start_queue(self, cluster, *groups, **changes):
        request = {
            "clusterIdentifier": cluster["id"],
            "queueName": unique(),
            "computeNodeGroupConfigurations": [{"computeNodeGroupId": group["id"]} for group in groups],
        }
        return self.pcs.create_queue(**_changed(request, changes))["queue"]

    def cluster(self, *args, **changes):
        return self.settled(self.start_cluster(*args, **changes))

    def group(self, *args, **changes):
        return self.settled(self.start_group(*args, **changes))

    def queue(self, *args, **changes):
        return self.settled(self.start_queue(*args, **changes))

    def get(self, resource):
        reply = self.call("get", resource)
        return reply.get("cluster") or reply.get("computeNodeGroup") or reply["queue"]

    def call(self, verb, resource, **members):
        noun = "cluster"
        if "/queue/" in resource["arn"]:
            noun = "queue"
            members["queueIdentifier"] = resource["id"]
        elif "/computenodegroup/" in resource["arn"]:
            noun = "compute_node_group"
            members["computeNodeGroupIdentifier"] = resource["id"]
        cluster_id = resource.get("clusterId", resource["id"])
        return getattr(self.pcs, f"{verb}_{noun}")(clusterIdentifier=cluster_id, **members)

    def update(self, resource, **members):
        self.call("update", resource, **members)
        return self.settled(resource)

    def delete(self, resource):
        self.call("delete", resource)
        assert self.settled(resource) is None

    def settled(self, resource):
        """The resource once it is in no transition, or None once it is gone."""
        self.pace.until(lambda: not (self._get_if_there(resource) or {}).get("status", "").endswith("ING"))
        return self._get_if_there(resource)

    def _get_if_there(self, resource):
        try:
            return self.get(resource)
        except self.pcs.exceptions.ResourceNotFoundException:
            return None

    def clean_up(self):
        for cluster in self._all("list_clusters", "clusters"):
            if cluster["id"] in self.cluster_ids and self.settled(cluster):
                queues = self._all("list_queues", "queues", clusterIdentifier=cluster["id"])
                groups = self._all("list_compute_node_groups", "computeNodeGroups", clusterIdentifier=cluster["id"])
                for resource in (*queues, *groups, cluster):
                    if self.settled(resource):
                        self.delete(resource)

    def _all(self, operation, key, **members):
        return [item for page in self.pcs.get_paginator(operation).paginate(**members) for item in page[key]]


def _changed(request, changes):
    return {name: value for name, value in (request | changes).items() if value is not None}
