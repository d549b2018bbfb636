"""The three PCS types, for stacks and for Cloud Control."""

from collections.abc import Callable
from typing import Any

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.errors import ResourceError, not_found
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.common import Members, unless_gone, without_system_tags
from pcs_emulator.pcs.store.records import DEFAULT_IDLE_SECONDS

_SLURM = "SlurmConfiguration"
_VERBATIM = ("tags", "grescustomsettings")  # The keys inside these are the user's own.


def _with_keys(value: Any, rename: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_with_keys(item, rename) for item in value]
    if not isinstance(value, dict):
        return value
    return {rename(key): part if key.lower() in _VERBATIM else _with_keys(part, rename) for key, part in value.items()}


def _to_api(properties: Properties) -> Members:
    return dict(_with_keys(properties, lambda key: "id" if key == "TemplateId" else key[0].lower() + key[1:]))


def _from_api(members: Members) -> Properties:
    properties = dict(_with_keys(members, lambda key: key[0].upper() + key[1:]))
    if template := properties.get("CustomLaunchTemplate"):
        template["TemplateId"] = template.pop("Id")
    return properties


class PcsProvider(Provider):
    noun: str
    name_limit = 25
    takes_tags = True
    name_property = "Name"
    unique_within: tuple[str, ...] = ("ClusterId",)
    volatile_attributes = "Endpoints|ErrorInfo"
    # To the API an omitted member means "keep", so a property that is removed has to be sent as one of these.
    clearing_values: dict[str, Any]

    @property
    def _member(self) -> str:
        return self.noun[0].lower() + self.noun[1:]

    def _identity(self, arn: str) -> dict[str, str]:
        path = arn.split("/")
        return {"clusterIdentifier": path[1], f"{self._member}Identifier": path[-1]}

    def read(self, client: AccountClient, identifier: str) -> Properties:
        if identifier.replace(":", "/").split("/")[-2:-1] == [self.noun.lower()]:
            try:
                return self._read(client, identifier)
            except ResourceError as error:
                if error.code not in ("NotFound", "InvalidRequest"):
                    raise
        raise not_found(self.type, identifier)

    def _read(self, client: AccountClient, arn: str) -> Properties:
        tags = without_system_tags(client.pcs_once("ListTagsForResource", resourceArn=arn)["tags"])
        model = self._model(client.pcs_once(f"Get{self.noun}", **self._identity(arn)))
        return model | {"Tags": tags} if tags else model

    def list_page(self, client: AccountClient, **members: Any) -> tuple[list[Properties], str | None]:
        reply = client.pcs_once(f"List{self.noun}s", **members)
        return [self._model({self._member: summary}) for summary in reply[f"{self._member}s"]], reply.get("nextToken")

    def _model(self, reply: Members) -> Properties:
        known = schemas.of(self.type).document["properties"]
        return {name: value for name, value in _from_api(reply[self._member]).items() if name in known}

    async def create(self, order: Order) -> None:
        members = _to_api(order.properties) | {"tags": order.tags(order.desired) or None}
        members["clusterIdentifier"] = members.pop("clusterId", None)
        members[f"{self._member}Name"] = members.pop("name", None) or order.new_name(self.name_limit)
        reply = await self._start_creation(order, members)
        order.id = reply[self._member]["arn"]
        order.resource.attributes = self._model(reply)
        if not order.may_hurry:
            await self._expect(order, "ACTIVE")

    async def _start_creation(self, order: Order, members: Members) -> Members:
        return await order.client.pcs(f"Create{self.noun}", **members)

    async def update(self, order: Order) -> None:
        live = await self._at_rest(order)
        present = self._settings(live)
        request: Properties = {}
        for path, value in self._settings(order.properties).items():
            if value != present.get(path):
                outer, _, inner = path.partition(".")
                request[outer] = request.get(outer, {}) | {inner: value} if inner else value
        if request or live["Status"] == "UPDATE_FAILED":
            await order.client.pcs(f"Update{self.noun}", **_to_api(request) | self._identity(order.id))
            await self._expect(order, "ACTIVE")
        old = order.tags(order.before)
        new = order.tags(order.desired)
        if removed := sorted(old.keys() - new.keys()):
            await order.client.pcs("UntagResource", resourceArn=order.id, tagKeys=removed)
        if added := dict(new.items() - old.items()):
            await order.client.pcs("TagResource", resourceArn=order.id, tags=dict(sorted(added.items())))

    def _settings(self, properties: Properties) -> dict[str, Any]:
        """Each part that an update can set on its own, with absent ones as their clearing values."""
        schema = schemas.of(self.type)
        fixed = {"Tags", _SLURM, *schema.read_only, *(path[0] for path in schema.create_only)}
        settings = {name: value for name, value in properties.items() if name not in fixed}
        slurm = {f"{_SLURM}.{name}": value for name, value in properties.get(_SLURM, {}).items()}
        settings.update({path: value for path, value in slurm.items() if path in self.clearing_values})
        return self.clearing_values | settings

    async def delete(self, order: Order) -> None:
        await self._at_rest(order)
        await order.client.pcs(f"Delete{self.noun}", **self._identity(order.id))
        with unless_gone():
            await self._expect(order, "DELETED")

    async def _at_rest(self, order: Order) -> Properties:
        while True:
            await order.client.transition_of(order.id)
            model = self._model(await order.client.pcs(f"Get{self.noun}", **self._identity(order.id)))
            if not model["Status"].endswith("ING"):
                return model

    async def _expect(self, order: Order, status: str) -> None:
        model = await self._at_rest(order)
        order.resource.attributes = {"Endpoints": [], "ErrorInfo": []} | model
        if model["Status"] != status:
            errors = "; ".join(f"{error['Code']}: {error['Message']}" for error in model.get("ErrorInfo", []))
            message = f"{model['Name']} is {model['Status']}. {errors}".strip()
            raise ResourceError(message, "GeneralServiceException", model["Status"])


