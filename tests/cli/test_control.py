"""`pcs-emulator control`. Every call names a server that the test has started, and never the default port."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading

import pytest

from pcs_emulator import Emulator
from pcs_emulator.cli.main import main
from tests.support import create_all, create_cluster, run_cli


@pytest.fixture
def control(emulator, capsys):
    def run(*arguments, url=emulator.endpoint_url):
        status = main(["control", "--url", url, *arguments])
        output, complaint = capsys.readouterr()
        assert complaint.count("\n") == (0 if output else 1)
        return status, json.loads(output) if output else complaint

    return run


def test_the_control_command_prints_json_and_fails_on_a_refusal(emulator, pcs):
    def control(*arguments):
        result = run_cli("control", "--url", emulator.endpoint_url, *arguments)
        return result.returncode, json.loads(result.stdout) if result.stdout else result.stderr

    create_cluster(pcs)
    assert control("inject-error", "error=ThrottlingException", "times=2", "account=111122223333") == (0, {})
    assert control("calls", "service=*")[1]["calls"][0]["operation"] == "CreateCluster"
    status, complaint = control("nodes", "cluster=other")
    assert (status, "Choose from: demo" in complaint) == (1, True)


def test_it_follows_the_clients_endpoint_unless_it_is_told_otherwise(monkeypatch, capsys):
    def seed(*flags):
        assert main(["control", *flags, "settings"]) == 0
        return json.loads(capsys.readouterr().out)["seed"]

    with Emulator(seed=1) as first, Emulator(seed=2) as second, Emulator(seed=3) as third:
        monkeypatch.setenv("AWS_ENDPOINT_URL", first.endpoint_url)
        assert "AWS_ENDPOINT_URL" in run_cli("control", "--help").stdout
        assert seed() == 1
        monkeypatch.setenv("PCS_EMULATOR_URL", second.endpoint_url)
        assert (seed(), seed("--url", third.endpoint_url)) == (2, 3)


@pytest.mark.parametrize("text", ["1.10", "123", "true", "null", '"quoted"', "[1]", "{"])
def test_a_member_that_takes_text_gets_it_as_typed(emulator, pcs, control, text):
    create_all(emulator, pcs)
    assert control("submit-job", "queue=jobs", f"name={text}", f"comment={text}", f"user={text}") == (0, {"id": 1})
    assert control("fail-next", "operation=CreateQueue", f"code={text}") == (0, {})
    [job] = emulator.jobs("demo")
    assert (job.name, job.user, emulator.state()["failures"][0]["code"]) == (text, text, text)


def test_other_members_take_json_and_slurms_own_forms(emulator, pcs, control):
    create_all(emulator, pcs)
    settings = control("configure", "timing=manual", "seed=null", 'quotas={"tags": 3}', "enforce_iam=true")[1]
    assert (settings["seed"], settings["quotas"]["tags"], settings["enforce_iam"]) == (None, 3, True)
    for members in (
        ["minimum_nodes=2", "memory_per_node=1G", "time_limit=5", 'environment=["A=1"]'],
        ["hold=true", 'time_limit={"set": true, "number": 5}'],
        ["required_nodes=compute-4", 'mail_type=["END"]', "open_mode=APPEND"],
    ):
        assert control("submit-job", "queue=jobs", *members)[0] == 0
    wide, held, placed = emulator.jobs("demo")
    assert (len(wide.nodes), held.reason, placed.nodes) == (2, "JobHeldUser", ["compute-4"])


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (["rewind"], "Choose from:"),
        (["advance", "seconds=soon"], "seconds takes JSON"),
        (["advance", "seconds=" + "[" * 100_000], "seconds takes JSON"),
        (["advance", "seconds=\udcff"], "seconds takes JSON"),
        (["advance", "second=1"], "Choose from: seconds"),
        (["submit-job", "queue=jobs", "hold=maybe"], "hold takes JSON"),
        (["state", "cluster=demo"], "Unknown argument 'cluster'"),
        (["reset", "cluster=demo"], "Unknown argument 'cluster'"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_wrong_call_is_a_one_line_error(control, arguments, text):
    status, complaint = control(*arguments)
    assert (status, text in complaint) == (1, True)


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1", "http://", "http://[::1", "http://127.0.0.1:4x", "http://127.0.0.1:99999"]
)
def test_a_bad_url_is_a_one_line_error(control, url):
    status, complaint = control("clock", url=url)
    assert (status, "URL looks like" in complaint) == (1, True)


@pytest.fixture
def listener():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        own.settimeout(60)
        yield own


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def test_a_closed_port_is_a_one_line_error(control, listener):
    status, complaint = control("clock", url=url_of(listener))
    assert (status, "no emulator answers" in complaint) == (1, True)


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (b"", "not an emulator's"),
        (b"SSH-2.0\r\n", "not an emulator's"),
        (b"HTTP/1.0 200 OK\r\n\r\n<html>\xff", "not an emulator's"),
        (b"HTTP/1.0 200 OK\r\n\r\n[1]", "not an emulator's"),
        (b'HTTP/1.0 200 OK\r\n\r\n{"time": "late"}', "not an emulator's"),
        (b"HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\n{", "not an emulator's"),
        (b"HTTP/1.0 400 Bad\r\n\r\n{}", "not an emulator's"),
        (b"HTTP/1.0 404 Not Found\r\n\r\n<Error/>", "not an emulator's"),
        (b'HTTP/1.0 500 Oops\r\n\r\n{"message": "Its own words."}', "HTTP 500: Its own words."),
    ],
)
def test_another_kind_of_server_is_a_one_line_error(control, listener, reply, text):
    def answer():
        with listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(reply)

    listener.listen()
    threading.Thread(target=answer, daemon=True).start()
    status, complaint = control("clock", url=url_of(listener))
    assert (status, text in complaint) == (1, True)


def test_a_closed_pipe_ends_it_quietly(emulator):
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run(
        [sys.executable, "-m", "pcs_emulator", "control", "--url", emulator.endpoint_url, "state"],
        stdout=writing,
        stderr=subprocess.PIPE,
    )
    os.close(writing)
    assert (result.returncode, result.stderr) == (1, b"")


def test_ctrl_c_ends_it_quietly(listener):
    listener.listen()
    # A shell starts background jobs, as this run may be, with the signal ignored.
    program = "import runpy, signal; signal.signal(2, signal.default_int_handler); runpy.run_module('pcs_emulator')"
    command = [sys.executable, "-c", program, "control", "--url", url_of(listener), "clock"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process, listener.accept()[0]:
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")
