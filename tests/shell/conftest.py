import pytest

from tests.slurm.support import Site


@pytest.fixture
def site(emulator):
    """Its one node is up, and its queue is the default."""
    return Site(emulator, accounting=True).group(least=1, most=2).queue(Default="YES")
