import ast
import importlib.metadata
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def normal(name):
    return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")


def test_every_import_is_a_declared_dependency():
    imported = set()
    for node in (n for path in (ROOT / "pcs_emulator").rglob("*.py") for n in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            imported |= {name.partition(".")[0] for name in names}
    homes = importlib.metadata.packages_distributions()
    needed = {normal(homes[name][0]) for name in imported - {*sys.stdlib_module_names, "pcs_emulator", "pytest"}}
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert needed - set(map(normal, declared)) == set()


def test_the_shell_environment_leaves_no_way_to_aws():
    leaks = {
        "AWS_ENDPOINT_URL": "https://pcs.us-east-1.amazonaws.com",
        "AWS_ENDPOINT_URL_PCS": "leak",
        "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "leak",
        "AWS_DEFAULT_PROFILE": "leak",
        "AWS_CONFIG_FILE": "leak",
        "AWS_USE_FIPS_ENDPOINT": "leak",
    }
    script = f"source {ROOT}/examples/environment.sh; env"
    shown = subprocess.check_output(["bash", "-c", script], env={"PATH": os.environ["PATH"]} | leaks, text=True)
    assert ("=leak" in shown, "AWS_ENDPOINT_URL=http://127.0.0.1:4727\n" in shown) == (False, True)
