"""The contract suite's check that it uses every operation and request member."""

import pytest

CONFTEST = """
from pathlib import Path

import pytest

from contract.coverage import Coverage

COVERAGE = Coverage(Path(__file__).parent, {wanted})


def pytest_configure(config):
    config.pluginmanager.register(COVERAGE)


@pytest.fixture
def exercised():
    return COVERAGE.exercised
"""
TEST = """
import pytest

@pytest.mark.parametrize("path", {paths})
def test_sends(exercised, path):
    exercised.add(path)
"""


@pytest.fixture
def run(pytester, monkeypatch, pytestconfig):
    def run(wanted, *arguments):
        pytester.makeconftest(CONFTEST.format(wanted=wanted))
        pytester.makepyfile(test_one=TEST.format(paths=["a", "b"]), test_two=TEST.format(paths=["c"]))
        return pytester.runpytest_subprocess(*arguments)

    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    return run


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_passing_suite_fails_for_what_it_never_sent(run, workers):
    assert run({"a", "b", "c"}, "-n", workers).ret == pytest.ExitCode.OK
    result = run({"a", "b", "c", "Never.sent"}, "-n", workers)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert "Never.sent" in result.outlines


@pytest.mark.parametrize("part", [["test_one.py"], ["-k", "two"], ["test_one.py::test_sends[a]", "test_two.py"]])
def test_a_part_of_the_suite_is_not_judged(run, part):
    result = run({"a", "b", "c"}, *part)
    assert result.ret == pytest.ExitCode.OK
    assert "only when all of it passes" in result.stdout.str()
