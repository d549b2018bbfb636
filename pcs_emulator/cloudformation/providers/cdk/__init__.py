"""Built-in answers for the CDK's stock custom resources, whose own handlers need Node or the AWS CLI."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import ValidationError

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.cdk import adjustments, buckets, sdk_call

Answer = Callable[[AccountClient, dict[str, Any]], dict[str, Any]]

ANSWERS: dict[str, Answer] = {
    "Custom::AWS": sdk_call.answer,
    "Custom::CDKBucketDeployment": buckets.deploy,
    "Custom::LogRetention": adjustments.retain_logs,
    "Custom::S3AutoDeleteObjects": buckets.auto_delete,
    "Custom::VpcRestrictDefaultSG": adjustments.restrict_default_group,
}


def answer_for(event: dict[str, Any]) -> Answer | None:
    # An AwsCustomResource may be given any type name, but always has this property.
    is_sdk_call = "InstallLatestAwsSdk" in event["ResourceProperties"]
    answer = ANSWERS.get("Custom::AWS" if is_sdk_call else event["ResourceType"])
    return partial(_checked, answer) if answer else None


def _checked(answer: Answer, client: AccountClient, event: dict[str, Any]) -> dict[str, Any]:
    try:
        return answer(client, event)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ResourceError(f"{'.'.join(map(str, problem['loc'])) or 'The call'}: {problem['msg']}") from None
