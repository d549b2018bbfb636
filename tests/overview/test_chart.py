"""The chart's peaks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcs_emulator.pcs.store.peaks import MAX_SLICES, Load, Peaks
from tests.support import create_all


@pytest.mark.parametrize("timing", ["instant", "fast", "manual"])
def test_the_shortest_job_still_shows_a_year_later(emulator, pcs, contents, timing):
    create_all(emulator, pcs)
    assert contents()["chart"]["peaks"] == []
    emulator.configure(timing=timing)
    emulator.submit_job("jobs", "sleep 1", nodes="3")
    emulator.settle(jobs=True)
    emulator.advance(365 * 86_400)
    first, *rest = contents()["chart"]["peaks"]
    assert first == {"instances": 3, "with_jobs": 3}
    assert MAX_SLICES / 2 <= len(rest) < MAX_SLICES
    assert not any(peak["instances"] for peak in rest)


PAUSES = st.integers(0, 3) | st.integers(0, 500)
LOADS = st.builds(Load, st.integers(0, 9), st.integers(0, 9))


@given(st.lists(st.tuples(LOADS, PAUSES), min_size=1))
def test_each_slice_has_the_highest_load_that_touched_it(changes):
    peaks = Peaks()
    spells = []
    now = 0
    for load, seconds in changes:
        peaks.note(now, load)
        spells.append((now, now + seconds, load))
        now += seconds
    width, shown = peaks.until(now)
    assert len(shown) == now // width + 1 <= MAX_SLICES
    for number, peak in enumerate(shown):
        touching = [load for start, end, load in spells if start // width <= number <= end // width]
        assert peak == tuple(map(max, zip(*touching, strict=True)))
