"""Among jobs that differ only in memory, the first that fits starts."""

from hypothesis import Phase, given, settings
from hypothesis import strategies as some

from tests.slurm.support import Site

NODE_MEMORY = 200_000
AMOUNTS = some.integers(1, NODE_MEMORY) | some.sampled_from([31, 32, 1023, 1024, 32_767, 32_768, 65_536, 134_464])


@settings(max_examples=25, phases=[Phase.generate])
@given(some.lists(AMOUNTS, min_size=8, max_size=20))
def test_a_pass_takes_each_job_in_turn_that_still_fits(emulator, amounts):
    emulator.reset()
    emulator.configure(timing="manual")
    site = Site(emulator, SelectTypeParameters="CR_CPU_Memory")
    site.group(kind="c6i.32xlarge", least=1, most=1, RealMemory=str(NODE_MEMORY)).queue()
    emulator.submit_job("jobs", "sleep 10")  # It takes all the memory, so that the others meet in one pass.
    free = NODE_MEMORY
    expected = []
    for amount in amounts:
        emulator.submit_job("jobs", memory_per_node=amount)
        expected.append("RUNNING" if amount <= free else "PENDING")
        free -= amount if amount <= free else 0
    emulator.advance(10)
    assert site.jobs("state")[1:] == expected
