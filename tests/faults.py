"""A fault that the emulator reports fails the test during which it happened."""

import logging

import pytest

from pcs_emulator.kernel.log import FAULT, logger


class _Collector(logging.Handler):
    def __init__(self):
        super().__init__(logging.ERROR)
        self.seen = []

    def emit(self, record):
        self.seen.append(self.format(record))


@pytest.fixture(autouse=True)
def internal_faults():
    """A test that provokes one takes it off this list."""
    collector = _Collector()
    logger.addHandler(collector)
    yield collector.seen
    logger.removeHandler(collector)
    assert collector.seen == []


def assert_none_in(log_file):
    log_file.seek(0)
    log = log_file.read()
    assert FAULT.encode() not in log, log[log.find(FAULT.encode()) :][:4000].decode(errors="replace")
