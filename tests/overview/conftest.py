import json

import pytest

from tests.support import send


@pytest.fixture
def look(emulator):
    """The overview, as the page asks for it."""

    def overview(**view):
        status, reply = send(emulator.endpoint_url, "POST", "/_pcs/overview", view)
        assert status == 200, reply
        return json.loads(reply)

    return overview


@pytest.fixture
def contents(look):
    """Of the only cluster, with this listing of its jobs."""

    def of_cluster(**listing):
        [cluster] = look()["clusters"]["items"]
        return look(clusters={"jobs": {cluster["key"]: listing}})["clusters"]["items"][0]["contents"]

    return of_cluster
