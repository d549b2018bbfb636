"""A group's gres.conf records, and the `Gres` setting that draws on them."""

import re
from collections import Counter

from pcs_emulator.api.errors import invalid
from pcs_emulator.pcs.rules import custom_settings, setting_rules

_FIELD = "slurmConfiguration.gresCustomSettings"
_COUNT = re.compile(r"(\d{1,18})([kmgtp]?)", re.IGNORECASE | re.ASCII)
_MULTIPLES = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40, "p": 2**50}
_SHARED = ("mps", "shard")

Record = dict[str, str]


def check(given: list[Record] | None, gres: str | None, version: str) -> None:
    rules = setting_rules.GRES
    records = [custom_settings.check_pairs(record.items(), rules, version, _FIELD) for record in given or ()]
    for record in records:
        if _detects(record):
            continue
        if not record.get("Name"):
            raise invalid(_FIELD, "A GRES record needs a Name, or an AutoDetect other than off.")
        if _name(record) == "gpu" and not (record.get("File") or record.get("MultipleFiles")):
            message = "A GRES record with Name=gpu needs File, MultipleFiles or an AutoDetect other than off."
            raise invalid(_FIELD, message)
    requested: Counter[tuple[str, str]] = Counter()
    for entry in filter(None, (gres or "").replace(" ", "").split(",")):
        name, kind, count = parse(entry)
        for key in {(name, kind), (name, "")}:
            requested[key] += count
    for (name, kind), count in sorted(requested.items()):
        _check_declared(records, name, kind, count)


def _check_declared(records: list[Record], name: str, kind: str, count: int) -> None:
    records = [record for record in records if _name(record) == name]
    if not records:
        raise custom_settings.refuse(f"Gres names {name}, which has no record in gresCustomSettings")
    if name in _SHARED or any(_detects(record) and _declared(record) is None for record in records):
        return
    if kind and name == "gpu":
        records = [record for record in records if record.get("Type", kind).lower() == kind]
        if not records:
            raise custom_settings.refuse(f"Gres names the GPU type {kind}, which no GRES record declares")
    declared = sum(1 if number is None else number for number in map(_declared, records))
    if count > declared:
        raise custom_settings.refuse(f"Gres asks for {count} of {name}, but the GRES records declare {declared}")


def _detects(record: Record) -> bool:
    return record.get("AutoDetect", "off").lower() != "off"


def _name(record: Record) -> str:
    return record.get("Name", "gpu").lower()


def parse(entry: str) -> tuple[str, str, int]:
    name, *rest = entry.lower().split(":")
    rest = [part for part in rest if part != "no_consume"]
    count = _count(rest[-1]) if rest else None
    kinds = rest if count is None else rest[:-1]
    if not name or len(kinds) > 1:
        raise custom_settings.refuse(f"Gres must be a list of name[:type]:count, not '{entry}'")
    return name, "".join(kinds), 1 if count is None else count


def _count(text: str) -> int | None:
    match = _COUNT.fullmatch(text)
    return int(match[1]) * _MULTIPLES[match[2].lower()] if match else None


def _declared(record: Record) -> int | None:
    if "Count" in record:
        return _count(record["Count"])
    if "File" not in record:
        return 1 if "MultipleFiles" in record else None
    # In /dev/nvidia[0-3,6],/dev/x every comma separates two items, and a range stands for several.
    ranges = re.findall(r"(?<=[\[,])(\d{1,9})-(\d{1,9})(?=[\],])", record["File"], re.ASCII)
    return record["File"].count(",") + 1 + sum(abs(int(last) - int(first)) for first, last in ranges)
