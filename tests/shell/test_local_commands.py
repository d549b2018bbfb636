"""Slurm's commands on a local PATH."""

import os
import subprocess

import pytest

from pcs_emulator import ControlError
from tests.support import run_cli


@pytest.fixture
def local(site, tmp_path):
    site.emulator.slurm_commands("demo", tmp_path / "bin", user="alice")

    def run(command, **variables):
        environment = os.environ | variables | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
        given = {"cwd": tmp_path, "env": environment, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, shell=True, capture_output=True, text=True, check=False, **given)

    return run


def test_sbatch_sends_its_script_directory_and_slurms_variables_alone(site, local, tmp_path):
    (tmp_path / "job.sh").write_text('#!/bin/sh\n#SBATCH -t 5\necho "$1 $PWD [$SECRET$SLURM_JWT]"\n')
    done = local(
        "sbatch -W job.sh 'a b' && squeue -htall -o '%u %j %l'", SBATCH_JOB_NAME="named", SECRET="x", SLURM_JWT="x"
    )
    assert done.stdout == "Submitted batch job 1\nalice named 5:00\n"
    assert site.sh(f"cat {tmp_path}/slurm-1.out") == f"a b {tmp_path} []\n"


def test_input_and_exit_codes_pass(local):
    assert local("printf '#!/bin/sh\\nexit 3' | sbatch --wait").returncode == 3
    assert local("echo typed | srun cat").stdout == "typed\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Unable to open file job.sh"),
        (b"#!/bin/sh\r\ntrue\r\n", "DOS line breaks"),
        ("#!/bin/sh\ntrue\n".encode("utf-8-sig"), "byte order mark"),
        ("#!/bin/sh\ntrue\n".encode("utf-16"), "byte order mark"),
        (b"#!/bin/sh\n" + b"#" * 2_000_000, "at most 1048576 bytes"),
    ],
    ids=["missing", "DOS", "marked", "UTF-16", "large"],
)
def test_a_bad_script_gets_a_message_that_names_the_cause(site, local, tmp_path, content, message):
    site.sh(f"mkdir -p {tmp_path}; echo '#!/bin/sh' > {tmp_path}/job.sh")  # The virtual one is not meant.
    if content:
        (tmp_path / "job.sh").write_bytes(content)
    done = local("sbatch job.sh")
    assert (done.returncode, message in done.stderr, site.jobs("id")) == (1, True, []), done.stderr


def test_a_cluster_that_is_gone_is_named(site, local):
    site.emulator.reset()
    done = local("sinfo")
    assert (done.returncode, "demo" in done.stderr) == (1, True)


def test_a_real_command_is_never_overwritten(site, tmp_path):
    (tmp_path / "squeue").write_text("real")
    with pytest.raises(ControlError, match="squeue exists"):
        site.emulator.slurm_commands("demo", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["squeue"]


def test_the_command_line_writes_them_again_and_again(site, tmp_path):
    url = site.emulator.endpoint_url
    for user in ("alice", "bob"):
        assert run_cli("slurm-commands", "--url", url, "--user", user, "demo", str(tmp_path)).returncode == 0
    subprocess.run([tmp_path / "sbatch", "--wrap", "true"], check=True)
    assert site.jobs("user") == ["bob"]
    assert run_cli("slurm-commands", "--url", url, "missing", str(tmp_path)).returncode == 1
