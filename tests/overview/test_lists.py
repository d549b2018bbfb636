"""The overview's lists: filters, pages and bounds."""

import json

import pytest

from pcs_emulator.calls import log
from tests.cloudformation.support import body, setting
from tests.support import cluster_request, create_all, create_cluster, refused, send, send_pcs

MANY = pytest.mark.pcs(timing="instant", quotas={"clusters": 1000})


def names(listed):
    return [item["name"] for item in listed["items"]]


def create_clusters(emulator, numbers):
    for number in numbers:
        request = cluster_request(f"cluster{number:03}", tags={"parity": "odd" if number % 2 else "even"})
        assert send_pcs(emulator.endpoint_url, "CreateCluster", request)[0] == 200


@MANY
def test_clusters_are_filtered_and_paged(emulator, look):
    create_clusters(emulator, range(25))
    assert names(look(clusters={"page": 1})["clusters"]) == [f"cluster{number:03}" for number in range(10, 20)]
    odd = look(clusters={"filter": "PARITY=odd active", "page": 99})["clusters"]
    assert (names(odd), odd["page"], odd["matching"], odd["total"]) == (["cluster021", "cluster023"], 1, 12, 25)


@MANY
def test_a_few_clusters_start_open_and_many_folded_unless_the_page_says_otherwise(emulator, look):
    def opened(**listing):
        return [item["name"] for item in look(clusters=listing)["clusters"]["items"] if item["contents"]]

    create_clusters(emulator, range(2))
    first = look()["clusters"]["items"][0]["key"]
    assert (opened(), opened(is_open={first: False})) == (["cluster000", "cluster001"], ["cluster001"])
    create_clusters(emulator, range(2, 5))
    assert (opened(), opened(is_open={first: True})) == ([], ["cluster000"])


@MANY
def test_a_row_that_is_held_is_sent_though_it_is_off_the_page(emulator, look):
    create_clusters(emulator, range(11))
    first = look()["clusters"]["items"][0]["key"]
    assert names(look(clusters={"page": 1, "held": [first, "gone"]})["clusters"]) == ["cluster010", "cluster000"]


@MANY
def test_the_size_does_not_grow_with_clusters_or_rules(emulator, look):
    def size_with(numbers):
        create_clusters(emulator, numbers)
        for _ in numbers:
            emulator.answer_command("solve", stdout="x" * 10_000)
        return len(json.dumps(look()))

    assert size_with(range(110)) * 1.02 > size_with(range(110, 330))


@MANY
def test_the_forms_are_offered_the_parts_of_the_chosen_cluster(emulator, pcs, look):
    cluster, group, queue = create_all(emulator, pcs, least=1)
    create_clusters(emulator, range(105))
    assert (look()["choices"]["unlisted_clusters"], look()["choices"]["queues"]) == (True, [])
    offered = look(clusters={"filter": "cluster104"}, chosen_cluster=cluster["arn"], offers_nodes=True)["choices"]
    assert [choice["label"] for choice in offered["clusters"]] == ["cluster104", "demo"]
    assert offered["queues"] == [{"value": queue["arn"], "label": "jobs"}]
    assert offered["groups"] == [{"value": group["arn"], "label": "compute"}]
    assert offered["nodes"] == [{"value": emulator.nodes("demo")[0].instance_id, "label": "compute-1"}]


def test_stacks_are_paged_and_only_open_ones_have_their_events(emulator, look):
    ids = [emulator.deploy(body({"A": setting()}), name=f"stack{number}").id for number in range(11)]
    assert names(look(stacks={"page": 1})["stacks"]) == ["stack10"]
    items = look(stacks={"open": ids[1:2]})["stacks"]["items"]
    assert [item["name"] for item in items if "events" in item] == ["stack1"]


def test_refusals_of_every_service_are_marked(emulator, pcs, look):
    create_all(emulator, pcs)
    refused("NoSuchBucket", emulator.client("s3").get_object, Bucket="lacking", Key="key")
    emulator.shell("demo", "sbatch -p lacking --wrap true; squeue")
    refused("ConflictException", create_cluster, pcs)
    marked = [call["operation"] for call in look()["calls"]["items"] if call["is_refused"]]
    assert marked == ["CreateCluster", "sbatch", "GetObject"]
    assert [call["operation"] for call in look(calls={"only_refused": True})["calls"]["items"]] == marked


def test_the_calls_can_stand_still_and_those_that_were_dropped_are_counted(emulator, pcs, look):
    create_cluster(pcs, tags={"team": "genomics"})
    newest = look()["calls"]["newest"]
    pcs.list_clusters()
    still = look(calls={"newest": newest})["calls"]
    assert ([call["operation"] for call in still["items"]], still["newer"]) == (["CreateCluster"], 1)
    assert (look(calls={"filter": "genomics"})["calls"]["matching"], still["dropped"]) == (1, 0)
    for _ in range(log.MAX_CALLS):
        send_pcs(emulator.endpoint_url, "ListClusters", {})
    assert look()["calls"]["dropped"] == 2


def test_what_is_unchecked_is_paged_to_its_end(emulator, pcs, look):
    create_all(emulator, pcs)
    for number in range(12):
        emulator.submit_job("jobs", "./solve", name=f"job{number}")
    emulator.settle(jobs=True)
    shown = [item["subject"] for page in (0, 1) for item in look(unchecked={"page": page})["unchecked"]["items"]]
    assert len(shown) == 12
    assert shown == [entry.subject for entry in emulator.unchecked()]


def test_a_step_leads_to_the_next_deadline_that_is_not_cancelled(emulator, pcs, look):
    assert look()["clock"]["step_seconds"] is None
    create_all(emulator, pcs)
    emulator.scale("compute", 1)
    emulator.advance(100)
    assert look()["clock"]["step_seconds"] == 500
    emulator.scale("compute", 1)  # The node's idle time starts again.
    assert look()["clock"]["step_seconds"] == 600


@pytest.mark.parametrize(
    "view",
    [
        {"clusters": {"page": -1}},
        {"calls": {"filter": "x" * 201}},
        {"rules": {"held": ["a"] * 51}},
        {"stacks": {"a": 1}},
    ],
)
def test_a_wrong_view_is_refused(emulator, view):
    assert send(emulator.endpoint_url, "POST", "/_pcs/overview", view)[0] == 400
