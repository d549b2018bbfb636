"""What the routes that list things share."""

from pcs_emulator.slurm.rest.filters import Filters
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.versions import Members

_SHOW_FLAGS = ("ALL", "DETAIL", "FEDERATION", "FUTURE", "LOCAL", "MIXED", "SIBLING")


def unchanged_since(request: RestRequest, source: str, parser: str) -> int | None:
    """Reads a listing's parameters. Gives `update_time`, unless something has changed since."""
    filters = Filters(request, source, "query.")
    request.reader.flags(filters.options("flags"), "#/flags/", _SHOW_FLAGS)
    since = filters.time("update_time") or 0
    filters.warn_of_the_rest(parser)
    return since if since > request.controller.changed_at else None


def found(request: RestRequest, kind: str, records: list[Members], source: str) -> Members:
    """A listing of the database's."""
    if not records:
        request.reader.warn(f"slurmdb_{kind}_get() found nothing", source)
    return {kind: records}
