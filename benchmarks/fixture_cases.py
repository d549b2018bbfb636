"""The tests whose whole cost, set-up and teardown included, in_process.py measures."""

import pytest

from benchmarks.first_use import STACK, make_cluster
from tests.support import create_cluster

pytestmark = pytest.mark.parametrize("repeat", range(9))


def test_a_cluster(pcs_client, pcs_prerequisites, repeat):
    assert create_cluster(pcs_client, ids=pcs_prerequisites)


def test_a_job(pcs_emulator, pcs_client, repeat):
    make_cluster(pcs_emulator, pcs_client)
    assert pcs_emulator.shell("demo", "sbatch -p jobs --wrap 'echo done'").exit_code == 0
    pcs_emulator.settle(jobs=True)
    assert pcs_emulator.shell("demo", "cat slurm-1.out").stdout == "done\n"


def test_a_stack_and_a_job(pcs_emulator, repeat):
    pcs_emulator.deploy(STACK)
    assert pcs_emulator.shell("demo", "sbatch -p jobs --wrap 'echo done'").exit_code == 0
    pcs_emulator.settle(jobs=True)
    assert pcs_emulator.shell("demo", "cat slurm-1.out").stdout == "done\n"
