import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from pcs_emulator import Emulator
from pcs_emulator.cli.main import main
from pcs_emulator.kernel.settings import Settings
from tests.support import create_cluster, prepare, refused, run_cli, serving


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_logs_a_line_for_each_call_and_stops_cleanly(stop):
    with serving(stderr=subprocess.PIPE) as (process, url):
        pcs = prepare(Emulator.connect(url)).client("pcs")
        create_cluster(pcs)
        refused("ValidationException", create_cluster, pcs, "other", version="1\nCreateCluster forged OK\x1b[2J")
        process.send_signal(stop)
        output, log = process.communicate()
    assert (process.returncode, output) == (0, "")
    assert [line.split(" ", 1)[1] for line in log.splitlines()] == [
        "CreateCluster demo OK",
        "CreateCluster other ValidationException: Scheduler version not found: type=SLURM, "
        r"version=1\nCreateCluster forged OK\x1b[2J",
    ]


def test_flags_win_over_environment_variables_and_reset_returns_to_both():
    variables = {"TIMING": "manual", "STRICT": "true", "ENFORCE_EOL": "0", "QUOTA": "clusters=7, queues=2", "SEED": "1"}
    environment = os.environ | {f"PCS_EMULATOR_{name}": value for name, value in variables.items()}
    with serving("--seed", "2", "--quota", "queues=3", env=environment) as (_, url):
        emulator = Emulator.connect(url)
        emulator.configure(timing="fast", strict=False)
        emulator.reset()
        settings = emulator.configure()
    assert (settings["timing"], settings["strict"], settings["enforce_eol"], settings["seed"]) == (
        "manual",
        True,
        False,
        2,
    )
    assert (settings["quotas"]["clusters"], settings["quotas"]["queues"], settings["quotas"]["tags"]) == (7, 3, 50)


@pytest.mark.parametrize(
    ("arguments", "variables", "text"),
    [
        (["--timing", "slow"], {}, "realistic"),
        (["--port", "70000"], {}, "65535"),
        (["--quota", "nodes=1"], {}, "node_groups"),
        (["--quota", "clusters"], {}, "NAME=VALUE"),
        (["--quota", "clusters=-1"], {}, "greater than or equal to 0"),
        (["--verbose"], {}, "--verbose"),
        (["--strict", "check", "template.yaml"], {}, "check template.yaml"),
        (["--region", "On the moon"], {}, "region"),
        ([], {"PCS_EMULATOR_SEED": "one"}, "--seed"),
        ([], {"PCS_EMULATOR_STRICT": "perhaps"}, "PCS_EMULATOR_STRICT"),
    ],
)
def test_a_bad_flag_is_a_one_line_error(arguments, variables, text):
    result = run_cli(*arguments, env=os.environ | variables)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert text in result.stderr


SWITCHES = [name for name, field in Settings.model_fields.items() if field.annotation is bool]
WITH_OTHER_DEFAULTS = f"""
import json, sys
from pcs_emulator.kernel.settings import Settings

for name in {SWITCHES}:
    Settings.model_fields[name].default = True
Settings.model_fields["timing"].default = "manual"
Settings.model_rebuild(force=True)
from pcs_emulator import Emulator, mock_pcs
from pcs_emulator.cli.main import main
"""


def served_settings(*flags, **variables):
    """Of a server whose defaults are all on."""
    command = [sys.executable, "-c", f"{WITH_OTHER_DEFAULTS}main()", "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as process:
        try:
            return Emulator.connect(process.stdout.readline().split()[-1]).configure()
        finally:
            process.terminate()


def test_every_way_in_takes_its_defaults_from_the_settings(tmp_path):
    program = f"{WITH_OTHER_DEFAULTS}print(json.dumps([Emulator().configure(), mock_pcs().start().configure()]))"
    for settings in [served_settings(), *json.loads(subprocess.check_output([sys.executable, "-c", program]))]:
        assert (settings["timing"], {settings[name] for name in SWITCHES}) == ("manual", {True})

    template = tmp_path / "made-up.yaml"
    template.write_text(
        "Parameters: {Vpc: {Type: 'AWS::EC2::VPC::Id', Default: vpc-0123abcd}}\n"
        "Resources: {Handle: {Type: 'AWS::CloudFormation::WaitConditionHandle'}}"
    )
    check = [sys.executable, "-c", f"{WITH_OTHER_DEFAULTS}sys.exit(main())", "check", template]
    assert "vpc-0123abcd" in subprocess.run(check, capture_output=True, text=True).stderr
    assert subprocess.run([*check, "--no-strict"], capture_output=True).returncode == 0


def test_a_flag_or_a_variable_turns_each_switch_off_and_the_flag_wins():
    flags = [f"--no-{name.replace('_', '-')}" for name in SWITCHES]
    by_flag = served_settings(*flags, **{f"PCS_EMULATOR_{name.upper()}": "true" for name in SWITCHES})
    assert {by_flag[name] for name in SWITCHES} == {False}
    by_variable = served_settings("--strict", **{f"PCS_EMULATOR_{name.upper()}": "False" for name in SWITCHES})
    assert [name for name in SWITCHES if by_variable[name]] == ["strict"]


def test_a_busy_port_is_a_one_line_error():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        result = run_cli("--port", port)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert f"port {port}: Address already in use" in result.stderr


def test_version_and_help():
    assert run_cli("--version").stdout.startswith("pcs-emulator 0.")
    assert all(f"    {command} " in run_cli("--help").stdout for command in ("serve", "check", "control"))


def test_custom_resources_beyond_loopback_bring_a_warning(monkeypatch, caplog):
    def interrupt(seconds):
        raise KeyboardInterrupt

    # The server stays on loopback: a test should not offer to run code for the whole network.
    monkeypatch.setattr("pcs_emulator.web.server.Server.is_on_loopback", False)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(time, "sleep", interrupt)
    caplog.set_level("WARNING", "pcs_emulator")
    assert main(["--port", "0", "--run-custom-resources"]) == 0
    assert "can run code on this machine" in caplog.text


def test_on_loopback_there_is_no_warning():
    with serving("--run-custom-resources", stderr=subprocess.PIPE) as (process, _):
        process.terminate()
        assert process.communicate()[1] == ""
