"""`python -m contract.fidelity` rewrites the rules in docs/fidelity.md from the suite's own tests and markers."""

import collections
import contextlib
import io
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[1] / "docs/fidelity.md"
MARKER = "<!-- `python -m contract.fidelity` writes the rest of this page. -->\n"
LEVELS = ("documented", "observed", "assumed")
SPELLINGS = {
    "26 05": "26.05",
    "25 11": "25.11",
    "13384": "13,384",
    "made up": "made-up",
    "tagging api": "Tagging API",
    "api": "API",
    "arn": "ARN",
    "ec2": "EC2",
    "iam": "IAM",
    "its users": "its user's",
    "the callers": "the caller's",
    "be default": "be `$Default`",
    "be latest": "be `$Latest`",
    "aws pcs": "/aws-pcs/",
    "awspcs": "AWSPCS*",
    "enable job state cache": "enable_job_state_cache",
    "ipv6": "IPv6",
    "minus 1": "-1",
    "pcs": "PCS",
    "secrets manager": "Secrets Manager",
    "slurm": "Slurm",
    "slurmdbd": "SLURMDBD",
    "vpc": "VPC",
    "a groups": "a group's",
    "a queues": "a queue's",
    "a templates": "a template's",
    "the clusters": "the cluster's",
    "the profiles": "the profile's",
}


def _sentence(name: str) -> str:
    words = f" {name.removeprefix('test_').replace('_', ' ')} "
    for plain, spelled in SPELLINGS.items():
        words = words.replace(f" {plain} ", f" {spelled} ")
    return words[1].upper() + words[2:-1]


def _rule(test: pytest.Function) -> str:
    """A test has a docstring where its name, which can have no punctuation, would not read as a sentence."""
    docstring = test.function.__doc__
    sentence = docstring.removesuffix(".") if docstring else _sentence(test.originalname)
    return f"{sentence}: {test.callspec.id}" if hasattr(test, "callspec") else sentence


class _Rules:
    def __init__(self) -> None:
        self.by_topic: dict[str, list[tuple[str, str]]] = collections.defaultdict(list)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            level = next(level for level in LEVELS if item.get_closest_marker(level))
            self.by_topic[_sentence(item.path.stem)].append((_rule(item), level))


def page() -> str:
    rules = _Rules()
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert pytest.main(["--collect-only", str(Path(__file__).parent)], [rules]) == 0, output.getvalue()
    counts = collections.Counter(level for topic in rules.by_topic.values() for _, level in topic)
    by_level = ", ".join(f"{counts[level]} {level}" for level in LEVELS)
    lines = ["", f"The suite holds {counts.total()} rules: {by_level}. Each case of a rule counts as one."]
    for topic, found in rules.by_topic.items():
        lines += ["", f"### {topic}", "", "| Rule | Evidence |", "|---|---|"]
        lines += [f"| {rule} | {level} |" for rule, level in found]
    return PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
