import ast
from collections import Counter
from pathlib import Path

import pcs_emulator

PACKAGE = Path(pcs_emulator.__file__).parent
# These show the same things to users under the same names: on the wire, and as the results of controls.
VIEWS = (PACKAGE / "api/models.py", PACKAGE / "controls/results.py")


def test_no_two_classes_share_a_name():
    modules = [ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py") if path not in VIEWS]
    classes = [node for module in modules for node in module.body if isinstance(node, ast.ClassDef)]
    counts = Counter(node.name.lstrip("_") for node in classes)
    assert "Chain" in counts
    assert [name for name, count in counts.items() if count > 1] == []
