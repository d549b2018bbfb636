"""Stands in for a real AWS type that cannot be made, and says so."""

import logging
from typing import Any

from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.kernel.log import log_line


def create(order: Order, reason: str) -> None:
    resource, schema = order.resource, schemas.of(order.resource.type)
    _, service, kind = resource.type.lower().split("::")
    name = order.properties.get("Name") or order.properties.get(resource.type.rpartition(":")[2] + "Name")
    name = name if isinstance(name, str) else order.new_name(64)
    arn = order.arn(service, f"{kind}/{name}")
    order.attributes.update({each: _plausible(order, each, schema, name, arn) for each in schema.attributes})
    identifier = next(iter(schema.identifier), "")
    given = order.properties.get(identifier) or order.attributes.get(identifier)
    order.id, resource.is_placeholder, resource.kept = given if isinstance(given, str) else name, True, None
    update(order, reason)
    log_line(logging.WARNING, f"{resource.logical_id} is a placeholder: {reason}")


def update(order: Order, reason: str = "nothing was changed.") -> None:
    order.attributes.update({name: value for name, value in order.properties.items() if name in order.attributes})
    order.notes.append(f"This is a placeholder: {reason}")


def _plausible(order: Order, attribute: str, schema: schemas.Schema, name: str, arn: str) -> Any:
    last, scope = attribute.rpartition(".")[2].lower(), order.client.scope
    if last == "imageid":  # Node groups launch from what Image Builder makes, so this one has to exist.
        from pcs_emulator.account.images import pcs_images

        return pcs_images(scope.region)[0].id
    if last == "instanceid":
        return order.new_ec2_id("i")
    host = f"{name.lower()}.{scope.region}.placeholder.invalid"
    by_word = {"arn": arn, "url": f"https://{host}", "dns": host, "endpoint": host, "address": host, "port": "443"}
    value = (
        "192.0.2.1"
        if "ipaddress" in last or last.endswith("ip")
        else next((v for w, v in by_word.items() if w in last), name)
    )
    return {"array": [value], "integer": 1, "number": 1, "boolean": True}.get(str(schema.type_of(attribute)), value)
