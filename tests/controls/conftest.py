import pytest

from pcs_emulator import Emulator


@pytest.fixture(params=["in process", "connected"])
def emulator(request, emulator):
    return emulator if request.param == "in process" else Emulator.connect(emulator.endpoint_url + "/")
