import os
import re
import shlex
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
WALKTHROUGH = ROOT / "docs/walkthrough.md"
EXAMPLES = {
    f"{path.stem}-{number}": code
    for path, text in PAGES.items()
    if path != WALKTHROUGH  # Its blocks build on each other, so it has a test of its own.
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", text, re.DOTALL), 1)
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_python_example_runs(pcs_emulator, tmp_path, name):
    path = tmp_path / "test_example.py"
    path.write_text(EXAMPLES[name].replace("http://127.0.0.1:4727", pcs_emulator.endpoint_url), encoding="utf-8")
    runner = ["-m", "pytest", "-p", "no:cacheprovider"] if "def test_" in EXAMPLES[name] else []
    result = subprocess.run([sys.executable, *runner, path], cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_walkthrough_gives_the_output_that_it_shows(tmp_path):
    """A reader follows it in an empty folder, block by block."""
    template = tmp_path / "cluster.yaml"
    blocks = re.findall(r"```(\w+)\n(.*?)```", PAGES[WALKTHROUGH], re.DOTALL)
    assert blocks[0][0] == "sh"  # The installation, which this run has behind it.
    assert blocks[-1][0] == "console"  # So no code is left that never ran.
    for language, text in blocks[1:]:
        if language == "python":
            with (tmp_path / "test_cluster.py").open("a", encoding="utf-8") as tests:
                tests.write(f"{text}\n\n")
        elif language == "yaml":
            template.write_text(text, encoding="utf-8")
        elif language == "diff":
            before = template.read_text(encoding="utf-8")
            template.write_text(before.replace(text.removeprefix("-"), ""), encoding="utf-8")
        else:
            assert language == "console"
            check_transcript(text, tmp_path)


def check_transcript(transcript, folder):
    command, _, shown = transcript.removeprefix("$ ").partition("\n")
    # The terminal, and the warnings of whichever libraries are installed, would change the output.
    environment = os.environ | {"COLUMNS": "80", "PYTEST_ADDOPTS": "--color=no -p no:warnings"}
    arguments = [sys.executable, "-m", *shlex.split(command)]
    result = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    pattern = ".*".join(map(re.escape, shown.split("…")))
    assert re.fullmatch(pattern, result.stdout, re.DOTALL), result.stdout + result.stderr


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
