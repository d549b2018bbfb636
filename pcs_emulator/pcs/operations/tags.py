"""Operations on tags."""

from pcs_emulator.api import models
from pcs_emulator.api.errors import ResourceNotFoundException
from pcs_emulator.pcs.rules import quotas
from pcs_emulator.pcs.store.state import Context


def tag_resource(context: Context, request: models.TagResourceRequest) -> models.TagResourceResponse:
    tags = _tags_of(context, request.resource_arn)
    quotas.check_tags(context, tags | request.tags)
    tags.update(request.tags)
    return models.TagResourceResponse()


def untag_resource(context: Context, request: models.UntagResourceRequest) -> models.UntagResourceResponse:
    tags = _tags_of(context, request.resource_arn)
    for key in request.tag_keys:
        tags.pop(key, None)
    return models.UntagResourceResponse()


def list_tags_for_resource(
    context: Context, request: models.ListTagsForResourceRequest
) -> models.ListTagsForResourceResponse:
    return models.ListTagsForResourceResponse(tags=_tags_of(context, request.resource_arn))


def _tags_of(context: Context, arn: str) -> dict[str, str]:
    if not (resource := context.region.by_arn(arn)):
        # As recorded: a member that the model lacks, in place of the two that it requires.
        raise ResourceNotFoundException("Resource cannot be found.", resourceArn=arn)
    return resource.tags
