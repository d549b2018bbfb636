import re

from tests.support import send


def test_a_browser_at_the_root_is_sent_to_the_page_and_s3_is_not(emulator):
    assert send(emulator.endpoint_url, "GET", "/", headers={"Accept": "text/html,*/*"})[0] == 302
    assert emulator.client("s3").list_buckets()["Buckets"] == []


def test_the_page_needs_nothing_from_elsewhere(emulator):
    status, page = send(emulator.endpoint_url, "GET", "/_pcs/")
    links = re.findall(r'(?:src|href)="([^"#][^"]*)"', page.decode())
    assert (status, len(links)) == (200, 6)
    for link in links:
        assert link.startswith("/_pcs/static/")
        assert send(emulator.endpoint_url, "GET", link)[0] == 200
