"""Runs LocalStack with our plugins."""

import logging
from importlib import import_module

from sfnlab.emulator.plugins.sandbox.offline import refuse_other_hosts

refuse_other_hosts()
# It would warn that TMPDIR and our Lambda provider are ignored. Both are in use.
logging.getLogger("localstack.deprecations").disabled = True
# These prepare the process, so they come before LocalStack starts a thread or loads a service.
for _module in "gateway.owner", "clock", "gateway.startup", "gateway.concurrency":
    import_module(f"{__package__}.{_module}")

import_module(f"{__package__}.gateway.chain")
import_module("localstack.runtime.main").main()
