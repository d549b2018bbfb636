"""Stands in for a real AWS type that cannot be made, and says so."""

from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.providers.base import Order


def create(order: Order, reason: str) -> None:
    resource = order.resource
    schema = schemas.of(resource.type)
    _, service, kind = resource.type.split("::")
    name = order.properties.get("Name") or order.properties.get(f"{kind}Name")
    if not isinstance(name, str):
        name = order.new_name(64)
    arn = order.arn(service.lower(), f"{kind.lower()}/{name}")
    for attribute in schema.attributes:
        value = _plausible(order, attribute.rpartition(".")[2].lower(), name, arn)
        by_type = {"array": [value], "integer": 1, "number": 1, "boolean": True}
        order.attributes[attribute] = by_type.get(str(schema.type_of(attribute)), value)
    identifier = next(iter(schema.identifier), "")
    given = order.properties.get(identifier) or order.attributes.get(identifier)
    order.id = given if isinstance(given, str) else name
    resource.is_placeholder = True
    resource.kept = None
    _keep_given(order)
    order.note_unchecked("placeholder", f"This is a placeholder: {reason}")


def update(order: Order) -> None:
    _keep_given(order)
    order.notes.append("This is a placeholder: nothing was changed.")


def _keep_given(order: Order) -> None:
    order.attributes.update({name: value for name, value in order.properties.items() if name in order.attributes})


def _plausible(order: Order, attribute: str, name: str, arn: str) -> str:
    region = order.client.scope.region
    if attribute == "imageid":  # Node groups launch from what Image Builder makes, so this one has to exist.
        from pcs_emulator.account.images import pcs_images

        return pcs_images(region)[0].id
    if attribute == "instanceid":
        return order.new_ec2_id("i")
    if "ipaddress" in attribute or attribute.endswith("ip"):
        return "192.0.2.1"
    host = f"{name.lower()}.{region}.placeholder.invalid"
    by_word = {"arn": arn, "url": f"https://{host}", "dns": host, "endpoint": host, "address": host, "port": "443"}
    return next((value for word, value in by_word.items() if word in attribute), name)
