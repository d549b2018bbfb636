"""Reads the recordings, and makes the cluster that each was recorded on."""

import json
from dataclasses import dataclass

from tests.slurm.support import Site

RELEASES = {"v0.0.43": "25.11", "v0.0.44": "25.11", "v0.0.45": "26.05"}
FAILURE_SCENARIOS = ("boot-failure", "launch-failure", "node-failure", "partition-removed")
# It has the steps of identity-required, on a Slurm that takes tokens without an identity. PCS does not.
_REPEATED = "identity"
_CLUSTER_SETTINGS = ("EnforcePartLimits", "FirstJobId", "KillWait", "MinJobAge", "PrivateData", "SelectTypeParameters")
# PCS lets nobody set these. An event of the recording sets AccountingStorageEnforce.
_OTHER_SETTINGS = ("AccountingStorageEnforce", "ResumeTimeout", "SlurmdTimeout", "SuspendExcNodes")


@dataclass
class Recording:
    scenario: str
    version: str
    is_newest: bool  # Of its scenario.
    settings: dict
    epoch: float
    steps: list


def read_all(folder):
    recordings = []
    for path in sorted(folder.glob("*.json")):
        whole = json.loads(path.read_text())
        if whole["scenario"] == _REPEATED:
            continue
        for version, run in whole["runs"].items():
            steps = _expanded(run["steps"], whole.get("templates", {}))
            is_newest = version == max(whole["runs"])
            recordings.append(Recording(whole["scenario"], version, is_newest, whole["settings"], run["epoch"], steps))
    return recordings


def _expanded(value, templates):
    if isinstance(value, list):
        return [_expanded(item, templates) for item in value]
    if not isinstance(value, dict):
        return value
    own = {key: _expanded(part, templates) for key, part in value.items() if key != "$like"}
    return _expanded(templates[value["$like"]], templates) | own if "$like" in value else own


def recorded_site(emulator, release="25.11", scenario="", settings=()):
    settings = dict(settings)
    unknown = settings.keys() - {*_CLUSTER_SETTINGS, *_OTHER_SETTINGS, "SuspendTime", "accounting"}
    assert not unknown, f"The replay does not understand the settings {unknown}."
    emulator.reset()
    emulator.configure(timing="manual")
    chosen = {name: str(settings[name]) for name in _CLUSTER_SETTINGS if name in settings}
    idle = {"scaleDownIdleTimeInSeconds": settings.get("SuspendTime", 600)}
    site = Site(emulator, release, settings.get("accounting"), slurm=idle, **chosen)
    # A scenario's description, or its first step, gives these departures from the usual cluster.
    site.group("compute", RealMemory="7000")
    site.group("gpu", "g4dn.2xlarge", most=1 if scenario == "launch-failure" else 2, RealMemory="15000")
    site.queue("compute", **{"Default": "YES"} if scenario == "submit-forms" else {})
    site.queue("short", MaxTime="10", DefaultTime="5")
    site.queue("gpu", ["gpu"])
    if scenario == "partitions-and-nodes":
        site.queue("empty", [])
    return site
