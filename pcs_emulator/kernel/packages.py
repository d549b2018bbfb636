"""Other packages' data files."""

from importlib.util import find_spec
from pathlib import Path


def package_file(package: str, path: str) -> Path:
    """Without importing the package."""
    found = find_spec(package)
    assert found and found.origin
    return Path(found.origin).parent / path
