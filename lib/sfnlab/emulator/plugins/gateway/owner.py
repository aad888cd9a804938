"""A lesson's LocalStack ends with the process that started it, however that ends."""

import _thread
import os
import shutil


def _end_with_owner() -> None:
    os.read(0, 1)  # the owner holds this pipe open, and writes nothing
    shutil.rmtree(os.environ["FILESYSTEM_ROOT"], ignore_errors=True)
    os._exit(0)


if os.environ["SFNLAB_OWNED"]:
    _thread.start_new_thread(_end_with_owner, ())  # a thread that the clock does not count
