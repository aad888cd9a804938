"""Sets up the slow job of lessons 01 to 03, so that their cells can be about the workflow."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from sfnlab.workshop.execution import Execution
from sfnlab.workshop.lesson import Lesson

SCRIPT = Path(__file__).with_name("report_script.py")


class ReportJob:
    """A bucket, and an ECS task that writes to it. `name` names it on every service."""

    def __init__(self, lab: Lesson, hours: float) -> None:
        self._lab = lab
        self.name = self.bucket = self.cluster = lab.name("reports")
        self._settings = {"BUCKET": self.bucket, "SECONDS": str(hours * 3600)}
        self._container = {
            "image": "python:3.15",
            "command": ["python", "-c", SCRIPT.read_text()],
            "environment": [{"name": key, "value": value} for key, value in self._settings.items()],
        }
        lab.client("s3").create_bucket(Bucket=self.bucket)
        lab.client("ecs").create_cluster(clusterName=self.cluster)
        lab.client("ecs").register_task_definition(
            family=self.name,
            taskRoleArn=lab.role,
            containerDefinitions=[{"name": "main", **self._container}],
        )

    def register_with_batch_and_glue(self) -> None:
        batch = self._lab.client("batch")
        batch.create_job_queue(jobQueueName=self.name, priority=1)
        batch.register_job_definition(
            jobDefinitionName=self.name, type="container", containerProperties=self._container
        )
        self._lab.client("s3").put_object(Bucket=self.bucket, Key="job.py", Body=SCRIPT.read_text())
        self._lab.client("glue").create_job(
            Name=self.name,
            Role=self._lab.role,
            Command={"Name": "pythonshell", "ScriptLocation": f"s3://{self.bucket}/job.py"},
            DefaultArguments={f"--{key}": value for key, value in self._settings.items()},
        )

    def ecs_parameters(self, *environment: dict[str, str]) -> dict[str, Any]:
        """The parameters of `ecs:runTask` as lesson 01 spells them out, with more variables."""
        variables = [
            {"Name": "MONTH", "Value.$": "$.month"},
            {"Name": "REPORT", "Value.$": "$$.Execution.Name"},
            *environment,
        ]
        return {
            "Cluster": self.cluster,
            "TaskDefinition": self.name,
            "Overrides": {"ContainerOverrides": [{"Name": "main", "Environment": variables}]},
        }

    def then_look_for_report(self, build_report: dict[str, Any]) -> dict[str, Any]:
        """Lesson 01's definition, with this as its first state."""
        look_for_report = {
            "Type": "Task",
            "Resource": "arn:aws:states:::aws-sdk:s3:listObjectsV2",
            "Parameters": {"Bucket": self.bucket, "Prefix.$": "$$.Execution.Name"},
            "ResultSelector": {"reports_found.$": "$.KeyCount"},
            "End": True,
        }
        return {
            "StartAt": "Build report",
            "States": {
                "Build report": {"Type": "Task", **build_report, "Next": "Look for report"},
                "Look for report": look_for_report,
            },
        }

    def stopped_task(self, run: Execution) -> Any:
        """Skips to the end of the ECS task that this execution started, and describes it."""
        self._lab.skip(until=run)
        answers = [
            event.get("taskSubmittedEventDetails") or event.get("taskSucceededEventDetails")
            for event in run.history
        ]
        if not any(answers):
            raise TimeoutError(f"There is no ECS task to wait for. {run!r}")
        arn = json.loads(next(filter(None, answers))["output"])["Tasks"][0]["TaskArn"]

        def task() -> Any:
            ecs = self._lab.client("ecs")
            return ecs.describe_tasks(cluster=self.cluster, tasks=[arn])["tasks"][0]

        self._lab.skip(until=lambda: task()["lastStatus"] == "STOPPED")
        return task()

    def span(self, run: Execution) -> dict[str, tuple[datetime, datetime]]:
        """When that task really ran, as a row for a timeline."""
        task = self.stopped_task(run)
        return {"the ECS task": (task["startedAt"], task["stoppedAt"])}
