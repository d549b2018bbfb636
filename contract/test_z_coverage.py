"""Named to run last, after everything that it takes stock of."""

import os
from pathlib import Path

import pytest

from contract import conformance


@pytest.mark.documented
def test_the_suite_exercises_every_operation_and_request_member(request, exercised):
    here = Path(__file__).parent
    collected = {item.path for item in request.session.items}
    filtered = request.config.option.keyword or any("::" in argument for argument in request.config.args)
    if filtered or "PYTEST_XDIST_WORKER" in os.environ or not collected >= set(here.glob("test_*.py")):
        pytest.skip("needs the whole suite in one process")
    operations = conformance.MODEL["operations"].items()
    assert {path for name, facts in operations for path in conformance.all_paths(facts["input"], name)} == exercised
