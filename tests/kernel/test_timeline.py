import datetime
import subprocess
import sys
import time
from time import sleep

import freezegun
import pytest
import time_machine

from pcs_emulator import ControlError, Emulator
from tests.support import create_all, create_cluster, create_group, get_cluster, prepare, refused, statuses

DAY = 24 * 3600


def at(text):
    return datetime.datetime.fromisoformat(text).replace(tzinfo=datetime.UTC)


@pytest.fixture(params=["freezegun", "time-machine"])
def move_to(request):
    """Holds the wall clock at 2030-01-01, and gives a function that moves it."""
    start = at("2030-01-01")
    with (
        freezegun.freeze_time(start, ignore=["_pytest.timing"])
        if request.param == "freezegun"
        else time_machine.travel(start, tick=False) as held
    ):
        yield held.move_to


@pytest.mark.pcs(timing="instant")
def test_instant_replies_creating_and_the_next_request_sees_the_end(pcs):
    assert create_cluster(pcs)["status"] == "CREATING"
    assert get_cluster(pcs)["status"] == "ACTIVE"


def test_manual_moves_only_when_told(emulator, pcs):
    create_cluster(pcs)
    with freezegun.freeze_time("2040-01-01"):
        emulator.advance(299)
        assert get_cluster(pcs)["status"] == "CREATING"
    assert emulator.state()["resources"][0]["pending"] == {"status": "ACTIVE", "seconds_left": 1}
    emulator.advance(1)
    assert get_cluster(pcs)["status"] == "ACTIVE"


@pytest.mark.parametrize(("timing", "seconds"), [("fast", 1), ("realistic", 300)])
def test_a_frozen_wall_clock_drives_transitions_and_timestamps(emulator, pcs, move_to, timing, seconds):
    emulator.configure(timing=timing)
    start = create_cluster(pcs)["createdAt"]
    assert start == at("2030-01-01")
    move_to(start + datetime.timedelta(seconds=seconds - 0.001))
    assert get_cluster(pcs)["status"] == "CREATING"
    move_to(start + datetime.timedelta(seconds=seconds))
    assert get_cluster(pcs)["status"] == "ACTIVE"


@pytest.mark.pcs(timing="realistic")
def test_a_jump_backwards_does_not_strand_a_resource(pcs, move_to):
    create_cluster(pcs)
    move_to(at("2020-01-01"))
    assert get_cluster(pcs)["status"] == "CREATING"
    move_to(at("2020-01-01T00:05"))
    assert pcs.update_cluster(clusterIdentifier="demo")["cluster"]["modifiedAt"] == at("2020-01-01T00:05")


@pytest.mark.pcs(timing="instant")
def test_client_and_page_tokens_last_24_hours(pcs, move_to):
    first = create_cluster(pcs, clientToken="same-token")
    create_cluster(pcs, "other")
    page = pcs.list_clusters(maxResults=1)["nextToken"]
    for moment in ("2030-01-02", "2029-01-01"):
        move_to(at(moment))
        assert create_cluster(pcs, clientToken="same-token") == first
        assert pcs.list_clusters(nextToken=page)["clusters"][0]["name"] == "other"
    move_to(at("2030-01-02T00:00:01"))
    assert "already exists" in refused("ConflictException", create_cluster, pcs, clientToken="same-token")["message"]
    assert "24 hours" in refused("ValidationException", pcs.list_clusters, nextToken=page)["message"]


