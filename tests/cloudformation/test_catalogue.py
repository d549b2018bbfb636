"""cfn-lint's knowledge, which the emulator reads as files, against what cfn-lint itself says."""

import subprocess
import sys

from cfnlint.schema.manager import ProviderSchemaManager

from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.kernel.packages import package_file
from tests.cloudformation.support import CLUSTER


def test_every_type_has_the_attributes_that_cfn_lint_gives_it():
    bundled = package_file("cfnlint", "data/schemas")
    manager = ProviderSchemaManager(bundled / "providers", bundled / "resources")
    assert schemas.type_names() == manager.get_resource_types("us-east-1")
    names = [name for name in schemas.type_names() if name.count("::") == 2]
    assert len(names) > 1000
    for name in names:
        assert schemas.of(name).attributes == list(manager.get_resource_schema("us-east-1", name).get_atts), name


def test_a_stack_is_deployed_without_importing_cfn_lint():
    program = f"""
import pathlib, sys
from pcs_emulator import Emulator
with Emulator() as emulator:
    print(emulator.deploy(pathlib.Path({str(CLUSTER)!r})).status, "cfnlint" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "CREATE_COMPLETE False\n"
