import pytest

from tests.support import NO_RETRIES


@pytest.fixture
def cfn(emulator):
    return emulator.client("cloudformation", config=NO_RETRIES)
