"""The call log."""

import json

import pytest

from pcs_emulator import ControlError
from pcs_emulator.calls import log
from pcs_emulator.pcs.store import tokens
from tests.cloudformation.support import body, setting
from tests.support import create_cluster, send, send_pcs


@pytest.mark.pcs(timing="instant")
def test_calls_tokens_and_deleted_stacks_are_bounded(emulator, pcs, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_TOKENS", 2)
    first = create_cluster(pcs, clientToken="oldest-token")
    pcs.update_cluster(clusterIdentifier="demo")
    pcs.delete_cluster(clusterIdentifier="demo")
    assert create_cluster(pcs, clientToken="oldest-token")["id"] != first["id"]
    for _ in range(log.MAX_CALLS):
        send_pcs(emulator.endpoint_url, "ListClusters", {})
    assert [call.operation for call in emulator.calls()] == ["ListClusters"] * log.MAX_CALLS
    cfn = emulator.client("cloudformation")
    for _ in range(101):
        cfn.create_change_set(
            StackName="stack", ChangeSetName="a", ChangeSetType="CREATE", TemplateBody=body({"A": setting()})
        )
        cfn.delete_stack(StackName="stack")
    assert len(cfn.list_stacks()["StackSummaries"]) == 100


def test_the_call_log_is_json_whatever_was_sent(emulator):
    send_pcs(emulator.endpoint_url, "ListClusters", b'{"maxResults": 1e999}')
    calls = json.loads(send(emulator.endpoint_url, "GET", "/_pcs/calls")[1], parse_constant=pytest.fail)["calls"]
    assert calls[0]["parameters"] == {"maxResults": "Infinity"}


def test_the_calls_of_a_misspelt_service_are_refused(emulator):
    assert emulator.calls("s3") == emulator.calls("monitoring") == emulator.calls("slurm") == []
    with pytest.raises(ControlError, match="boto3 knows no service sercetsmanager"):
        emulator.calls("sercetsmanager")


def test_calls_are_found_by_the_name_of_their_client(emulator):
    emulator.client("sesv2").list_email_identities()
    assert [(call.service, call.operation) for call in emulator.calls("sesv2")] == [("ses", "ListEmailIdentities")]
