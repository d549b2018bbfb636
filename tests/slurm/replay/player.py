"""Takes one recording's steps."""

import re
from dataclasses import dataclass, field

from tests.slurm.replay import events
from tests.slurm.replay.client import Client, recorded_reply
from tests.slurm.replay.comparison import differences
from tests.slurm.replay.known_differences import WITHHELD, known_for
from tests.slurm.replay.recordings import RELEASES, recorded_site
from tests.slurm.support import SCRIPT

_MISSABLE_SECONDS = 1  # The recorder polls a few times a second, and other runs show states that it missed.


@dataclass
class Result:
    """Steps are given by their place in the recording."""

    agreeing: list = field(default_factory=list)
    differing: dict = field(default_factory=dict)
    beyond_pcs: list = field(default_factory=list)
    without_a_body: list = field(default_factory=list)  # The recording left it out.


def _state(reply):
    """What the recorder polled for."""
    jobs = [(job["job_state"], job["state_reason"]) for job in reply.get("jobs", [])]
    return reply["status"], jobs, [node["state"] for node in reply.get("nodes", [])]


def _reads(step, path):
    return (step["request"]["method"], step["request"]["path"]) == ("GET", path)


def _pcs_refuses_token(request):
    """AWS documents the claims that a token needs, and that nobody can act for another user."""
    token = request.get("token")
    if isinstance(token, str):
        return request["headers"].get("X-SLURM-USER-NAME", token) != token
    if not token:
        return False
    claims = token["claims"]
    return not (claims.keys() >= {"iat", "uid", "gid"} and claims.get("id", {}).keys() >= {"gecos", "dir", "gids"})


class Player:
    def __init__(self, emulator, recording):
        self.emulator = emulator
        self.site = recorded_site(emulator, RELEASES[recording.version], recording.scenario, recording.settings)
        self.is_beyond_pcs = False  # An event has put the cluster into a state that PCS does not offer.
        self.steps_to_come = recording.steps
        self._recording = recording
        self._client = Client(self.site)
        self._last_states = {}  # Theirs and ours, by path.
        self._foreign_jobs = set()  # Those that a step beyond PCS submitted.

    def play(self):
        result = Result()
        known = known_for(self._recording)
        for place, step in enumerate(self._recording.steps):
            self.steps_to_come = self._recording.steps[place:]
            for text in filter(None, step.get("before", "").split("; ")):
                events.act_out(self, text)
            if self._is_beyond_pcs(step):
                self._stand_in_for(step)
                result.beyond_pcs.append(place)
            elif WITHHELD in known.get(place, ()):
                result.differing[place] = {WITHHELD: ("", "")}
            elif found := self._take(step):
                result.differing[place] = found
            elif "bytes" in step["response"]:
                result.without_a_body.append(place)
            else:
                result.agreeing.append(place)
        return result

    def _is_beyond_pcs(self, step):
        request = step["request"]
        if self.is_beyond_pcs or request["path"].partition("/job/")[2] in self._foreign_jobs:
            return True
        return step["response"]["status"] == 200 and _pcs_refuses_token(request)

    def _stand_in_for(self, step):
        """A submission that Slurm refuses late uses an id up, so that later jobs get the recorded ones."""
        if job_id := step["response"].get("body", {}).get("job_id"):
            self._foreign_jobs.add(str(job_id))
            self.site.call("POST", "job/submit", {"job": SCRIPT | {"partition": "compute", "environment": []}})

    def _take(self, step):
        ours = self._send(step)
        if "bytes" in step["response"]:
            release = ours["info"]["version"]
            theirs = (step["response"]["status"], step["response"].get("summary", {}).get("info.version", release))
            return differences(theirs, (ours["status"], release), "summary")
        theirs = recorded_reply(step["response"])
        if self._foreign_jobs and "jobs" in theirs:
            theirs["jobs"] = [job for job in theirs["jobs"] if str(job["job_id"]) not in self._foreign_jobs]
        if re.search("/slurm/.*/(job|node)/", step["request"]["path"]) and step["request"]["method"] == "GET":
            self._last_states[step["request"]["path"]] = _state(theirs), _state(ours)
        return differences(theirs, ours)

    def _send(self, step):
        seconds_ahead = self.emulator.now().timestamp() - self._recording.epoch - step["t"]
        return self._client.send(step["request"], seconds_ahead)

    def poll(self):
        """Move the clock until the state changes, as the recorder waited. It stays while we are ahead."""
        step = self.steps_to_come[0]
        path = step["request"]["path"]
        recorded = [_state(recorded_reply(later["response"])) for later in self.steps_to_come if _reads(later, path)]

        def shown():
            return _state(self._send(step))

        their_last, our_last = self._last_states[path]
        is_ahead = shown() in recorded[:2] and shown() != their_last
        if not is_ahead:
            events.wait(self, lambda: shown() != our_last)
        first = shown()
        for _ in range(int(_MISSABLE_SECONDS / events.TICK)):
            if first not in recorded and shown() == first:
                self.emulator.advance(events.TICK)
