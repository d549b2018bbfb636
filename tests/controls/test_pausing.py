"""Pausing the clock."""

import datetime

import pytest
import time_machine

from tests.support import create_all, create_cluster, run_cli, statuses

pytestmark = pytest.mark.pcs(timing="fast")
SECOND = datetime.timedelta(seconds=1)


@pytest.fixture
def wall():
    with time_machine.travel(datetime.datetime.now(datetime.UTC), tick=False) as traveller:
        yield traveller


@pytest.mark.parametrize(("timing", "seconds"), [("fast", 1), ("realistic", 300)])
def test_a_paused_clock_goes_on_from_where_it_stopped(emulator, pcs, wall, timing, seconds):
    emulator.configure(timing=timing)
    emulator.pause_clock()
    stopped_at = emulator.now()
    create_cluster(pcs)
    wall.shift(3600)
    emulator.pause_clock()
    wall.shift(3600)
    emulator.resume_clock()
    assert (emulator.now(), statuses(emulator)) == (stopped_at, {"demo": "CREATING"})
    wall.shift(seconds)
    assert (emulator.now(), statuses(emulator)) == (stopped_at + seconds * SECOND, {"demo": "ACTIVE"})


def test_controls_still_move_a_paused_clock_and_leave_it_paused(emulator, pcs, wall):
    emulator.pause_clock()
    start = emulator.now()
    create_all(emulator, pcs)
    emulator.advance(7)
    emulator.shell("demo", "sleep 20")
    wall.shift(3600)
    assert emulator.now() == start + 30 * SECOND
    emulator.resume_clock()
    assert emulator.now() == start + 30 * SECOND


def test_what_takes_no_time_still_happens(emulator, pcs):
    emulator.configure(timing="instant")
    emulator.pause_clock()
    create_cluster(pcs)
    assert statuses(emulator) == {"demo": "ACTIVE"}


def test_a_pause_outlasts_a_change_of_timing_and_its_end_starts_no_manual_clock(emulator, wall):
    emulator.pause_clock()
    start = emulator.now()
    emulator.configure(timing="realistic")
    wall.shift(60)
    emulator.configure(timing="manual")
    emulator.resume_clock()
    wall.shift(60)
    assert emulator.now() == start


def test_a_reset_ends_a_pause(emulator, wall):
    emulator.pause_clock()
    emulator.reset()
    start = emulator.now()
    wall.shift(60)
    assert emulator.now() == start + 60 * SECOND


def test_a_client_that_polls_a_paused_clock_is_told_how_to_end_the_pause(emulator, pcs, caplog):
    emulator.pause_clock()
    create_cluster(pcs)
    for _ in range(12):
        pcs.get_cluster(clusterIdentifier="demo")
    assert "resume_clock()" in caplog.text


def test_the_command_line_pauses_and_resumes(pcs_emulator):
    paused, resumed = (
        run_cli("control", "--url", pcs_emulator.endpoint_url, name) for name in ("pause-clock", "resume-clock")
    )
    assert '"time"' in paused.stdout
    assert resumed.stdout == paused.stdout
