"""The paths for associations, and the settings that new accounts and users give theirs."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from pcs_emulator.slurm.model.accounts import (
    AssociationChange,
    AssociationFilter,
    AssociationKey,
    at_most_a_full_database,
)
from pcs_emulator.slurm.rest import entries
from pcs_emulator.slurm.rest.entries import PostedEntry
from pcs_emulator.slurm.rest.filters import Filters
from pcs_emulator.slurm.rest.records.accounts import ASSOCIATION_LIMITS, association_record, short_association
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.routes.listing import found
from pcs_emulator.slurm.rest.routing import route
from pcs_emulator.slurm.rest.versions import Members

_ASSOCIATION = (
    *("account", "cluster", "comment", "default.qos", "is_default", "parent_account", "partition", "qos"),
    *("shares_raw", "user", *ASSOCIATION_LIMITS),
    *("id", "lineage"),  # These are Slurm's to set.
)
_SHORT_LIMITS = {name.lower(): name for name in ASSOCIATION_LIMITS.values()}
_SETTINGS = ("comment", "defaultqos", "fairshare", "parent", "qoslevel", *_SHORT_LIMITS)


def _read_filter(request: RestRequest) -> AssociationFilter:
    """From v0.0.42 on, the specification gives the flags' descriptions as their names."""
    filters = Filters(request, "op_handler_associations")
    wanted = AssociationFilter(
        accounts=filters.lower_names("account"),
        clusters=filters.names("cluster"),
        default_qos=filters.lower_names("default_qos"),
        ids=filters.names("id"),
        parent_accounts=filters.lower_names("parent_account"),
        partitions=filters.names_or_none("partition"),
        qos=filters.lower_names("qos"),
        users=filters.names("user"),
        only_defaults=filters.flag("only_defaults", "Filter to only defaults"),
        with_sub_accounts=filters.flag("with_sub_accts", "Include sub acct information"),
        with_inherited=not filters.flag("without_parent_limits", "Exclude limits from parents"),
    )
    filters.pass_over("format")
    filters.leave_unapplied("with_usage", "Include usage", "usage_start", "usage_end")
    filters.leave_unapplied("with_deleted", "Include deleted associations")
    filters.leave_unapplied("with_raw_qos", "Include the raw QOS or delta_qos")
    filters.leave_unapplied("without_parent_info", "Exclude parent id/name")
    filters.refuse_the_rest()
    return wanted


@route("GET /slurmdb/associations", "GET /slurmdb/association", empty={"associations": []})
def list_associations(request: RestRequest) -> Members:
    reports = request.database.associations(_read_filter(request))
    records = [association_record(report, request.config) for report in reports]
    return found(request, "associations", records, "_dump_assoc_cond")


def short_associations_by(request: RestRequest, owner: Callable[[AssociationKey], str]) -> dict[str, list[Members]]:
    grouped: dict[str, list[Members]] = {}
    for report in request.database.associations(AssociationFilter()):
        short = short_association(report.association, request.config)
        grouped.setdefault(owner(report.association.key), []).append(short)
    return grouped


@route("POST /slurmdb/associations", failure="slurmdb_associations_add() failed", source="_foreach_update_assoc")
def put_associations(request: RestRequest) -> Members:
    changes = [_change(entry) for entry in entries.posted(request, "associations", _ASSOCIATION)]
    request.database.put(request.user, changes=changes)
    return {}


def _change(entry: PostedEntry) -> AssociationChange:
    entry.check_cluster("cluster")
    return AssociationChange(
        key=AssociationKey(entry.required_name("account").lower(), entry.name("user"), entry.name("partition")),
        parent_account=entry.name("parent_account").lower(),
        comment=entry.text("comment"),
        shares=entry.number("shares_raw"),
        qos=entry.lower_names("qos", entries.MAX_QOS),
        default_qos=entry.name("default.qos").lower(),
        is_default=entry.switch("is_default"),
        limits=entry.limits(ASSOCIATION_LIMITS),
    )


def changes_for(condition: PostedEntry, keys: Iterable[AssociationKey]) -> list[AssociationChange]:
    """Each with the condition's settings."""
    settings = condition.part("association", _SETTINGS)
    shared = AssociationChange(
        key=AssociationKey(""),
        parent_account=settings.name("parent").lower(),
        comment=settings.text("comment"),
        shares=settings.number("fairshare"),
        qos=settings.lower_names("qoslevel", entries.MAX_QOS),
        default_qos=settings.name("defaultqos").lower(),
        limits=settings.limits(_SHORT_LIMITS),
    )
    return [replace(shared, key=key) for key in at_most_a_full_database(keys)]


def _line(request: RestRequest, key: AssociationKey) -> str:
    return key.text(request.config.cluster_name)


def added_lines(request: RestRequest, changes: list[AssociationChange]) -> list[str]:
    return [" Associations =", *(f"  {_line(request, change.key)}" for change in changes)] if changes else []


@route("DELETE /slurmdb/associations", failure="slurmdb_associations_remove failed")
def delete_associations(request: RestRequest) -> Members:
    return _remove(request, only_one=False)


@route("DELETE /slurmdb/association", failure="slurmdb_associations_remove failed")
def delete_association(request: RestRequest) -> Members:
    return _remove(request, only_one=True)


def _remove(request: RestRequest, only_one: bool) -> Members:
    removed = request.database.remove_associations(request.user, _read_filter(request), only_one)
    return {"removed_associations": [_line(request, association.key) for association in removed]}
