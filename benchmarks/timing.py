import statistics
import time


def interleaved(contestants, rounds):
    """The median of each contestant's figures, taken in turns so that a busy spell hits all alike."""
    figures = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, measure in contestants.items():
            figures[name].append(measure())
    return {name: statistics.median(values) for name, values in figures.items()}


def milliseconds(work, repeats=1):
    """A contestant: the mean time of `work`."""

    def measure():
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        return (time.perf_counter() - start) / repeats * 1000

    return measure
