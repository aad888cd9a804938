"""Lets a request list things while another adds to them, which otherwise gives a 500."""

import collections
import threading
from typing import Any

from localstack.services import moto
from localstack.services.stores import LocalAttribute
from localstack.utils.patch import patch

MOTO_LOCKS: dict[str, Any] = collections.defaultdict(threading.RLock)


class Snapshots:
    def values(self) -> Any:
        return list(super().values())  # type: ignore[misc]

    def items(self) -> Any:
        return list(super().items())  # type: ignore[misc]


SAFE_TO_LIST = {
    kind: type(kind.__name__, (Snapshots, kind), {}) for kind in (dict, collections.OrderedDict)
}


@patch(LocalAttribute.__init__)
def _list_from_a_snapshot(init: Any, attribute: Any, default: Any) -> None:
    init(attribute, SAFE_TO_LIST.get(default, default) if callable(default) else default)


@patch(moto.dispatch_to_moto)
def _one_request_at_a_time(dispatch: Any, context: Any) -> Any:
    # This also makes DynamoDB's check of a condition, and its write, one step.
    with MOTO_LOCKS[context.service.service_name]:
        return dispatch(context)
