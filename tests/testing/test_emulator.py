"""One scenario gives the same story through every way in."""

import inspect
import socket
from contextlib import contextmanager
from typing import get_type_hints
from urllib.parse import urlsplit

import boto3
import pytest

from pcs_emulator import Emulator, mock_pcs
from pcs_emulator.controls import CONTROLS
from pcs_emulator.kernel.settings import SettingArguments, Settings
from tests.support import NO_RETRIES, create_all, create_cluster, prepare, refused, running_instances, serving, statuses


@contextmanager
def in_process(request):
    with Emulator() as emulator:
        yield emulator, emulator.client


@contextmanager
def by_fixture(request):
    yield request.getfixturevalue("pcs_emulator"), boto3.client


@contextmanager
def by_command_line(request):
    with serving() as (_, url), Emulator.connect(url) as emulator:
        yield emulator, emulator.client


@contextmanager
def mocked(request):
    with mock_pcs() as emulator:
        yield emulator, boto3.client


@pytest.mark.parametrize("way", [in_process, by_fixture, by_command_line, mocked])
def test_a_lifecycle(request, way):
    with Emulator(seed=1) as other:
        expected_id = create_cluster(prepare(other).client("pcs"))["id"]
    with way(request) as (emulator, client):
        emulator.configure(timing="manual", seed=1)
        pcs, story = client("pcs", config=NO_RETRIES), []
        cluster, _, _ = create_all(emulator, pcs, ids=emulator.prerequisites(), least=1)
        emulator.scale("compute", 3)
        story.append(len(running_instances(client("ec2"))))
        emulator.inject_error("DeleteQueue", "ThrottlingException")
        emulator.fail_next("DeleteQueue")
        refused("ThrottlingException", pcs.delete_queue, clusterIdentifier="demo", queueIdentifier="jobs")
        pcs.delete_queue(clusterIdentifier="demo", queueIdentifier="jobs")
        emulator.suspend("demo")
        emulator.advance(120)
        story += [statuses(emulator), len(running_instances(client("ec2"))), len(emulator.calls()), cluster["id"]]
    assert story == [3, {"demo": "SUSPENDED", "compute": "SUSPENDED", "jobs": "DELETE_FAILED"}, 0, 5, expected_id]


def test_a_stopped_emulator_frees_its_port_though_a_client_is_still_connected():
    with Emulator() as emulator:
        emulator.client("pcs").list_clusters()
        port = urlsplit(emulator.endpoint_url).port
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_the_settings_as_keyword_arguments_are_those_of_the_model():
    declared = {name: field.annotation for name, field in Settings.model_fields.items()}
    assert get_type_hints(SettingArguments) == declared | {"quotas": dict[str, int]}


@pytest.mark.parametrize(
    "name", sorted(CONTROLS.keys() - {"configure", "overview", "settings", "slurm_command", "step"})
)
def test_each_method_takes_its_controls_arguments_with_the_same_defaults(name):
    model = CONTROLS[name].arguments
    expected = {member: ... if field.is_required() else field.default for member, field in model.model_fields.items()}
    if name == "inject_error":
        expected["operation"] = ...  # It comes first, so Python cannot leave it out.
    _, *parameters = inspect.signature(getattr(Emulator, {"clock": "now"}.get(name, name))).parameters.values()
    named = [parameter for parameter in parameters if parameter.kind is not parameter.VAR_KEYWORD]
    assert {one.name: ... if one.default is one.empty else one.default for one in named} == expected
    assert (named != parameters) == (model.model_config["extra"] == "allow")
