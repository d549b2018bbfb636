import os
import signal
import socket
import subprocess

import pytest

from pcs_emulator import Emulator
from tests.support import create_cluster, refused, run_cli, serving


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_logs_a_line_for_each_call_and_stops_cleanly(stop):
    with serving(stderr=subprocess.PIPE) as (process, url):
        pcs = Emulator.connect(url).client("pcs")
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
        ([], {"PCS_EMULATOR_STRICT": "perhaps"}, "PCS_EMULATOR_STRICT"),
    ],
)
def test_a_bad_flag_is_a_one_line_error(arguments, variables, text):
    result = run_cli(*arguments, env=os.environ | variables)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert text in result.stderr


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
    from pcs_emulator.cli import main as cli

    def interrupt(seconds):
        raise KeyboardInterrupt

    # The server stays on loopback: a test should not offer to run code for the whole network.
    monkeypatch.setattr("pcs_emulator.web.server.Server.is_on_loopback", False)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    monkeypatch.setattr(cli.time, "sleep", interrupt)
    caplog.set_level("WARNING", "pcs_emulator")
    assert cli.main(["--port", "0", "--run-custom-resources"]) == 0
    assert "can run code on this machine" in caplog.text


def test_on_loopback_there_is_no_warning():
    with serving("--run-custom-resources", stderr=subprocess.PIPE) as (process, _):
        process.terminate()
        assert process.communicate()[1] == ""
