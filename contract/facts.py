"""The shapes and constraints of botocore's PCS model, without its prose.

`python -m contract.facts` reports how the installed botocore differs from the recorded facts; `--update` records it.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import botocore
import botocore.session

PATH = Path(__file__).with_name("facts.json")


def recorded() -> dict[str, Any]:
    return json.loads(PATH.read_text(encoding="utf-8"))


def installed() -> dict[str, Any]:
    model = botocore.session.get_session().get_component("data_loader").load_service_model("pcs", "service-2")
    return {
        "botocore": botocore.__version__,
        "operations": {
            name: {
                "input": operation["input"]["shape"],
                "output": operation["output"]["shape"],
                "errors": sorted(error["shape"] for error in operation["errors"]),
            }
            for name, operation in model["operations"].items()
        },
        "shapes": _without_prose(model["shapes"]),
    }


def _without_prose(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    return {key: _without_prose(value) for key, value in node.items() if key not in ("documentation", "box")}


def differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        if old != new:
            yield f"changed {path}: {old} -> {new}"
        return
    for key in sorted(old.keys() | new.keys()):
        place = f"{path}.{key}".lstrip(".")
        if key not in old or key not in new:
            yield f"{'added' if key in new else 'removed'} {place}"
        elif place != "botocore":
            yield from differences(old[key], new[key], place)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="record the installed model")
    new = installed()
    if parser.parse_args().update:
        PATH.write_text(json.dumps(new, indent=1) + "\n", encoding="utf-8")
    old = recorded()
    found = list(differences(old, new))
    print(*found, f"{len(found)} differences between botocore {new['botocore']} and {old['botocore']}", sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
