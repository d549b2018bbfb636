"""Slurm versions: their calendar, their upgrade paths and the features that they gate."""

import calendar

from pcs_emulator.api.errors import invalid

# The last day of support. Versions sort as text.
END_OF_LIFE = {
    "23.11": (2025, 5, 31),
    "24.05": (2025, 11, 30),
    "24.11": (2026, 5, 31),
    "25.05": (2026, 11, 30),
    "25.11": (2027, 5, 31),
    "26.05": (2027, 11, 30),
}
VERSIONS = list(END_OF_LIFE)
DROPPED = ("23.11", "24.05")  # The API model, too, no longer lists these.
MAX_UPGRADE_STEPS = 3
_FIELD = "scheduler.version"


def _end_of_day(version: str, years_later: int) -> int:
    year, month, day = END_OF_LIFE[version]
    return calendar.timegm((year + years_later, month, day, 24, 0, 0))


def grace_ends(version: str) -> int:
    return _end_of_day(version, years_later=1)


def check_exists(version: str) -> None:
    if version not in END_OF_LIFE:
        raise invalid(_FIELD, f"Scheduler version not found: type=SLURM, version={version}")


def check_alive(version: str, now: float) -> None:
    if now >= _end_of_day(version, years_later=0):
        date = "{}-{:02}-{:02}".format(*END_OF_LIFE[version])
        error = invalid(_FIELD, f"Slurm version {version} reached its end of life on {date}.")
        raise error.with_hint("To test an upgrade from it, freeze the clock at an earlier date.")


def check_upgrade(current: str, target: str) -> None:
    if target not in END_OF_LIFE:
        raise invalid(_FIELD, "AWS PCS doesn't support the scheduler version you provided.")
    targets = VERSIONS[VERSIONS.index(current) + 1 :][:MAX_UPGRADE_STEPS]
    if target not in targets:
        choices = f"It can move to {', '.join(targets)}." if targets else "There is no newer version."
        raise invalid(_FIELD, f"A cluster on Slurm version {current} can't be updated to {target}. {choices}")


def require(version: str, minimum: str, field: str, feature: str | None = None) -> None:
    if version < minimum:
        feature = feature or field.replace(".", " parameter ", 1)
        raise invalid(field, f"{feature} is only supported for Slurm version {minimum} or later.")
