"""The same XML as moto writes for EC2, but faster: a large group's listing spends most of its time here."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from moto.core.serialize import AttributePicker, AttributePickerContext, EC2Serializer

from pcs_emulator.account.moto.patching import patches

_MISSING = object()


class _Member(NamedTuple):
    key: str
    shape: Any
    aliases: tuple[str, ...]
    transform: Callable[[Any], Any] | None


_members: dict[object, list[_Member]] = {}  # By the place in a reply and the type of the object there.


def _plan(picker: Any, value: Any, shape: Any, path: str) -> Iterator[_Member]:
    for key, member in shape.members.items():
        member.parent = shape
        aliases = picker.get_possible_keys(
            AttributePickerContext(
                obj=value, key=key, shape=member, operation_model=None, service_model=None, key_path=path
            )
        )
        transforms = (each for ending, each in picker.response_transformers.items() if f"{path}.{key}".endswith(ending))
        yield _Member(key, member, tuple(dict.fromkeys(aliases)), next(transforms, None))


@patches(EC2Serializer)
def _serialize_type_structure(original: Any, serializer: Any, into: Any, value: Any, shape: Any, key: str) -> None:
    """moto works out anew, for each member of each object, under which names to look for it."""
    picker, is_dict = serializer._value_picker, type(value) is dict
    if (
        not key
        or value is None
        or not isinstance(picker, AttributePicker)
        or (not is_dict and hasattr(value, "__getitem__"))
    ):
        original(serializer, into, value, shape, key)
        return
    place = (*serializer.path, type(value), *picker.response_transformers)
    if place not in _members:
        _members[place] = list(_plan(picker, value, shape, ".".join(serializer.path)))
    written: dict[str, Any] = {}
    for name, member, aliases, transform in _members[place]:
        for alias in aliases:
            if (found := value.get(alias, _MISSING) if is_dict else getattr(value, alias, _MISSING)) is not _MISSING:
                break
        else:
            found = None
        if (found := transform(found) if transform else found) is None:
            continue
        if member.type_name == "string":
            written[member.serialization.get("name", name)] = str(found)
        else:
            serializer._serialize(written, found, member, name)
    serializer._default_serialize(into, written, shape, key)


@patches(EC2Serializer)
def _serialize_body(original: Any, serializer: Any, body: dict[str, Any]) -> str:
    if serializer.pretty_print:
        return str(original(serializer, body))
    return '<?xml version="1.0" encoding="utf-8"?>\n' + "".join(_element(*pair) for pair in body.items())


def _element(name: str, value: Any) -> str:
    attributes = ""
    if isinstance(value, list):
        return "".join([_element(name, item) for item in value])
    if isinstance(value, dict):
        if "@xmlns" in value:
            attributes = f" xmlns={quoteattr(value['@xmlns'])}"
        content = "".join([_element(key, part) for key, part in value.items() if key != "@xmlns"])
    else:
        content = "" if value is None else escape(str(value))
    return f"<{name}{attributes}>{content}</{name}>" if content else f"<{name}{attributes}/>"
