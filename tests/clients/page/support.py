"""What a user does on the page."""

from tests.support import create_cluster, create_group, create_queue

MARKUP = '<img src=x onerror="window.hit=1"><b>bold</b>'
TIMES = "\u00d7"
DASH = "\u2013"
THIRTY = {"clusters": 30, "creating_clusters": 30}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def open_form(page, title):
    panel = page.locator("aside details", has=page.get_by_role("heading", name=title))
    panel.locator("summary").click()
    return panel


def submit_form(page, title, **fields):
    """The fields go by their names. Gives the form's feedback."""
    panel = open_form(page, title)
    for name, value in fields.items():
        panel.locator(f":is(input, textarea)[name={name}]").fill(value)
    panel.locator("form > button").first.click()
    return panel.locator(".feedback")


def wait_for_refresh(page):
    """Until a request that starts from now on has been drawn, which is so once the next one starts."""
    for _ in range(2):
        page.wait_for_event("request", lambda request: request.url.endswith("/overview"))


def selection(page):
    return page.evaluate("getSelection().toString()")


def job_row(page, label):
    return page.locator(".jobs tbody", has=button(page, f"Job {label}"))


def create_thirty_clusters(emulator, pcs):
    """Each has the group `compute` and the queue `jobs`."""
    names = [f"cluster{number:02}" for number in range(30)]
    for name in names:
        create_cluster(pcs, name)
    emulator.settle()
    groups = [create_group(pcs, cluster=name, least=1) for name in names]
    emulator.settle()
    for name, group in zip(names, groups, strict=True):
        create_queue(pcs, group, cluster=name)
    emulator.settle()
