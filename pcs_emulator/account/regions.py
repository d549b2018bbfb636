"""Where PCS is offered."""

import functools
import json

from pcs_emulator.kernel.packages import package_file

_IN_THE_GUIDE = frozenset(
    """af-south-1 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-south-2 ap-southeast-1 ap-southeast-2
    ap-southeast-3 ap-southeast-4 ap-southeast-5 ap-southeast-6 ca-central-1 eu-central-1 eu-north-1 eu-south-1
    eu-south-2 eu-west-1 eu-west-2 eu-west-3 sa-east-1 us-east-1 us-east-2 us-gov-east-1 us-gov-west-1 us-west-1
    us-west-2""".split()  # noqa: SIM905
)


@functools.lru_cache(maxsize=100)
def has_pcs(region: str) -> bool:
    """cfn-lint's list is read as a file: importing the package would cost far more."""
    if region in _IN_THE_GUIDE:
        return True
    types = package_file("cfnlint", f"data/schemas/providers/{region}.json")
    return types.is_file() and "AWS::PCS::Cluster" in json.loads(types.read_bytes())
