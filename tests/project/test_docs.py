import re
import subprocess
import sys
from pathlib import Path

import pytest

from pcs_emulator.cloudformation import providers
from pcs_emulator.controls import CONTROLS
from tests.support import run_cli

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLES = {
    f"{path.stem}-{number}": code
    for path, text in PAGES.items()
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", text, re.DOTALL), 1)
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_python_example_runs(pcs_emulator, tmp_path, name):
    path = tmp_path / "test_example.py"
    path.write_text(EXAMPLES[name].replace("http://127.0.0.1:4727", pcs_emulator.endpoint_url), encoding="utf-8")
    runner = ["-m", "pytest", "-p", "no:cacheprovider"] if "def test_" in EXAMPLES[name] else []
    result = subprocess.run([sys.executable, *runner, path], cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[path]):
        page = (path.parent / target).resolve() if target else path
        assert page.exists()
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", PAGES[page], re.MULTILINE)
            ]


def test_the_fidelity_page_is_what_the_contract_suite_says():
    program = "from contract import fidelity; assert fidelity.page() == fidelity.PAGE.read_text(encoding='utf-8')"
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=False).returncode == 0


def test_every_flag_control_and_provider_is_in_the_manual():
    flags = set(re.findall(r"--(?!no-|help)[a-z-]+", run_cli("--help").stdout))
    assert "--strict" in flags
    names = flags | {control.path for control in CONTROLS.values()}
    assert [name for name in names if name not in PAGES[ROOT / "docs/settings.md"]] == []
    table = PAGES[ROOT / "docs/stacks.md"].partition("Types with a provider")[2].partition("\n\n")[0]
    rows = re.findall(r"^\| (\w+) \| (.*) \|$", table, re.MULTILINE)
    assert {
        f"AWS::{service}::{kind}" for service, kinds in rows for kind in kinds.split(", ")
    } == providers.BY_TYPE.keys()
