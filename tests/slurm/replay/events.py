"""What a recording says was done between two steps, as a user of the emulator would do it."""

import re

from tests.slurm.support import SCRIPT, custom

TICK = 0.5
_LONGEST_WAIT = 2000
_FINE_WAIT = 400  # After it the ticks are longer.
_EVENTS = []


def event(pattern):
    def add(act):
        _EVENTS.append((re.compile(pattern), act))
        return act

    return add


def act_out(player, text):
    for pattern, act in _EVENTS:
        if match := pattern.fullmatch(text):
            act(player, *match.groups())
            return
    raise NotImplementedError(f"The replay does not understand the event {text!r}.")


def wait(player, is_done):
    waited = 0
    while not is_done():
        assert waited < _LONGEST_WAIT, f"What the recorder waited for never came: {player.steps_to_come[0]['say']}"
        seconds = TICK if waited < _FINE_WAIT else 10 * TICK
        player.emulator.advance(seconds)
        waited += seconds


def _states(player):
    """By the id of each job."""
    return {job["job_id"]: job["job_state"] for job in player.site.call("GET", "jobs", user="root")[1]["jobs"]}


def _has_ended(states):
    return states[0] not in ("PENDING", "RUNNING") and "COMPLETING" not in states


def _order_node(player, name, states, **members):
    assert player.site.call("POST", f"node/{name}", {"state": states} | members, "root")[0] == 200


def _cancel(player, ids):
    assert player.site.call("DELETE", "jobs", {"jobs": [str(job_id) for job_id in ids]}, "root")[0] == 200
    player.emulator.advance(2 * TICK)  # The recorder lets them complete.


@event("polled until the state changed")
def _poll(player):
    player.poll()


@event(r"waited (\d+) s")
def _wait_for_seconds(player, seconds):
    player.emulator.advance(int(seconds))


@event(r"waited until job (\d+) ran")
def _wait_for_start(player, job_id):
    wait(player, lambda: _states(player).get(int(job_id)) == ["RUNNING"])


@event(r"waited until job (\d+) ended")
def _wait_for_end(player, job_id):
    wait(player, lambda: _has_ended(_states(player)[int(job_id)]))


@event("waited until all ran")
def _wait_for_all_starts(player):
    wait(player, lambda: all(states == ["RUNNING"] for states in _states(player).values()))


@event("waited until two tasks ran")
def _wait_for_two_starts(player):
    wait(player, lambda: list(_states(player).values()).count(["RUNNING"]) == 2)


@event("waited until all tasks ended")
def _wait_for_all_ends(player):
    wait(player, lambda: all(map(_has_ended, _states(player).values())))


@event("waited until it was configuring")
def _wait_for_allocation(player):
    wait(player, lambda: "CONFIGURING" in max(_states(player).items())[1])


@event(r"waited until (\S+) was booting")
def _wait_for_boot(player, name):
    wait(player, lambda: any(node.name == name and node.instance_id for node in player.emulator.nodes("demo")))


@event(r"powered up (\S+) and waited until idle")
def _power_up(player, names):
    _order_node(player, names, ["POWER_UP"])
    player.emulator.settle()


@event(r"cancelled job (\d+)")
def _cancel_one(player, job_id):
    _cancel(player, [job_id])


@event("cancelled all")
def _cancel_all(player):
    _cancel(player, _states(player))


@event("cancelled all but the three-node job")
def _cancel_the_others(player):
    jobs = player.site.call("GET", "jobs")[1]["jobs"]
    _cancel(player, [job["job_id"] for job in jobs if job["node_count"]["number"] != 3])


@event("filled the queue with held jobs")
def _fill(player):
    while player.site.call("POST", "job/submit", {"job": SCRIPT | {"partition": "compute", "hold": True}})[0] == 200:
        pass


@event(r"(\w+)-1 and (\w+)-1 will never boot")
def _fail_boots(player, *groups):
    for group in groups:
        player.emulator.fail_boot(group)


@event(r"(\S+) stopped answering")
def _interrupt(player, name):
    player.emulator.interrupt(name)


@event(r"an administrator forced (\S+) to power down")
def _force_down(player, name):
    """The event leaves out the administrator's reason, which the node's next record has."""
    replies = (step["response"].get("body", {}) for step in player.steps_to_come)
    reason = next(reply["nodes"][0]["reason"] for reply in replies if "nodes" in reply)
    _order_node(player, name, ["POWER_DOWN", "POWERED_DOWN"], reason=reason)


@event("its next boot will work")
def _leave_as_it_is(player):
    pass


@event(r"partition \w+ set (?:DOWN|INACTIVE)")
def _close_partition(player):
    player.is_beyond_pcs = True


@event(r"removed partition (\w+) from the configuration and reconfigured")
def _delete_queue(player, name):
    player.is_beyond_pcs = False
    player.site.pcs.delete_queue(clusterIdentifier="demo", queueIdentifier=name)
    player.emulator.settle()


@event(r"set (\w+)=(\S+) \(it was unset until now\)")
def _update_cluster(player, name, value):
    player.site.pcs.update_cluster(clusterIdentifier="demo", slurmConfiguration=custom({name: value}))
    player.emulator.settle()


@event("stopped the controller")
def _stop_controller(player):
    player.emulator.inject_error("slurm:*", "1800", times=len(player.steps_to_come))


@event("stopped slurmdbd")
def _stop_database(player):
    player.emulator.inject_error("slurm:*", "7000", times=len(player.steps_to_come))
