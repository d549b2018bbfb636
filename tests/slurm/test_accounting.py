"""The database: records of jobs, their filters, and accounts with what belongs to them."""

import pytest

from tests.slurm.support import SCRIPT, Site
from tests.support import listed

LIMITED = {"set": True, "infinite": False, "number": 5}


class Database(Site):
    def get(self, path, body=None):
        status, reply = self.call("GET", path, body, root="slurmdb")
        assert status == 200, reply
        return reply[next(iter(reply))]

    def change(self, method, path, body=None, user="root"):
        """The numbers of its errors."""
        return [error["error_number"] for error in self.call(method, path, body, user, root="slurmdb")[1]["errors"]]

    def put(self, kind, *entries):
        assert self.change("POST", kind, {kind: entries}) == []

    def add(self, kind, **condition):
        assert self.change("POST", f"{kind}_association", {"association_condition": condition}) == []

    def submit(self, user="alice", **members):
        reply = self.call("POST", "job/submit", {"job": SCRIPT | {"partition": "jobs"} | members}, user)[1]
        return reply["errors"][0]["error_number"] if reply["errors"] else self.get(f"job/{reply['job_id']}")[0]

    def keys(self, query=""):
        found = self.get(f"associations?{query}")
        return [(one["account"], one["user"], one["partition"]) for one in found if one["account"] != "root"]


def database(emulator, **settings):
    return Database(emulator, accounting=True, **settings).group(least=1).queue().queue("other")


@pytest.fixture
def site(emulator):
    return database(emulator)


def ending(record):
    code = record["exit_code"]
    state = record["state"]["current"] if isinstance(record["state"], dict) else record["state"]
    return f"{state[0]} {code['return_code']['number']}:{code['signal']['id']['number']}"


@pytest.mark.parametrize(
    ("script", "order", "of_job", "of_step"),
    [
        ("true", None, "COMPLETED 0:0", "COMPLETED 0:0"),
        ("exit 3", None, "FAILED 3:0", "FAILED 3:0"),
        ("kill -9 $$", None, "FAILED 0:9", "CANCELLED 0:9"),
        ("sleep 1h", None, "TIMEOUT 0:0", "CANCELLED 0:15"),
        ("sleep 1h", "job/1", "CANCELLED 0:0", "CANCELLED 0:15"),
        ("trap '' TERM; sleep 1h", "job/1", "CANCELLED 0:0", "CANCELLED 0:9"),
        ("sleep 1h", "job/1?signal=USR1", "FAILED 0:10", "CANCELLED 0:10"),
        ("sleep 1", "job/1?signal=USR1&flags=FULL_STEPS_ONLY", "COMPLETED 0:0", "COMPLETED 0:0"),
    ],
)
def test_a_job_and_its_step_end_as_on_slurm(emulator, site, script, order, of_job, of_step):
    emulator.submit_job("jobs", script, time_limit=5)
    if order:
        site.call("DELETE", order, user="root")
    emulator.settle(jobs=True)
    (record,) = site.get("job/1")
    assert (ending(record), [ending(step) for step in record["steps"]]) == (of_job, [of_step])


def test_each_run_has_a_record_and_a_listing_shows_the_last(emulator, site):
    emulator.submit_job("jobs", "sleep 1h")
    emulator.interrupt(site.jobs("nodes")[0][0])
    emulator.settle(jobs=True)
    first, second = site.get("job/1")
    assert [(ending(run), run["restart_cnt"], run["failed_node"]) for run in (first, second)] == [
        ("NODE_FAIL 0:0", 0, "compute-1"),
        ("COMPLETED 0:0", 1, ""),
    ]
    assert (first["time"]["end"], second["time"]["elapsed"]) == (second["time"]["submission"], 3600)
    assert (site.get("jobs?step=1"), site.get("jobs?step=1&show_duplicates=true")) == ([second], [first, second])


def test_an_earlier_run_keeps_its_values_when_the_job_is_changed(emulator, site):
    emulator.submit_job("jobs", "sleep 1h", name="old")
    emulator.interrupt("compute-1")
    emulator.advance(310)
    site.call("POST", "job/1", {"hold": True, "name": "new", "partition": "other"}, "root")
    runs = [(run["name"], run["hold"], run["partition"]) for run in site.get("job/1")]
    assert runs == [("old", False, "jobs"), ("new", True, "other")]
    assert [run["restart_cnt"] for run in site.get("jobs?job_name=old&start_time=1")] == [0]


def test_a_filter_can_name_a_step(emulator, site):
    emulator.submit_job("jobs")
    assert [len(site.get(f"jobs?step={step}")[0]["steps"]) for step in ("1.batch", "1.0")] == [1, 0]


