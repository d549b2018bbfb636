"""Which of moto's extras brings a module that one of its services lacks."""

import importlib.metadata
import re
import traceback
from pathlib import Path

_EXTRA = re.compile(r"""extra == ["'](.+)["']""")


def install_hint(error: ModuleNotFoundError) -> str:
    """It names the extra of the package that imports the module. Clients know services by other names."""
    import moto

    bringing = {found[1] for line in importlib.metadata.requires("moto") or () if (found := _EXTRA.search(line))}
    root = Path(moto.__file__).parent
    paths = [Path(frame.filename) for frame in traceback.extract_tb(error.__traceback__)]
    packages = [path.relative_to(root).parts[0] for path in paths if path.is_relative_to(root)]
    extra = next((package for package in reversed(packages) if package in bringing), "all")
    return f"moto needs {error.name} for it. Install that with: pip install 'moto[{extra}]'"
