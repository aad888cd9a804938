"""A SAM or CloudFormation template, deployed with its local code and definitions."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from botocore.exceptions import ClientError

from sfnlab.workshop.artifacts import Packager
from sfnlab.workshop.function_code import DeployError
lazy from sfnlab.workshop.lesson import Lesson

Parameters = Mapping[str, object]
# A test that called this address would leave the machine.
API_ON_AWS = re.compile(r"https?://(\w+)\.execute-api\.[\w.-]+(?::\d+)?")
CAPABILITIES = ["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"]


class Stack:
    """Deploys `template`, and returns when it is ready. It is deleted with its lab."""

    outputs: dict[str, str]
    resources: dict[str, str]
    """Each resource's physical id, which is what `!Ref` gives, by its logical id."""

    def __init__(
        self,
        lab: Lesson,
        template: str | os.PathLike[str],
        parameters: Parameters | None = None,
        name: str = "app",
    ) -> None:
        self.name = lab.name(name)
        self._lab, self._cloudformation = lab, lab.client("cloudformation")
        self._template, self._parameters = Path(template), dict(parameters or {})
        self._bucket = lab.name("code")
        lab.client("s3").create_bucket(Bucket=self._bucket)
        self._deploy("create_stack", "CREATE_COMPLETE")

    def __repr__(self) -> str:
        return f"<Stack {self.name}: {len(self.resources)} resources>"

    def update(
        self, template: str | os.PathLike[str] | None = None, parameters: Parameters | None = None
    ) -> None:
        """Deploys the files as they are now. A parameter that is not given keeps its value."""
        self._template = Path(template or self._template)
        self._parameters |= parameters or {}
        self._deploy("update_stack", "UPDATE_COMPLETE")

    def _deploy(self, operation: str, success: str) -> None:
        url = Packager(self._lab.client("s3"), self._bucket).template_url(self._template)
        try:
            getattr(self._cloudformation, operation)(
                StackName=self.name,
                TemplateURL=url,
                Parameters=[
                    {"ParameterKey": key, "ParameterValue": _as_text(value)}
                    for key, value in self._parameters.items()
                ],
                Capabilities=CAPABILITIES,
            )
        except ClientError as error:
            reason = error.response["Error"]["Message"]
            if not reason.startswith("No updates"):
                raise DeployError(f"{self._template} was refused: {reason}") from None
            return
        stack = self._lab.wait_for(self._settled, f"the stack {self.name}", seconds=120)
        if stack["StackStatus"] != success:
            raise DeployError("\n".join([f"{self._template} did not deploy.", *self._failures()]))
        local_api = rf"{self._lab.endpoint}/_aws/execute-api/\1"
        self.outputs = {
            output["OutputKey"]: API_ON_AWS.sub(local_api, str(output["OutputValue"]))
            for output in stack.get("Outputs", [])
        }
        self.resources = {
            resource["LogicalResourceId"]: resource.get("PhysicalResourceId", "")
            for resource in self._listed("list_stack_resources", "StackResourceSummaries[]")
        }

    def _settled(self) -> Any:
        (stack,) = self._cloudformation.describe_stacks(StackName=self.name)["Stacks"]
        return not stack["StackStatus"].endswith("IN_PROGRESS") and stack

    def _failures(self) -> list[str]:
        return [
            f"{event['LogicalResourceId']}: {event['ResourceStatusReason']}"
            for event in self._listed("describe_stack_events", "StackEvents[]")
            if "FAILED" in event["ResourceStatus"] and event.get("ResourceStatusReason")
        ]

    def _listed(self, operation: str, items: str) -> Iterator[dict[str, Any]]:
        pages = self._cloudformation.get_paginator(operation).paginate(StackName=self.name)
        yield from pages.search(items)


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_as_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