def test_a_job_that_no_node_suits_is_known_to_the_database_alone(emulator, site):
    assert site.submit(cpus_per_task=5) == 2014
    assert ([ending(record) for record in site.get("job/1")], emulator.jobs("demo")) == (["FAILED 1:0"], [])


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("start_time=now-1days", [1, 2, 3]),
        ("start_time=now-1hours", [2, 3]),
        ("start_time=now-30minutes&end_time=now%2B1weeks", [3]),
        ("start_time=2020-01-01&end_time=2020-01-02T12:00", []),
        ("state=running", [3]),
        ("state=F", []),
        ("state=F%2CCD&start_time=now-1days&end_time=now", [1, 2]),
        ("state=RUNNING&start_time=now-7100", [1, 2, 3]),
        ("step=4", [4]),
        ("start_time=1&users=bob&users=nobody", [2]),
        ("start_time=1&exit_code=3", [2]),
        ("start_time=1&node=compute-[2-4]", []),
        ("start_time=1&partition=other&wckey=grant", [3]),
        ("start_time=1&cluster=another", []),
    ],
)
def test_filters_choose_jobs_as_sacct_does(emulator, site, query, ids):
    emulator.submit_job("jobs", "sleep 10m")
    emulator.submit_job("jobs", "sleep 80m; exit 3", user="bob")
    emulator.submit_job("other", "sleep 1d", wckey="grant")
    emulator.submit_job("jobs", hold=True)
    emulator.advance(7200)
    assert [record["job_id"] for record in site.get(f"jobs?{query}")] == ids


def test_a_filter_may_be_the_body(emulator, site):
    for user in ("alice", "bob"):
        emulator.submit_job("jobs", user=user)
    body = {"users": ["bob"], "start_time": LIMITED, "skip_steps": True, "qos": None}
    assert [(record["user"], record["steps"]) for record in site.get("jobs", body)] == [("bob", [])]


@pytest.mark.parametrize(
    "request_line",
    [
        *(f"GET {kind}?colour=red" for kind in ("accounts", "associations", "jobs", "qos", "users", "wckeys")),
        *(f"DELETE {path}?colour=red" for path in ("account/lab", "associations", "qos/high", "user/alice", "wckey/1")),
        "DELETE associations?account=lab&user=alice&partitions=other",
        "DELETE association?account=lab",
        "DELETE associations?account=lab&user=",
        "DELETE associations?account=lab&user=%2C",
        *(f"GET {path}?colour=red" for path in ("clusters", "job/1", "tres")),
        "GET jobs?state=SLEEPY",
        "GET jobs?start_time=yesterdayish",
    ],
)
def test_a_filter_that_is_not_understood_is_refused_and_changes_nothing(site, request_line):
    site.add("accounts", accounts=["lab"])
    site.add("users", accounts=["lab"], users=["alice"], wckeys=["grant"])
    site.put("qos", {"name": "high"})
    before = [site.get(kind) for kind in ("associations", "qos", "wckeys")]
    assert site.change(*request_line.split())[-1] == 9000
    assert [site.get(kind) for kind in ("associations", "qos", "wckeys")] == before


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("jobs", {"partition": "jobs", "name": "other"}),
        ("jobs", {"partition": "jobs", "jobs": [""]}),
        ("jobs", {"partition": "jobs", "jobs": []}),
        ("jobs", {"partition": "jobs", "user_name": ""}),
        ("jobs", {"partition": "jobs", "is_running": False}),
        ("jobs?partition=jobs&names=", None),
        ("jobs", {"partition": "jobs", "nodes": ["compute-[4-2]"]}),
        ("jobs", {"partition": "jobs", "nodes": "x" * 300_000 + "[1-2048]"}),
        ("jobs?job_name=other", {"partition": "jobs"}),
        ("job/1?signal=CONT", {"flags": ["FULL_JOB"]}),
    ],
)
def test_a_filter_that_would_be_lost_cancels_no_job(emulator, site, path, body):
    emulator.submit_job("jobs", name="keep")
    assert site.call("DELETE", path, body, "root")[0] in (422, 500)
    assert site.jobs("state") == ["RUNNING"]


def test_associations_differ_by_partition_and_only_those_named_are_deleted(site):
    site.add("accounts", accounts=["lab"])
    site.add("users", accounts=["lab"], users=["alice", "bob"], partitions=["jobs", "other"])
    assert site.change("DELETE", "associations?user=alice&partition=other") == []
    assert site.change("DELETE", "associations?account=lab&partition=none") == []
    assert site.keys("user=alice&user=bob") == [
        ("lab", "alice", "jobs"),
        ("lab", "bob", "jobs"),
        ("lab", "bob", "other"),
    ]


@pytest.mark.parametrize(
    ("path", "body"),
    [("association?user=alice&partition=", None), ("associations", {"user": "alice", "partition": ""})],
)
def test_an_empty_partition_names_the_association_for_any(site, path, body):
    site.add("accounts", accounts=["lab"])
    site.put("associations", *({"account": "lab", "user": "alice", "partition": name} for name in ("", "jobs")))
    assert site.change("DELETE", path, body) == []
    assert site.keys("user=alice") == [("lab", "alice", "jobs")]


def test_a_default_account_must_exist(site):
    site.add("users", accounts=["root"], users=["alice"])
    assert site.change("POST", "users", {"users": [{"name": "alice", "default": {"account": "lab"}}]}) == [2045]
    assert site.get("user/alice?with_assocs=true")[0]["default"]["account"] == "root"


