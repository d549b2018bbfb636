"""Made-up control calls: each works, or is refused and leaves no trace."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcs_emulator.controls import CONTROLS
from tests.strategies import ANYTHING
from tests.support import create_all, send


@pytest.mark.parametrize("name", [name for name, control in CONTROLS.items() if control.method != "GET"])
def test_a_made_up_control_call_works_or_is_refused_with_a_cause(emulator, pcs, name):
    create_all(emulator, pcs)
    members = {
        "advance": "seconds",
        "configure": "strict enforce_eol quotas seed",
        "deploy": "template name parameters tags region account",
        "fail_next": "operation code message times resource account",
        "inject_error": "operation error times after_commit resource account message delay",
        "prerequisites": "region account",
        "scale": "node_group count",
    }.get(name, "cluster")
    values = ANYTHING | st.sampled_from(["*", "CreateQueue", "ThrottlingException", "\ud800"])

    @settings(max_examples=40)
    @given(st.dictionaries(st.sampled_from(members.split()), values, max_size=3))
    def check(arguments):
        before = emulator.state(), emulator.configure()
        status, reply = send(emulator.endpoint_url, *CONTROLS[name][:2], arguments)
        if status != 200:
            assert (status, bool(json.loads(reply)["message"])) == (400, True)
            assert (emulator.state(), emulator.configure()) == before

    check()


@pytest.fixture
def emulator(pcs_emulator):
    """In process alone: the test sends each call over HTTP itself."""
    pcs_emulator.configure(timing="manual")
    return pcs_emulator
