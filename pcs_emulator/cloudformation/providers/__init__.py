"""Resource providers, by type. They make resources through the services' public operations alone."""

from pcs_emulator.cloudformation.language.schemas import is_custom
from pcs_emulator.cloudformation.providers import compute, iam, network, operations, pcs, security_groups, storage
from pcs_emulator.cloudformation.providers.base import Provider
from pcs_emulator.cloudformation.providers.custom import CustomResource
from pcs_emulator.cloudformation.providers.placeholder import Placeholder

BY_TYPE: dict[str, Provider] = {
    vars(member)["type"]: member()
    for module in (compute, iam, network, operations, pcs, security_groups, storage)
    for member in vars(module).values()
    if isinstance(member, type) and issubclass(member, Provider) and "type" in vars(member)
}


def of(type_name: str) -> Provider:
    return CustomResource() if is_custom(type_name) else BY_TYPE.get(type_name) or Placeholder()