def test_the_freeze_may_start_before_the_first_import():
    program = """
import freezegun
with freezegun.freeze_time("2021-03-04") as clock:
    from pcs_emulator import Emulator
    from tests.support import create_cluster, get_cluster
    with Emulator() as emulator:
        pcs = emulator.client("pcs")
        create_cluster(pcs, ids=emulator.prerequisites())
        clock.tick(1)
        print(get_cluster(pcs)["createdAt"].date(), get_cluster(pcs)["status"], emulator.calls()[0].time.year)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "2021-03-04 ACTIVE 2021\n"


def wait_until_active(pcs, limit, pause):
    deadline, polls = time.monotonic() + limit, 0
    while get_cluster(pcs)["status"] != "ACTIVE":
        if time.monotonic() >= deadline:
            raise TimeoutError
        pause()
        polls += 1
    return polls


@pytest.mark.parametrize("pause", [lambda: time.sleep(30), lambda: sleep(30)], ids=["time.sleep", "imported sleep"])
def test_virtual_time_runs_a_poll_loop_through_realistic_durations(pcs_emulator, pcs_client, pcs_virtual_time, pause):
    prepare(pcs_emulator)
    create_cluster(pcs_client)
    with pytest.raises(TimeoutError):
        wait_until_active(pcs_client, 120, pause)
    assert wait_until_active(pcs_client, 600, pause) == 6


@pytest.mark.pcs(timing="manual")
def test_virtual_time_also_moves_the_manual_clock(pcs_virtual_time, pcs_emulator, pcs_client):
    prepare(pcs_emulator)
    create_cluster(pcs_client)
    assert wait_until_active(pcs_client, 600, lambda: time.sleep(100)) == 3


def test_polling_a_still_clock_logs_one_hint(emulator, pcs, caplog):
    create_cluster(pcs)
    for _ in range(15):
        get_cluster(pcs)
        emulator.advance(1)
    assert "Hint" not in caplog.text
    for _ in range(30):
        get_cluster(pcs)
    assert caplog.text.count("Hint") == 1


def advance_to(emulator, moment):
    emulator.advance((at(moment) - emulator.now()).total_seconds())


@pytest.fixture
def in_2026(emulator):
    with freezegun.freeze_time("2026-01-01"):
        emulator.configure(timing="realistic", enforce_eol=True)
        emulator.configure(timing="manual")


def test_end_of_life_refuses_a_version_that_the_model_still_lists_only_when_enforced(emulator, pcs, in_2026):
    emulator.advance(365 * DAY)
    assert "2026-05-31" in refused("ValidationException", create_cluster, pcs, version="24.11")["message"]
    emulator.configure(enforce_eol=False)
    create_cluster(pcs, version="24.11")
    emulator.advance(5000 * DAY)
    assert statuses(emulator) == {"demo": "ACTIVE"}
    emulator.configure(enforce_eol=True)
    assert statuses(emulator) == {"demo": "SUSPENDING"}
    emulator.settle()
    error = refused("ValidationException", pcs.update_cluster, clusterIdentifier="demo", scheduler={"version": "25.05"})
    assert "end of life" in error["message"]


def test_a_dropped_version_can_be_made_and_upgraded_on_an_earlier_date(pcs_emulator, pcs_client):
    demo = {"clusterIdentifier": "demo"}
    with freezegun.freeze_time("2025-05-31T12:00:00"):
        create_cluster(prepare(pcs_emulator).client(), version="23.11")
        pcs_emulator.settle()
        error = refused("ValidationException", create_group, pcs_client, least=1, most=2)
        assert "is only supported for Slurm version 24.05 or later" in error["message"]
        refused("ValidationException", pcs_client.update_cluster, **demo, scheduler={"version": "25.11"})
        assert pcs_client.update_cluster(**demo, scheduler={"version": "25.05"})["cluster"]["status"] == "UPDATING"
        pcs_emulator.advance(DAY)
        assert "end of life" in refused("ValidationException", create_cluster, pcs_client, "late", "23.11")["message"]


@pytest.mark.parametrize("stops", [[], ["2027-05-31T23:59:59", "2027-06-01T00:01"]], ids=["one jump", "three"])
def test_the_end_of_the_grace_period_suspends_a_cluster_with_its_children(emulator, pcs, in_2026, stops):
    create_all(emulator, pcs, version="24.11")
    for moment, status in zip(stops, ("ACTIVE", "SUSPENDING"), strict=False):
        advance_to(emulator, moment)
        assert set(statuses(emulator).values()) == {status}
    advance_to(emulator, "2027-06-01T00:02")
    assert set(statuses(emulator).values()) == {"SUSPENDED"}
    pcs.update_cluster(clusterIdentifier="demo", scheduler={"version": "26.05"})
    emulator.settle()
    assert set(statuses(emulator).values()) == {"ACTIVE"}


@pytest.mark.parametrize(("seconds", "move"), [(1, Emulator.settle), (0, Emulator.now)])
def test_endless_work_meets_the_step_limit_and_a_reset_ends_it(emulator, monkeypatch, seconds, move):
    monkeypatch.setattr("pcs_emulator.kernel.timeline.MAX_STEPS", 100)
    with emulator._core as world:

        def again():
            world.state.timeline.after(seconds, again)

        again()
    with pytest.raises(ControlError, match="after 100 steps"):
        move(emulator)
    emulator.reset()
    move(emulator)


def test_cancelled_timers_leave_the_queue(emulator, pcs):
    create_all(emulator, pcs)
    for _ in range(200):
        emulator.scale("compute", 4)
    with emulator._core as world:
        assert len(world.state.timeline._timers) < 20