def test_an_association_without_its_last_qos_has_none(emulator):
    site = database(emulator, AccountingStorageEnforce="associations,qos")
    site.put("associations", {"account": "root", "user": "alice", "qos": ["-normal"]})
    assert (site.get("associations?user=alice")[0]["qos"], site.submit(qos="normal")) == ([], 2066)


def test_flags_are_added_to_a_qos_and_removed(site):
    for flags in (["NO_DECAY", "DENY_LIMIT"], ["ADD", "RELATIVE"], ["REMOVE", "NO_DECAY"]):
        site.put("qos", {"name": "high", "flags": flags})
    assert site.get("qos/high")[0]["flags"] == ["DENY_LIMIT", "RELATIVE"]


def test_an_association_for_a_partition_admits_jobs_there_alone(emulator):
    site = database(emulator, AccountingStorageEnforce="associations")
    site.add("accounts", accounts=["lab"])
    site.put("associations", {"account": "lab", "user": "alice", "partition": "other"})
    assert (site.submit(), site.submit(partition="other")["association"]["partition"]) == (2045, "other")
    assert site.change("DELETE", "account/lab") == [7001]


def test_limits_are_kept_inherited_and_lifted(site):
    gpus = [{"type": "gres", "name": "gpu", "count": 2}]
    site.add("accounts", accounts=["faculty"], association={"maxjobs": 5, "grptres": gpus})
    site.add("accounts", accounts=["lab"], association={"parent": "faculty"})
    site.put(
        "associations", {"account": "lab", "user": "alice", "max": {"tres": {"per": {"job": gpus}}}, "shares_raw": 7}
    )
    (found,) = site.get("associations?user=alice")
    assert (found["lineage"], found["shares_raw"]) == ("/faculty/lab/0-alice/", 7)
    assert (found["max"]["jobs"]["active"], found["max"]["tres"]["total"]) == (LIMITED, [])
    assert found["max"]["tres"]["per"]["job"] == [gpus[0] | {"id": 0}]
    site.put("associations", {"account": "faculty", "max": {"jobs": {"active": {"infinite": True}}}})
    assert site.get("associations?user=alice")[0]["max"]["jobs"]["active"]["infinite"]
    assert site.change("POST", "associations", {"associations": [{"account": "faculty", "parent_account": "lab"}]}) == [
        2045
    ]


@pytest.mark.parametrize("kind", ["accounts", "associations", "qos", "users", "wckeys"])
def test_what_was_read_can_be_posted_back(emulator, site, kind):
    site.put("qos", {"name": "high", "usage_factor": 1.5, "limits": {"max": {"wall_clock": {"per": {"job": 60}}}}})
    site.add("accounts", accounts=["lab"], association={"qoslevel": ["+high"], "grpjobs": 3})
    site.add("users", accounts=["lab"], users=["alice"], wckeys=["grant"])
    before = site.get(kind)
    site.put(kind, *before)
    assert (site.get(kind), listed(emulator)) == (before, [])
    assert site.get("qos/high")[0]["usage_factor"]["number"] == 1.5
    assert site.get("associations?user=alice")[0]["qos"] == ["high", "normal"]


@pytest.mark.parametrize(
    "entry",
    [
        {"account": "none"},
        {"account": "lab", "qos": ["none"]},
        {"account": "lab", "cluster": "none"},
        {"account": "lab", "default": {"qos": "+normal"}},
        {"account": "lab", "priority": -2.5},
        {"account": "lab", "qos": ["normal"] * 101},
        {"account": "lab", "max": {"tres": {"total": [{"type": "colour"}]}}},
    ],
)
def test_one_bad_entry_keeps_the_others_out(site, entry):
    site.add("accounts", accounts=["lab"])
    assert site.change("POST", "associations", {"associations": [{"account": "lab", "user": "alice"}, entry]})
    assert site.keys() == [("lab", "", "")]


def test_a_member_that_is_not_kept_is_listed(emulator, site):
    site.put("associations", {"account": "root", "user": "alice", "max": {"jobs": {"colour": 1}}})
    assert listed(emulator) == [("field", "max.jobs.colour of an accounting record")]


def test_wckeys_are_kept_and_the_first_is_a_users_default(emulator):
    site = database(emulator, TrackWCKey="yes")
    site.put("users", {"name": "alice"})
    site.put("wckeys", *({"name": name, "user": "alice", "cluster": "demo"} for name in ("grant", "spare")))
    assert site.submit()["wckey"] == {"wckey": "grant", "flags": ["ASSIGNED_DEFAULT"]}
    assert site.submit(wckey="new")["wckey"] == {"wckey": "new", "flags": []}
    assert (site.change("DELETE", "wckey/spare", user="alice"), site.change("DELETE", "wckey/spare")) == ([2002], [])
    assert [wckey["name"] for wckey in site.get("wckeys?user=alice")] == ["grant", "new"]


@pytest.mark.parametrize(("settings", "comment"), [({}, ""), ({"AccountingStoreFlags": "job_comment"}, "note")])
def test_a_comment_is_stored_only_if_the_cluster_says_so(emulator, settings, comment):
    assert database(emulator, **settings).submit(comment="note")["comment"]["job"] == comment
