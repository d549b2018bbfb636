"""Resource providers, by type."""

from pcs_emulator.cloudformation.language.schemas import is_custom
from pcs_emulator.cloudformation.providers import (
    compute,
    iam,
    network,
    operations,
    pcs,
    security_groups,
    storage,
    waits,
)
from pcs_emulator.cloudformation.providers.base import Provider
from pcs_emulator.cloudformation.providers.custom import CustomResource
from pcs_emulator.cloudformation.providers.from_moto import FromMoto

BY_TYPE: dict[str, Provider] = {
    vars(member)["type"]: member()
    for module in (compute, iam, network, operations, pcs, security_groups, storage, waits)
    for member in vars(module).values()
    if isinstance(member, type) and issubclass(member, Provider) and vars(member).get("type")
}


def of(type_name: str) -> Provider:
    return CustomResource() if is_custom(type_name) else BY_TYPE.get(type_name) or FromMoto(type_name)
