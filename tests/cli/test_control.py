"""`pcs-emulator control`."""

import json

from tests.support import create_cluster, run_cli


def test_the_control_command_prints_json_and_fails_on_a_refusal(emulator, pcs):
    def control(*arguments):
        result = run_cli("control", "--url", emulator.endpoint_url, *arguments)
        return result.returncode, json.loads(result.stdout) if result.stdout else result.stderr

    create_cluster(pcs)
    assert control("inject-error", "error=ThrottlingException", "times=2", "account=111122223333") == (0, {})
    assert control("calls", "service=*")[1]["calls"][0]["operation"] == "CreateCluster"
    status, complaint = control("nodes", "cluster=other")
    assert (status, "Choose from: demo" in complaint) == (1, True)
