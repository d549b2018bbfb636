"""The option --json: the REST API's records, in the envelope and the layout that the commands give them."""

import json
import re
from collections.abc import Sequence

from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.model.releases import RELEASES
from pcs_emulator.slurm.rest.versions import VERSIONS, ApiVersion, Members

_FIRST_RELEASES_PARSER = 40  # Each release brings the next, whether or not PCS serves its REST API.
_EMPTY_CONTAINER = re.compile(r"^( *)(.*[\[{])([]}],?)$", re.MULTILINE)


def version(invocation: Invocation, chosen: str | None) -> ApiVersion:
    """`chosen` is the option's value, such as v0.0.43. Without one, it is the release's own."""
    newest = _FIRST_RELEASES_PARSER + list(RELEASES).index(invocation.config.release.name)
    name = chosen if chosen and chosen != "latest" else f"v0.0.{newest}"
    served = {str(known): known for known in VERSIONS.values() if known.number <= newest}
    if name not in served:
        invocation.refuse_lacking(f"the data parser {name} for --json")
    return served[name]


def print_document(invocation: Invocation, members: Members, parser: ApiVersion, operands: Sequence[str] = ()) -> None:
    document = members | {"meta": _meta(invocation, parser, operands), "errors": [], "warnings": []}
    text = json.dumps(document, indent=2, ensure_ascii=False).replace("/", "\\/")
    invocation.print(_EMPTY_CONTAINER.sub(r"\1\2\n\1\3", text))


def _meta(invocation: Invocation, parser: ApiVersion, operands: Sequence[str]) -> Members:
    config = invocation.config
    release = config.release
    major, minor = release.name.split(".")
    options = [word for word in invocation.arguments if word not in operands]
    return {
        "plugin": {
            "type": "",
            "name": "",
            "data_parser": f"data_parser/{parser}",
            "accounting_storage": "accounting_storage/slurmdbd" if config.has_accounting else "",
        },
        "client": {"source": "", "user": invocation.user.name, "group": invocation.user.name},
        # Slurm lists the words as getopt has reordered them, and loses the last.
        "command": [invocation.program, *options, *operands][:-1],
        "slurm": {
            "version": {"major": major, "micro": str(release.patch), "minor": minor},
            "release": release.full_name,
            "cluster": config.cluster_name,
        },
    }