class ClusterProvider(PcsProvider):
    type = "AWS::PCS::Cluster"
    noun = "Cluster"
    name_limit = 40
    unique_within = ()
    clearing_values = {
        f"{_SLURM}.ScaleDownIdleTimeInSeconds": DEFAULT_IDLE_SECONDS,
        f"{_SLURM}.SlurmCustomSettings": [],
        f"{_SLURM}.SlurmdbdCustomSettings": [],
        f"{_SLURM}.CgroupCustomSettings": [],
        f"{_SLURM}.JobSubmitPlugins": [],
        f"{_SLURM}.Accounting": {"Mode": "NONE", "DefaultPurgeTimeInDays": -1},
        f"{_SLURM}.SlurmRest": {"Mode": "NONE"},
    }

    def _settings(self, properties: Properties) -> dict[str, Any]:
        settings = super()._settings(properties)
        accounting = f"{_SLURM}.Accounting"
        return settings | {accounting: self.clearing_values[accounting] | settings[accounting]}

    async def _start_creation(self, order: Order, members: Members) -> Members:
        """Only one cluster of a region can be CREATING, so clusters take turns."""
        client = order.client
        async with client.cluster_turns.taken():
            while 0 < client.settings.quotas["creating_clusters"] <= len(client.pcs_region.creating):
                first = min(client.pcs_region.creating, key=lambda cluster: cluster.position)
                await client.transition_of(first.view.arn)
            return await super()._start_creation(order, members)


class ComputeNodeGroupProvider(PcsProvider):
    type = "AWS::PCS::ComputeNodeGroup"
    noun = "ComputeNodeGroup"
    clearing_values = {
        "AmiId": "",
        "SecurityGroupIds": [],
        "SshKeyName": "",
        "PurchaseOption": "ONDEMAND",
        "LaunchTemplateMode": "CUSTOM",
        "SpotOptions": {},
        "NodeLifecycleActions": {"Stages": {}},
        "InstanceHealthChecks": {"HealthMonitoring": {"Mode": "NONE"}},
        f"{_SLURM}.ScaleDownIdleTimeInSeconds": -1,
        f"{_SLURM}.SlurmCustomSettings": [],
        f"{_SLURM}.GresCustomSettings": [],
    }

    async def update(self, order: Order) -> None:
        if order.properties.get("LaunchTemplateMode") != "MANAGED" and "CustomLaunchTemplate" not in order.properties:
            raise ResourceError("CustomLaunchTemplate can only be removed by setting LaunchTemplateMode to MANAGED.")
        await super().update(order)


class QueueProvider(PcsProvider):
    type = "AWS::PCS::Queue"
    noun = "Queue"
    clearing_values = {"ComputeNodeGroupConfigurations": [], f"{_SLURM}.SlurmCustomSettings": []}
