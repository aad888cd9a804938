"""A function sees the layers that were published here. One of AWS's would need a download."""

from typing import Any

from localstack.services.lambda_.provider import LambdaProvider
from localstack.utils.patch import patch

from sfnlab.emulator.plugins.gateway.unsupported import not_supported


@patch(LambdaProvider._validate_layers)
def _refuse_shared_layers(validate: Any, *args: Any, **kwargs: Any) -> None:
    try:
        validate(*args, **kwargs)
    except NotImplementedError:
        raise not_supported(
            "A layer from another account", "Put its packages in the zip."
        ) from None
