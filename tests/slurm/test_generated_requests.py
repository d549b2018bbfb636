"""Odd requests, on every route and version, get Slurm's errors and cause no fault."""

import json
from urllib.parse import quote, urlencode

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as some

from pcs_emulator.slurm.rest.description import FIELDS
from pcs_emulator.slurm.rest.records.accounts import ASSOCIATION_LIMITS, QOS_LIMITS
from pcs_emulator.slurm.rest.server import ROUTES
from tests.slurm.support import SCRIPT, Site
from tests.support import send

JOB = SCRIPT | {"partition": "jobs"}
RULES = sorted((*rule.methods, rule.rule) for rule in ROUTES.iter_rules())
TEXTS = some.sampled_from(
    [
        *("", " ", "0", "1", "1-3", "1_2", "1_[1-3]", "1_[", "-1", "²", "\x00", "%j%99x", "a|b&", "+", "9" * 30),
        *("compute-1", "compute-[1-2]", "gres/gpu:1", "afterok:1", "after:1+1", "aftercorr:1", "singleton"),
        *("root", "alice", "normal", "demo", "jobs", "true", "DRAIN", "PENDING", "now-1days", "9999-12-31", "4G"),
    ]
)
SCALARS = TEXTS | some.sampled_from([None, True, False, 0, 1, 2, -1, -7, 10**17, 10**30, 1.5, 1e300])
PARAMETERS = """account admin_level association cluster default_qos description end_time exit_code flags id job_id
    job_name job_state jobs name node nodes only_defaults partition qos reason signal start_time state step update_time
    user user_id users with_assocs with_sub_accts wckey"""
OF_RECORDS = """account accounts administrator_level adminlevel association association_condition associations cluster
    clusters count default.account default.qos default.wckey defaultqos description fairshare flags grptres infinite
    is_default maxjobs name number organization parent parent_account partition partitions preempt.list preempt.mode
    qos qoslevel set shares_raw type user users wckeys"""
RECORD_PATHS = some.sampled_from([*OF_RECORDS.split(), *ASSOCIATION_LIMITS, *QOS_LIMITS])
SOUND_ENTRY = {
    "name": "lab",
    "account": "root",
    "user": "alice",
    "cluster": "demo",
    "description": "",
    "organization": "",
}


def nested(by_path):
    record = {}
    for path, value in by_path.items():
        outer, *inner = path.split(".")
        for name in reversed(inner):
            value = {name: value}
        record[outer] = value
    return record


def objects(values):
    return some.dictionaries(RECORD_PATHS, values, max_size=3).map(nested)


VALUES = some.recursive(SCALARS, lambda inner: some.lists(inner, max_size=2) | objects(inner), max_leaves=4)
FILTERS = some.dictionaries(some.sampled_from(PARAMETERS.split()), VALUES, max_size=2)
DESCRIPTIONS = some.dictionaries(some.sampled_from(sorted(FIELDS)), SCALARS | VALUES, max_size=3)
VERSIONS = some.sampled_from(["v0.0.41", "v0.0.43", "v0.0.44"])
EXAMPLES = settings(max_examples=200, phases=[Phase.generate])


@pytest.fixture
def site(emulator):
    site = Site(emulator, accounting=True, size="LARGE").group().queue()
    emulator.submit_job("jobs", array="1-3", hold=True)
    return site


def assert_answered(site, method, path, body=None, root="slurm"):
    status, reply = site.call(method, path, body, "root", root=root)
    assert status in (304, 404) or "errors" in reply, reply


@EXAMPLES
@given(members=DESCRIPTIONS, version=VERSIONS)
def test_odd_descriptions(emulator, site, members, version):
    site.prefix = version
    assert_answered(site, "POST", "job/submit", {"job": JOB | members})
    latest = emulator.jobs("demo")[-1].id
    assert_answered(site, "POST", f"job/{latest}", members)
    emulator.advance(200)
    assert_answered(site, "GET", f"job/{latest}")
    assert_answered(site, "GET", f"job/{latest}", root="slurmdb")


@settings(EXAMPLES, max_examples=400)
@given(rule=some.sampled_from(RULES), name=TEXTS, filters=FILTERS, is_body=some.booleans(), version=VERSIONS)
def test_odd_names_and_filters(site, rule, name, filters, is_body, version):
    site.prefix = version
    method, pattern = rule
    _, root, path = pattern.replace("<name>", quote(name, safe="")).split("/", 2)
    if is_body:
        assert_answered(site, method, path, filters, root)
    else:
        assert_answered(site, method, f"{path}?{urlencode(filters)}", root=root)


@EXAMPLES
@given(
    kind=some.sampled_from(["accounts", "associations", "qos", "users", "wckeys"]), members=objects(SCALARS | VALUES)
)
def test_odd_records(site, kind, members):
    assert_answered(site, "POST", kind, {kind: [SOUND_ENTRY | members]}, "slurmdb")
    condition = {"accounts": ["root"], "users": ["bob"], "association": members} | members
    for path in ("accounts_association", "users_association"):
        assert_answered(site, "POST", path, {"association_condition": condition, "user": members}, "slurmdb")
    assert_answered(site, "GET", kind, root="slurmdb")


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b" " * 5_000_000, 413),
        (b"[" * 100_000, 400),
        (JOB | {"name": "x" * 20_000}, 500),
        (JOB | {"environment": [1] * 1_000_000}, 500),
        (JOB | {"environment": dict.fromkeys(range(100_000), 1)}, 500),
        (JOB | {"constraints": "&".join(["compute"] * 200)}, 500),
    ],
    ids=["size", "nesting", "text", "list", "object", "features"],
)
def test_a_body_past_a_limit_is_refused(emulator, site, body, status):
    headers = {"X-SLURM-USER-TOKEN": emulator.slurm_token("demo"), "Content-Type": "application/json"}
    data = body if isinstance(body, bytes) else json.dumps({"job": body}).encode()
    assert send(emulator.endpoint_url, "POST", "/slurm/v0.0.44/job/submit", data, headers)[0] == status
    assert len(emulator.jobs("demo")) == 1
