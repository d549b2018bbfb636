"""Random operations, controls and clock jumps keep the invariants."""

import functools
import json
import re
from contextlib import suppress

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from contract import conformance
from pcs_emulator import ControlError, Emulator
from tests.support import cluster_request, create_group, create_queue, group_request, scaling, send, send_pcs

QUOTAS = {"clusters": 2, "creating_clusters": 1, "node_groups": 2, "queues": 2}
CLUSTERS = st.sampled_from(["one", "one", "one", "two", "three"])
CHILDREN = st.sampled_from(["aaa", "aaa", "bbb", "ccc"])
KINDS = st.sampled_from(["Cluster", "ComputeNodeGroup", "Queue"])
JOBS = st.sampled_from([{}, {"nodes": "3"}, {"array": "1-9%4"}, {"requeue": False}, {"dependency": "afterany:1"}])
SHORTAGES = st.sampled_from([0, 2, None])
TYPE = group_request()["instanceConfigs"][0]["instanceType"]
# Written out apart from the emulator's own table. None is absence.
NEXT = {
    None: {"CREATING"},
    "CREATING": {"ACTIVE", "CREATE_FAILED"},
    "ACTIVE": {"UPDATING", "DELETING", "SUSPENDING"},
    "UPDATING": {"ACTIVE", "UPDATE_FAILED"},
    "DELETING": {None, "DELETE_FAILED"},
    "CREATE_FAILED": {"DELETING"},
    "UPDATE_FAILED": {"UPDATING", "DELETING", "SUSPENDING"},
    "DELETE_FAILED": {"DELETING"},
    "SUSPENDING": {"SUSPENDED"},
    "SUSPENDED": {"RESUMING", "DELETING"},
    "RESUMING": {"ACTIVE", "UPDATE_FAILED"},
}
# A child follows its cluster at the very moment when it is free.
FOLLOWS_AT_ONCE = {(old, "SUSPENDING") for old in ("CREATING", "UPDATING", "RESUMING")} | {("SUSPENDING", "RESUMING")}


