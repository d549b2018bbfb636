"""What `show`, `modify` and `delete` take after `where`, and the records that it names."""

from pcs_emulator.slurm.cli.sacctmgr import settings
from pcs_emulator.slurm.cli.sacctmgr.request import Clause, ManagerRequest
from pcs_emulator.slurm.model.accounts import (
    AccountUser,
    AssociationFilter,
    AssociationReport,
    ChargeAccount,
    Qos,
    RecordFilter,
    Wckey,
)
from pcs_emulator.slurm.model.references import admits

_SHARED = ("Clusters/1", "DefaultQOS/8", "Parents/4", "Partitions/3", "QosLevel/1")
_IDS = "Ids/1 Associations/2"
OF_ACCOUNTS = ("Accounts/1 Names/1 Acct", "Descriptions/1", "Organizations/1", "Users/1", _IDS, *_SHARED)
OF_ASSOCIATIONS = (_IDS, "Accounts/2 Acct", "Users/1", *_SHARED)
OF_QOS = ("Names/1 QOSLevel/1", "Descriptions/1", "Ids/1")
OF_USERS = ("Users/1 Names/1", "Accounts/2 Acct", *settings.OWN_OF_USERS, _IDS, *_SHARED)
OF_WCKEYS = ("WCKeys/1 Names/1", "Clusters/1", "Ids/1", "Users/1")
_OF_ANY_ASSOCIATION = {"Accounts", "DefaultQOS", "Ids", "Parents", "Partitions", "QosLevel", "Users"}


def names_associations(where: Clause, own: str) -> bool:
    """`own` is the keyword for the entity's names. There is one cluster, so naming it narrows nothing."""
    return not (_OF_ANY_ASSOCIATION - {own}).isdisjoint(where.terms)


def associations(request: ManagerRequest, where: Clause) -> list[AssociationReport]:
    wanted = AssociationFilter(
        accounts=where.lower_wanted("Accounts"),
        clusters=where.wanted("Clusters"),
        default_qos=where.lower_wanted("DefaultQOS"),
        ids=where.wanted("Ids"),
        parent_accounts=where.lower_wanted("Parents"),
        partitions=where.wanted("Partitions"),
        qos=where.lower_wanted("QosLevel"),
        users=where.wanted("Users"),
        only_defaults="OnlyDefaults" in where.switches,
        with_sub_accounts="WithSubAccounts" in where.switches,
        with_inherited="WOPLimits" not in where.switches,
    )
    return request.database.associations(wanted)


def accounts(request: ManagerRequest, where: Clause) -> list[ChargeAccount]:
    wanted = RecordFilter(names=where.lower_wanted("Accounts"))
    descriptions = where.lower_wanted("Descriptions")
    organizations = where.lower_wanted("Organizations")
    found = [
        account
        for account in request.database.accounts(wanted)
        if admits(descriptions, account.description.lower()) and admits(organizations, account.organization.lower())
    ]
    if not names_associations(where, "Accounts") and "Clusters" not in where.terms:
        return found
    associated = {report.association.key.account for report in associations(request, where)}
    return [account for account in found if account.name in associated]


def users(request: ManagerRequest, where: Clause) -> list[AccountUser]:
    wanted = RecordFilter(
        names=where.wanted("Users"),
        admin_levels=frozenset(settings.admin_level(request, text).lower() for text in where.wanted("AdminLevel")),
        default_accounts=where.lower_wanted("DefaultAccount"),
        default_wckeys=where.wanted("DefaultWCKey"),
    )
    found = request.database.users(wanted)
    if not names_associations(where, "Users") and "Clusters" not in where.terms:
        return found
    associated = {report.association.key.user for report in associations(request, where)}
    return [user for user in found if user.name in associated]


def qos(request: ManagerRequest, where: Clause) -> list[Qos]:
    wanted = RecordFilter(
        names=where.lower_wanted("Names"), descriptions=where.wanted("Descriptions"), ids=where.wanted("Ids")
    )
    return request.database.qos(wanted)


def wckey_filter(where: Clause) -> RecordFilter:
    return RecordFilter(
        names=where.wanted("WCKeys"),
        clusters=where.wanted("Clusters"),
        ids=where.wanted("Ids"),
        users=where.wanted("Users"),
    )


def wckeys(request: ManagerRequest, where: Clause) -> list[Wckey]:
    return request.database.wckeys(wckey_filter(where))
