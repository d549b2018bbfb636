"""`shell`: its users, files and clock."""

import asyncio
import subprocess
import sys

import jwt
import pytest

from pcs_emulator import ControlError, Emulator, ShellResult
from tests.slurm.support import Site
from tests.support import create_cluster


def seconds_taken(site, command):
    start = site.emulator.now()
    stdout = site.sh(command)
    return stdout, (site.emulator.now() - start).total_seconds()


def test_a_command_has_its_input_both_outputs_and_its_exit_code(site):
    text = "it's \\ $HOME é\n\n"
    for emulator in (site.emulator, Emulator.connect(site.emulator.endpoint_url)):
        done = emulator.shell("demo", "cat; echo $USER@$(hostname):$PWD >&2; exit 3", stdin=text)
        assert done == ShellResult(text, "root@login-1:/root\n", 3)


def test_files_outlive_a_command_and_belong_to_one_cluster(site):
    create_cluster(site.pcs, "other")
    site.sh("echo kept > /tmp/a")
    assert site.sh("cat /tmp/a", user="bob") == "kept\n"
    assert site.emulator.shell("other", "test -e /tmp/a").exit_code == 1


def test_nothing_of_the_host_shows(site, monkeypatch, tmp_path):
    monkeypatch.setenv("OF_THE_HOST", "private")
    (tmp_path / "kept").write_text("private")
    done = site.run(f"env; cat {tmp_path}/kept /proc/self/environ; rm -rf {tmp_path}")
    assert "HOME=/home/alice" in done.stdout
    assert "private" not in done.stdout
    assert (tmp_path / "kept").exists()


@pytest.mark.parametrize(
    ("command", "stdout"),
    [
        ("sudo whoami", "root\n"),
        ("cd /tmp; A=1; export A; sudo -u bob bash -c 'echo $USER $PWD [$A]'", "bob /tmp []\n"),
        ("export A=1; sudo -E B=2 printenv A B", "1\n2\n"),
        ("sudo -iu bob pwd", "/home/bob\n"),
        (
            "sudo su - ec2-user -c 'id; pwd'",
            "uid=1000(ec2-user) gid=1000(ec2-user) groups=1000(ec2-user)\n/home/ec2-user\n",
        ),
        ("echo 'echo $UID' | su", "0\n"),
        ("runuser -u bob -- id -un", "bob\n"),
        ("useradd -u 1234 carol; getent passwd 1234", "carol:x:1234:1234::/home/carol:/bin/bash\n"),
        ("useradd alice || echo $?; useradd -u 0 carol || echo $?; id carol || echo $?", "9\n4\n1\n"),
    ],
)
def test_users(site, command, stdout):
    assert site.sh(command) == stdout


def test_a_user_has_one_uid_for_the_shell_tokens_and_jobs(site):
    site.sh("useradd -u 1234 carol")
    site.emulator.submit_job("jobs", "id -u", user="carol")
    claims = jwt.decode(site.emulator.slurm_token("demo", "carol"), options={"verify_signature": False})
    assert (claims["uid"], site.sh("squeue -ho %U; cat slurm-1.out", user="carol")) == (1234, "1234\n1234\n")


@pytest.mark.parametrize(
    ("command", "stdout", "seconds"),
    [
        ("sleep 1m 30; /bin/sleep 0.5", "", 90.5),
        ("{ sleep 20; echo b >> f; } & { sleep 10; echo a >> f; } & wait; cat f", "a\nb\n", 20),
        ("sleep 100 & seq 50000 | sort | wc -l; sleep 1; kill $!", "50000\n", 1),
        ("sleep 100 & for i in $(seq 2000); do :; done; sleep 1; kill $!; echo killed", "killed\n", 1),
        ("sudo true & sudo true & sleep 5 & sleep 5 & wait; echo all", "all\n", 5),
        ("seq 3 | while read n; do sleep $n; sudo echo $n; done", "1\n2\n3\n", 6),
        ("timeout 5 sleep 100; echo $?; timeout 5 sleep 2; echo $?", "124\n0\n", 7),
        (
            "a=$(date +%s); sleep 1d; echo $(($(date +%s) - a)) $(($(date -d '1 hour ago' +%s) - a))",
            "86400 82800\n",
            86_400,
        ),
    ],
)
def test_the_clock_moves_for_a_command_that_waits(site, command, stdout, seconds):
    assert seconds_taken(site, command) == (stdout, seconds)


def test_a_wait_without_end_is_stopped(site):
    done = site.run("echo before; sbatch --wait --hold --quiet --wrap true; echo after")
    assert (done.stdout, done.exit_code, "time alone" in done.stderr) == ("before\n", 137, True)


def test_a_script_that_is_called_by_its_path_has_its_first_lines_flags(site):
    site.sh("cat > /tmp/a.sh", stdin='#!/bin/bash -e\ncd "$(dirname "$0")"\necho $PWD $1\nfalse\necho after\n')
    assert site.run("/tmp/a.sh one") == ShellResult("/tmp one\n", "", 1)


def test_a_commands_own_first_line_counts(site):
    assert site.run("#!/bin/bash -e\nfalse\necho no") == ShellResult("", "", 1)
    assert "lacks the program python3" in site.run("#!/usr/bin/env python3\nimport os").stderr


def test_a_syntax_error_is_bashs(site):
    done = site.run("if then")
    assert (done.exit_code, "line 1: syntax error" in done.stderr) == (2, True)


def test_it_works_within_a_running_event_loop(site):
    async def ask():
        return site.sh("sleep 1; date -d @0 +%Y")

    assert asyncio.run(ask()) == "1970\n"


@pytest.mark.parametrize("arguments", [{"user": "a b"}, {"cluster": "missing"}, {"command": "#" * 2_000_000}])
def test_a_wrong_call_is_refused(emulator, arguments):
    Site(emulator)
    with pytest.raises(ControlError):
        emulator.shell(**{"cluster": "demo", "command": "true"} | arguments)


def test_a_user_who_runs_no_script_does_not_import_the_shell():
    program = """if True:
        import sys
        from pcs_emulator import Emulator
        with Emulator() as emulator:
            emulator.deploy("examples/jobs/cluster.yaml")
            emulator.job_outcome(seconds=1)
            emulator.submit_job("jobs")
            emulator.settle(jobs=True)
            print("bashkit" in sys.modules)
            emulator.shell("demo", "true")
            print("bashkit" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("False\nTrue\n", "")
