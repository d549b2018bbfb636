"""Fails a run in which the whole suite passes without using every operation and request member."""

import pytest


class Coverage:
    """A pytest plugin. Under xdist each worker keeps its own notes, and the controller adds them up."""

    def __init__(self, folder, wanted):
        self._folder = folder
        self._wanted = wanted
        self.exercised = set()
        self._files = set()
        self._tests = set()
        self._passed = set()
        self._notes = {"exercised": self.exercised, "files": self._files, "tests": self._tests}

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self, collector):
        """It sees each test of a file, also those that a node id, -k or --lf is about to leave out."""
        made = yield
        if collector.path.is_relative_to(self._folder):
            self._files.add(str(collector.path))
            if isinstance(made, list):
                self._tests.update(test.nodeid for test in made)
        return made

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and report.passed:
            self._passed.add(report.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node):
        output = getattr(node, "workeroutput", {})  # A worker that crashed has none.
        for name, notes in output.get("contract_coverage", {}).items():
            self._notes[name].update(notes)

    @property
    def _is_whole(self):
        return self._files >= set(map(str, self._folder.rglob("test_*.py"))) and self._passed >= self._tests

    @property
    def _unused(self):
        return sorted(self._wanted - self.exercised) if self._is_whole else []

    def pytest_sessionfinish(self, session):
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["contract_coverage"] = self._notes
        elif self._unused and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter):
        if self._unused:
            terminalreporter.section("FAILED: the contract suite never sent these with success", red=True)
            terminalreporter.line("\n".join(self._unused))
        elif self._is_whole:
            terminalreporter.line(f"The contract suite sent all {len(self._wanted)} operations and request members.")
        elif self._passed & self._tests:
            terminalreporter.line("The contract suite's coverage is checked only when all of it passes.")