class Pcs(RuleBasedStateMachine):
    def __init__(self, emulator):
        super().__init__()
        self.emulator, self.seen = emulator, {}
        emulator.reset()
        emulator.configure(timing="manual", quotas=QUOTAS, seed=0)

    def resources(self):
        return self.emulator.state()["resources"]

    def call(self, operation, request):
        before = self.resources()
        status, reply = send_pcs(self.emulator.endpoint_url, operation, request)
        assert conformance.reply_violations(operation, status, json.dumps(reply)) == []
        assert status == 200 or (status == 400 and self.resources() == before)
        self.transitions_are_legal()

    def control(self, name, *arguments):
        before = self.resources()
        try:
            getattr(self.emulator, name)(*arguments)
        except ControlError:
            assert self.resources() == before

    def entries(self, cluster, group):
        ids = {r["id"] for r in self.resources() if r["name"] == cluster}
        groups = [r for r in self.resources() if "nodes" in r and r["details"]["clusterId"] in ids]
        return [{"computeNodeGroupId": found["id"]} for found in groups if found["name"] == group]

    @initialize()
    def start_with_something_to_work_on(self):
        self.create_cluster("one")
        self.jump(300)
        self.create_group("one", "aaa", 1, 10)
        self.jump(300)
        self.create_queue("one", "aaa", "aaa")
        self.jump(300)

    @rule(name=CLUSTERS)
    def create_cluster(self, name):
        self.call("CreateCluster", cluster_request(name))

    @rule(cluster=CLUSTERS, name=CHILDREN, least=st.integers(0, 3), most=st.integers(0, 30))
    def create_group(self, cluster, name, least, most):
        self.call("CreateComputeNodeGroup", group_request(name, cluster, least, most))

    @rule(cluster=CLUSTERS, name=CHILDREN, group=CHILDREN)
    def create_queue(self, cluster, name, group):
        request = {"clusterIdentifier": cluster, "queueName": name}
        self.call("CreateQueue", request | {"computeNodeGroupConfigurations": self.entries(cluster, group)})

    @rule(
        verb=st.sampled_from(["Update", "Delete"]), kind=KINDS, cluster=CLUSTERS, name=CHILDREN, most=st.integers(0, 33)
    )
    def change(self, verb, kind, cluster, name, most):
        request = {"clusterIdentifier": cluster, "computeNodeGroupIdentifier": name, "queueIdentifier": name}
        request |= {"scalingConfiguration": scaling(most // 9, most)}
        self.call(verb + kind, request | {"computeNodeGroupConfigurations": self.entries(cluster, name)})

    @rule(verb=st.sampled_from(["Create", "Update", "Delete"]), kind=KINDS)
    def fail_next(self, verb, kind):
        self.emulator.fail_next(verb + kind)

    @rule()
    def inject_error(self):
        self.emulator.inject_error("*", "ThrottlingException")

    @rule(name=st.sampled_from(["suspend", "resume"]), cluster=CLUSTERS)
    def suspend_or_resume(self, name, cluster):
        self.control(name, cluster)

    @rule(group=CHILDREN, count=st.integers(0, 12))
    def scale(self, group, count):
        self.control("scale", group, count)

    @rule(queue=CHILDREN, members=JOBS)
    def submit_job(self, queue, members):
        with suppress(ControlError):
            self.emulator.submit_job(queue, "sleep 500", **members)

    @rule(group=CHILDREN, number=st.integers(1, 2), reason=st.sampled_from(["spot", "health"]))
    def interrupt(self, group, number, reason):
        self.control("interrupt", f"{group}-{number}", reason)

    @rule(count=SHORTAGES)
    def limit_capacity(self, count):
        self.emulator.limit_capacity(TYPE, count)

    @rule(seconds=st.sampled_from([60, 120, 300, 660]))
    def jump(self, seconds):
        for _ in range(seconds // 60):  # Every duration is whole minutes, so no status goes unseen.
            self.emulator.advance(60)
            self.transitions_are_legal()

    @invariant()
    def transitions_are_legal(self):
        now = {resource["id"]: resource["status"] for resource in self.resources()}
        for old, new in ((self.seen.get(key), now.get(key)) for key in now | self.seen):
            assert old == new or new in NEXT[old] or (old, new) in FOLLOWS_AT_ONCE
        self.seen = now

    @invariant()
    def nothing_is_orphaned_or_stranded(self):
        ids = {resource["id"] for resource in self.resources()}
        for resource in self.resources():
            entries = resource["details"].get("computeNodeGroupConfigurations", [])
            assert {entry["computeNodeGroupId"] for entry in entries} <= ids
            assert resource["status"].endswith("ING") == bool(resource["pending"])
            if resource["status"] == "DELETING":
                assert not any(other["details"].get("clusterId") == resource["id"] for other in self.resources())

    @invariant()
    def jobs_run_on_nodes_that_are_theirs(self):
        for cluster in (resource["arn"] for resource in self.resources() if resource["type"] == "Cluster"):
            busy = {node.name for node in self.emulator.nodes(cluster) if node.state.startswith(("ALLOCATED", "MIXED"))}
            assert {name for job in self.emulator.jobs(cluster) if job.state == "RUNNING" for name in job.nodes} == busy

    @invariant()
    def quotas_hold(self):
        resources = self.resources()
        clusters = [resource for resource in resources if resource["type"] == "Cluster"]
        assert len(clusters) <= 2
        assert sum(cluster["status"] == "CREATING" for cluster in clusters) <= 1
        for cluster in clusters:
            children = [r for r in resources if r["details"].get("clusterId") == cluster["id"]]
            running = [node.group for node in self.emulator.nodes(cluster["arn"]) if node.instance_id]
            groups = {
                r["id"]: (running.count(r["name"]), r["details"]["scalingConfiguration"])
                for r in children
                if r["type"] == "ComputeNodeGroup"
            }
            assert len(groups) <= 2
            assert len(children) - len(groups) <= 2
            assert sum(limits["maxInstanceCount"] for _, limits in groups.values()) <= 32
            assert all(nodes <= limits["maxInstanceCount"] for nodes, limits in groups.values())


class LookingChangesNothing(RuleBasedStateMachine):
    """Two emulators with one seed and one clock get the same steps. Only one of them is looked at on the way."""

    def __init__(self, watched, unwatched):
        super().__init__()
        self.emulators = watched, unwatched
        for emulator in self.emulators:
            emulator.reset()
            ids = emulator.prerequisites()
            emulator.ids = ids
            self.call(emulator, "CreateCluster", cluster_request("one", ids=ids))
            emulator.settle()
            pcs = client_of(emulator, "pcs")
            group = create_group(pcs, "work", "one", ids=ids)
            emulator.settle()
            create_queue(pcs, group, cluster="one")
            emulator.settle()

    def call(self, emulator, operation, request):
        return send_pcs(emulator.endpoint_url, operation, request)[0]

    def both(self, step):
        watched, unwatched = self.emulators
        assert step(watched) == step(unwatched)

    @rule(name=CLUSTERS)
    def create_cluster(self, name):
        self.both(lambda e: self.call(e, "CreateCluster", cluster_request(name, ids=e.ids)))

    @rule(name=CHILDREN, least=st.integers(0, 3))
    def create_group(self, name, least):
        self.both(lambda e: self.call(e, "CreateComputeNodeGroup", group_request(name, "one", least, 6, ids=e.ids)))
        self.both(lambda e: e.settle())

    @rule(
        verb=st.sampled_from(["Update", "Delete"]), kind=KINDS, cluster=CLUSTERS, name=CHILDREN, most=st.integers(0, 8)
    )
    def change(self, verb, kind, cluster, name, most):
        request = {"clusterIdentifier": cluster, "computeNodeGroupIdentifier": name, "queueIdentifier": name}
        self.both(lambda e: self.call(e, verb + kind, request | {"scalingConfiguration": scaling(most // 2, most)}))

    @rule(group=CHILDREN, count=st.integers(3, 6))
    def scale(self, group, count):
        for emulator in self.emulators:
            with suppress(ControlError):
                emulator.scale(group, count)

    @rule(members=JOBS)
    def submit_job(self, members):
        for emulator in self.emulators:
            with suppress(ControlError):
                emulator.submit_job("jobs", "sleep 500", **members)

    @rule(node=st.sampled_from(["work-1", "work-2", "aaa-1"]))
    def interrupt(self, node):
        for emulator in self.emulators:
            with suppress(ControlError):
                emulator.interrupt(node)

    @rule(count=SHORTAGES)
    def limit_capacity(self, count):
        self.both(lambda e: e.limit_capacity(TYPE, count))

    @rule(seconds=st.sampled_from([60, 300, 660, 3600]))
    def jump(self, seconds):
        self.both(lambda e: e.advance(seconds))

    @invariant()
    def one_is_watched(self):
        look(self.emulators[0])

    def teardown(self):
        self.both(look)


def look(emulator):
    """All that PCS shows anywhere, with the ids of rules and those that moto drew for the prerequisites masked."""
    ec2, manager = client_of(emulator, "ec2"), client_of(emulator, "secretsmanager")
    seen = [
        emulator.state(),
        emulator.jobs("one"),
        emulator.nodes("one"),
        json.loads(send(emulator.endpoint_url, "POST", "/_pcs/overview")[1])["clusters"],
        ec2.describe_instances()["Reservations"],
        ec2.describe_network_interfaces()["NetworkInterfaces"],
        manager.list_secrets()["SecretList"],
        client_of(emulator, "iam").get_role(RoleName="AWSServiceRoleForPCS")["Role"],
    ]
    text = re.sub("rule-[0-9a-f]+", "rule", json.dumps(seen, default=str, indent=1))
    for name, value in vars(emulator.ids).items():
        text = text.replace(value, name)
    return text


@functools.cache
def client_of(emulator, service):
    return emulator.client(service)


def test_looking_never_changes_an_answer(monkeypatch):
    monkeypatch.setattr("pcs_emulator.kernel.timeline._wall_clock", lambda: 1_800_000_000_000_000)
    monkeypatch.setattr("pcs_emulator.kernel.journal.MAX_FACTS", 5)  # So that the unwatched mirrors fall behind it.
    with Emulator(timing="manual", seed=0) as watched, Emulator(timing="manual", seed=0) as unwatched:
        limits = settings(max_examples=8, stateful_step_count=20, phases=[Phase.generate])
        run_state_machine_as_test(lambda: LookingChangesNothing(watched, unwatched), settings=limits)


def test_the_invariants_hold(pcs_emulator):
    run_state_machine_as_test(lambda: Pcs(pcs_emulator), settings=settings(max_examples=60, stateful_step_count=40))
