"""Stands in for a real AWS type that cannot be made, and says so."""

import string
from typing import Any, TypeVar

from pcs_emulator.cloudformation.language import made_up, schemas, validation
from pcs_emulator.cloudformation.language.intrinsics import leaves
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.handler_call import handle

T = TypeVar("T")

_PORT = 8443
_NUMBERS = ("integer", "number")


class PlaceholderProvider(Provider):
    """Of a resource that has become one, whatever else could make its type."""

    def __init__(self, real: Provider, could_be_real: bool) -> None:
        self._real = real
        self._could_be_real = could_be_real
        self.takes_tags = real.takes_tags
        self.name_property = real.name_property

    def replaces(self, type_name: str, old: Properties, new: Properties) -> bool:
        return self._is_mended(old, new) or self._real.replaces(type_name, old, new)

    def name_in_the_way(self, old: Properties, new: Properties) -> Any:
        return None if self._is_mended(old, new) else self._real.name_in_the_way(old, new)

    def _is_mended(self, old: Properties, new: Properties) -> bool:
        """With its made-up values gone, its creation is worth another try."""
        had_one, has_one = (any(map(made_up.is_made_up, leaves(properties))) for properties in (old, new))
        return self._could_be_real and had_one and not has_one

    async def update(self, order: Order) -> None:
        handle(order, "update", self.custom_name(order.properties))
        _keep_given(order)
        order.notes.append("This is a placeholder: nothing was changed.")

    async def delete(self, order: Order) -> None:
        handle(order, "delete", self.custom_name(order.properties))


def create(order: Order, reason: str) -> None:
    resource = order.resource
    schema = schemas.of(resource.type)
    values = _Values(order)
    order.attributes.update({attribute: values.of(attribute) for attribute in schema.attributes})
    _keep_given(order)
    # Of several parts, the one that the service would choose.
    identifier = max(reversed(schema.identifier), key=schema.read_only.__contains__, default="Id")
    given = order.properties.get(identifier) or order.attributes.get(identifier)
    order.id = given if isinstance(given, str) else values.text("Id", {})
    resource.is_placeholder = True
    resource.kept = None
    order.note_unchecked("placeholder", f"This is a placeholder: {reason}")


def _keep_given(order: Order) -> None:
    for attribute in order.attributes:
        given = schemas.at(order.properties, attribute.split("."))
        if given is not None:
            order.attributes[attribute] = given


class _Values:
    """They look as much like AWS's as the schema tells, and each text bears the mark."""

    def __init__(self, order: Order) -> None:
        self._order = order
        self._region = order.client.scope.region
        self._schema = schemas.of(order.resource.type)
        _, self._service, self._kind = order.resource.type.lower().split("::")
        ids = order.client.streams.next("stand-in", order.resource.logical_id)
        self._digits = made_up.MARK + ids.letters(25, string.digits + "abcdef")
        self._token = self._digits[:17]
        # Templates cut an id out of an ARN, so that part is the given identifier, or else it bears the mark.
        given = [order.properties.get(name) for name in self._schema.identifier]
        self._path = "/".join([self._kind, *(part for part in given if isinstance(part, str)), self._token])

    def of(self, attribute: str) -> Any:
        declared = self._schema.part(attribute)
        name = attribute.rpartition(".")[2]
        if declared.get("type") == "array":
            return [self._scalar(name.removesuffix("s"), self._schema.resolved(declared.get("items", {})))]
        return self._scalar(name, declared)

    def _scalar(self, name: str, declared: dict[str, Any]) -> Any:
        if declared.get("type") == "boolean":
            return True
        if declared.get("type") == "object" or "properties" in declared:
            return {made_up.MARK: self._token}
        if declared.get("type") not in _NUMBERS:
            return self.text(name, declared)
        usual = _PORT if "port" in name.lower() else 1
        choices = [usual, *declared.get("enum", ()), declared.get("minimum", 0), declared.get("maximum", 0)]
        return made_up.Number(self._fitting(choices, declared))

    def _fitting(self, choices: list[T], declared: dict[str, Any]) -> T:
        return next((choice for choice in choices if validation.fits(self._schema, declared, choice)), choices[0])

    def text(self, name: str, declared: dict[str, Any]) -> str:
        if name == "ImageId":  # Node groups launch from what Image Builder makes, so this one has to exist.
            client = self._order.client
            client.account.add_stand_in_image(client.scope, f"ami-{self._token}")
            return f"ami-{self._token}"
        return self._fitting(self._forms(name.lower()), declared)

    def _forms(self, name: str) -> list[str]:
        """The likeliest first."""
        token = self._token
        host = f"{token}.{self._region}.placeholder.invalid"
        arn = self._order.arn(self._service, self._path)
        uuid = "-".join(self._digits[start:end] for start, end in ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32)))
        if "arn" in name:
            return [arn, self._order.arn(self._service, f"{self._kind}/{uuid}")]
        if "cidr" in name:
            return [made_up.IPV6_BLOCK if "ipv6" in name else made_up.BLOCK]
        if "ipaddress" in name or name.endswith("ip"):
            return [made_up.ADDRESS]
        if name.endswith("port"):
            return [str(_PORT)]
        if name.endswith(("url", "uri")):
            return [f"https://{host}"]
        if any(word in name for word in ("dns", "domain", "endpoint", "address")) and not name.endswith("id"):
            return [host]
        prefix = "i" if name == "instanceid" else self._kind
        return [f"{prefix}-{token}", f"{self._region}_{token}", uuid, token, token.upper(), arn]
