import pytest

from tests.slurm.support import login_site


@pytest.fixture
def site(emulator):
    return login_site(emulator)
