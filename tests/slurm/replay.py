"""Replays exchanges that were recorded from real Slurm. `python -m tests.slurm.replay DIR` lists what differs."""

import base64
import json
import re
import sys
import time
import warnings
from pathlib import Path

import jwt

from pcs_emulator import Emulator
from tests.slurm.support import SCRIPT, Site, claims, custom
from tests.support import send

_UIDS = {"root": 0, "alice": 1001, "bob": 1002}
_CLUSTER_SETTINGS = ("EnforcePartLimits", "FirstJobId", "KillWait", "MinJobAge", "PrivateData", "SelectTypeParameters")
_LONGEST_WAIT = 200
_LONGEST_BOOT = 2000


def expanded(value, templates):
    if isinstance(value, list):
        return [expanded(item, templates) for item in value]
    if not isinstance(value, dict):
        return value
    own = {key: expanded(part, templates) for key, part in value.items() if key != "$like"}
    return expanded(templates[value["$like"]], templates) | own if "$like" in value else own


def recorded_site(emulator, version="25.11", scenario="", settings=()):
    emulator.reset()
    emulator.configure(timing="manual")
    settings = dict(settings)
    chosen = {name: str(settings[name]) for name in _CLUSTER_SETTINGS if name in settings}
    idle = {"scaleDownIdleTimeInSeconds": settings.get("SuspendTime", 600)}
    site = Site(emulator, version, settings.get("accounting"), slurm=idle, **chosen)
    site.group("compute", RealMemory="7000").group("gpu", "g4dn.2xlarge", most=2, RealMemory="15000")
    site.queue("compute", **{"Default": "YES"} if scenario == "submit-forms" else {})
    site.queue("short", MaxTime="10", DefaultTime="5").queue("gpu", ["gpu"])
    return site.queue("empty", []) if scenario == "partitions-and-nodes" else site


def summary(response):
    """The status, the error numbers, and the ids, states and reasons of jobs and nodes."""
    body = response.get("body")
    if not isinstance(body, dict) or "openapi" in body:
        return [response["status"]]
    errors = [each["error_number"] for each in body.get("errors", [])] + [
        each["error"]["code"] for each in body.get("status", [])
    ]
    jobs = sorted(
        (str(job["job_id"]), str(job.get("job_state") or job["state"]), job.get("state_reason"))
        for job in body.get("jobs", [])
    )
    nodes = [(node.get("name"), node.get("state")) for node in body.get("nodes", [])]
    return [
        response["status"],
        errors,
        body.get("job_id"),
        jobs,
        nodes,
        [ping["responding"] for ping in body.get("pings", [])],
    ]


def shape_differences(theirs, ours, path=""):
    if type(theirs) is not type(ours):
        return [path]
    if isinstance(theirs, dict):
        odd = [f"{path}.{key}" for key in theirs.keys() ^ ours.keys()]
        return odd + [
            each
            for key in theirs.keys() & ours.keys()
            for each in shape_differences(theirs[key], ours[key], f"{path}.{key}")
        ]
    if isinstance(theirs, list):
        in_order = (
            sorted(items, key=lambda item: str(item.get("job_id")) if isinstance(item, dict) else "")
            for items in (theirs, ours)
        )
        return [each for pair in zip(*in_order, strict=False) for each in shape_differences(*pair, path)]
    return []


