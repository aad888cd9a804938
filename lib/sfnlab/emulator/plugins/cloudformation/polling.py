"""CloudFormation looks again at an unfinished resource within 50 ms, not after a second."""

from typing import Any

from localstack import config
from localstack.services.cloudformation.resource_provider import ResourceProviderExecutor
from localstack.utils.patch import patch

config.BOTO_WAITER_DELAY, config.BOTO_WAITER_MAX_ATTEMPTS = 0.01, 12_000


@patch(ResourceProviderExecutor.deploy_loop)
def _look_again_sooner(loop: Any, *args: Any, **kwargs: Any) -> Any:
    return loop(*args, **kwargs | {"sleep_time": 0.05})
