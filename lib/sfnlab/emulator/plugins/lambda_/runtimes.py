"""Lambda's runtimes that are newer than this LocalStack."""

from localstack.services.lambda_.runtimes import ALL_RUNTIMES

ALL_RUNTIMES.extend(["python3.15", "nodejs26.x"])
