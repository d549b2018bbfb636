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


def at_two_sizes(measure, count, rounds):
    """`measure(size)` at ten times `count`, and at `count`.

    A small turn is the mean of ten. It then lasts as long as a large one, and meets its share of full garbage
    collections and of the machine's slow spells.
    """
    sizes = {
        f"{10 * count:,}": lambda: measure(10 * count),
        f"{count:,}": lambda: statistics.mean(measure(count) for _ in range(10)),
    }
    return interleaved(sizes, rounds)
