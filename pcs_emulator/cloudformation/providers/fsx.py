"""FSx's file systems and their links to S3, which a stack has to wait for."""

import jmespath

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Tagging

_SECONDS_BETWEEN_LOOKS = 60


class _FsxProvider(ApiProvider):
    async def create(self, order: Order) -> None:
        await super().create(order)
        await self._wait_out(order, "CREATING")

    async def delete(self, order: Order) -> None:
        await super().delete(order)
        await self._wait_out(order, "DELETING")  # It ends in NotFound.

    async def _wait_out(self, order: Order, status: str) -> None:
        await order.client.tasks.sleep(order.client.duration(_SECONDS_BETWEEN_LOOKS))
        while True:
            reply = self.call_on(order, f"Describe{self.noun}s")
            (described,) = reply.get("FileSystems") or reply["Associations"]
            if described["Lifecycle"] != status:
                break
            await order.client.tasks.sleep(order.client.duration(_SECONDS_BETWEEN_LOOKS) or 1)
        if described["Lifecycle"] != "AVAILABLE":
            message = jmespath.search("FailureDetails.Message", described) or f"{order.id} is {described['Lifecycle']}."
            raise ResourceError(message, "NotStabilized", "NotStabilized")


class AssociationProvider(_FsxProvider):
    type = "AWS::FSx::DataRepositoryAssociation"
    update_call = "UpdateDataRepositoryAssociation"
    id_member = "AssociationId"
    id_path = "Association.AssociationId"
    attributes = {"ResourceARN": "Association.ResourceARN"}


class FileSystemProvider(_FsxProvider):
    type = "AWS::FSx::FileSystem"
    id_path = "FileSystem.FileSystemId"
    attributes = {
        "DNSName": "FileSystem.DNSName",
        "LustreMountName": "FileSystem.LustreConfiguration.MountName",
        "ResourceARN": "FileSystem.ResourceARN",
        "RootVolumeId": "FileSystem.OpenZFSConfiguration.RootVolumeId",
    }
    tagging = Tagging("ResourceARN", "ResourceARN")
    creates_with_tags = True
