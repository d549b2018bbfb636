"""Resource providers, by type."""

from pcs_emulator.cloudformation.language.schemas import is_custom
from pcs_emulator.cloudformation.providers import (
    compute,
    configuration,
    dns,
    fsx,
    iam,
    instances,
    keys,
    messaging,
    monitoring,
    network,
    pcs,
    resource_policies,
    security_groups,
    storage,
    tables,
    waits,
)
from pcs_emulator.cloudformation.providers.base import Provider
from pcs_emulator.cloudformation.providers.custom import CustomResourceProvider
from pcs_emulator.cloudformation.providers.from_moto import FromMotoProvider

_MODULES = (
    *(compute, configuration, dns, fsx, iam, instances, keys, messaging, monitoring, network),
    *(pcs, resource_policies, security_groups, storage, tables, waits),
)
# Each class of these modules that names a type.
BY_TYPE: dict[str, Provider] = {
    member.type: member()
    for module in _MODULES
    for member in vars(module).values()
    if isinstance(member, type) and issubclass(member, Provider) and member.type
}


def of(type_name: str) -> Provider:
    if is_custom(type_name):
        return CustomResourceProvider()
    return BY_TYPE.get(type_name) or FromMotoProvider(type_name)
