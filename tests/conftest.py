import pytest
from hypothesis import HealthCheck, settings

from tests.faults import internal_faults  # noqa: F401
from tests.support import NO_RETRIES, prepare

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def emulator(pcs_emulator, request):
    """On the manual clock, unless the test's marker names a timing, and with the ids of `support`."""
    if not any("timing" in marker.kwargs for marker in request.node.iter_markers("pcs")):
        pcs_emulator.configure(timing="manual")
    return prepare(pcs_emulator)


@pytest.fixture
def pcs(emulator):
    return emulator.client("pcs", config=NO_RETRIES)


@pytest.fixture
def ec2(emulator):
    return emulator.client("ec2", config=NO_RETRIES)