class Replay:
    def __init__(self, emulator, recording, version):
        self.emulator, self.run, self.last_seen = emulator, recording["runs"][version], {}
        self.site = recorded_site(
            emulator, "26.05" if version == "v0.0.45" else "25.11", recording["scenario"], recording["settings"]
        )
        self.patience = _LONGEST_BOOT if "ResumeTimeout" in recording["settings"] else _LONGEST_WAIT
        self.key, self.steps = self.site.key, expanded(self.run["steps"], recording.get("templates", {}))

    def differences(self):
        """For each step that differs: what it was, and how."""
        previous = 0
        for step in self.steps:
            self.start = self.emulator.now().timestamp() - step["t"]
            for event in filter(None, (step.get("before") or "").split("; ")):
                self.act(event, step, step["t"] - previous)
            ours, theirs, previous = self.send(step["request"]), step["response"], step["t"]
            self.last_seen[step["request"]["path"]] = summary(ours)
            if summary(ours) != summary(theirs):
                yield step["say"], summary(theirs), summary(ours)
            elif "body" in theirs and (odd := shape_differences(theirs["body"], ours.get("body"))):
                yield step["say"], odd

    def token(self, described):
        now = int(time.time())
        if not isinstance(described, dict):
            return jwt.encode(claims(described, _UIDS.get(described, 2001), now), self.key, "HS256")
        given = {
            name: value + now if name in ("exp", "iat", "nbf") else value for name, value in described["claims"].items()
        }
        with warnings.catch_warnings(action="ignore"):
            return jwt.encode(
                given, base64.b64encode(self.key) if "key" in described else self.key, described.get("alg", "HS256")
            )

    def send(self, request):
        def in_our_time(match):
            return str(int(int(match[0]) - self.run["epoch"] + self.start))

        headers = {
            name: value.replace("<token>", self.token(request.get("token", "alice")))
            for name, value in request["headers"].items()
        }
        target = request["path"] + (f"?{request['query']}" if request.get("query") else "")
        data = json.dumps(request["body"]) if "body" in request else request.get("text", "")
        if "sleep" not in data:  # Such a script ends at once on Slurm, and takes a minute here.
            data = re.sub(r"(#!/bin/\w+\\n)", r"\1sleep 1\\n", data)
        target, data = (re.sub(r"\b1[0-9]{9}\b", in_our_time, text) for text in (target, data))
        status, content = send(self.emulator.endpoint_url, request["method"], target, data.encode(), headers)
        return {"status": status} | ({"body": json.loads(content)} if content.startswith(b"{") else {})

    def wait(self, is_done, longest=_LONGEST_WAIT):
        waited = 0
        while waited < longest and not is_done():
            self.emulator.advance(step := 1 if waited < 20 else 5)
            waited += step

    def job_states(self):
        return {job["job_id"]: job["job_state"] for job in self.site.call("GET", "jobs", user="root")[1]["jobs"]}

    def cancel(self, ids):
        for job_id in ids:
            self.site.call("DELETE", f"job/{job_id}", user="root")

    def act(self, event, step, gap):
        """What the recording says was done between two steps, as far as PCS lets anybody do it."""
        numbers, emulator, site = [int(each) for each in re.findall(r"\d+", event)], self.emulator, self.site
        node = (re.findall(r"(?:compute|gpu)-\d", event) or [None])[0]
        if event.startswith("polled"):
            seen = self.last_seen.get(step["request"]["path"])
            self.wait(
                lambda: (now := summary(self.send(step["request"]))) != seen or now == summary(step["response"]),
                gap if gap < 2 else self.patience,
            )
        elif event.startswith("powered up"):
            for number in numbers:
                site.call("POST", f"node/compute-{number}", {"state": ["POWER_UP"]}, "root")
            emulator.settle()
        elif re.fullmatch(r"waited \d+ s", event):
            emulator.advance(numbers[0])
        elif re.fullmatch(r"waited until job \d+ ran", event):
            self.wait(lambda: self.job_states().get(numbers[0]) == ["RUNNING"])
        elif event.endswith("ended"):
            self.wait(
                lambda: (
                    not any(
                        state[0] in ("PENDING", "RUNNING")
                        for job_id, state in self.job_states().items()
                        if job_id in (numbers or [job_id])
                    )
                )
            )
        elif event == "waited until all ran":
            emulator.settle()
        elif event.startswith("cancelled"):
            three_nodes = [
                job["job_id"] for job in site.call("GET", "jobs")[1]["jobs"] if job["node_count"]["number"] == 3
            ]
            self.cancel(
                numbers
                or [job_id for job_id in reversed(self.job_states()) if "but" not in event or job_id not in three_nodes]
            )
        elif event.endswith("will never boot"):
            emulator.fail_boot("compute")
            emulator.fail_boot("gpu")
        elif "stopped answering" in event or "forced" in event:
            site.call("POST", f"node/{node}", {"state": ["DOWN"], "reason": ""}, "root")
            site.call("POST", f"node/{node}", {"state": ["RESUME"]}, "root")
        elif event.startswith("removed partition"):
            site.pcs.delete_queue(clusterIdentifier="demo", queueIdentifier="short")
            emulator.settle()
        elif event.startswith("set AccountingStorageEnforce"):
            site.pcs.update_cluster(
                clusterIdentifier="demo", slurmConfiguration=custom({"AccountingStorageEnforce": "associations,qos"})
            )
            emulator.settle()
        elif event.startswith("filled the queue"):
            while site.call("POST", "job/submit", {"job": SCRIPT | {"partition": "compute", "hold": True}})[0] == 200:
                pass


def replay_all(emulator, folder):
    """The number of steps, and those that differ."""
    count, differing = 0, []
    for path in sorted(folder.glob("*.json")):
        recording = json.loads(path.read_text())
        for version, run in recording["runs"].items():
            count += len(run["steps"])
            differing += [(path.stem, version, *each) for each in Replay(emulator, recording, version).differences()]
    return count, differing


if __name__ == "__main__":
    with Emulator() as running:
        total, found = replay_all(running, Path(sys.argv[1]))
    print(*found, f"{total - len(found)} of {total} steps agree", sep="\n")
