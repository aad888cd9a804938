"""Starts a LocalStack process: its socket, its settings and its folder."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

from sfnlab.emulator.connection import Connection
from sfnlab.emulator.install import ensure_installed

MODULE = "sfnlab.emulator.plugins"
SCRATCH_PREFIX = "sfnlab-localstack-"
USUAL_PORT = 4566
PACKAGE = Path(__file__).parents[1]
OUR_PROVIDERS = (
    *("BATCH", "CLOUDFORMATION", "DYNAMODB", "ECS", "EVENTS", "GLUE", "LAMBDA", "LOGS"),
    "STEPFUNCTIONS",
)

SETTINGS = {
    "GATEWAY_SERVER": "loopback",
    "LAMBDA_RUNTIME_EXECUTOR": "process",
    "SQS_ENDPOINT_STRATEGY": "path",
    "OVERRIDE_IN_DOCKER": "0",  # or, in a container, it writes to /var/lib and /etc
    "DNS_ADDRESS": "0",
    "DISABLE_EVENTS": "1",
    "SKIP_SSL_CERT_DOWNLOAD": "1",
    "DISABLE_CORS_CHECKS": "1",  # the guard plugin is stricter
    "LS_LOG": "warn",
    "TZ": "UTC",
    **{f"PROVIDER_OVERRIDE_{service}": "sfnlab" for service in OUR_PROVIDERS},
}


def launch(folder: Path, log: Path | None = None) -> Connection:
    """Returns at once. Requests queue on the socket until LocalStack is ready for them.

    Its files go in a new folder inside `folder`. With no `log` it is this process's own: it keeps
    its log with those files, leaves the usual port free, and ends when this process does.
    """
    installation, is_owned = ensure_installed(), log is None
    scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=folder))
    log = log or scratch / "localstack.log"
    # LocalStack's Python must see this package and its entry points, but none of its neighbours.
    path = scratch / "path"
    (path / "sfnlab-0.dist-info").mkdir(parents=True)
    (path / "sfnlab-0.dist-info" / "METADATA").write_text("Name: sfnlab\nVersion: 0\n")
    shutil.copy(PACKAGE / "emulator/plugins/entry_points.txt", path / "sfnlab-0.dist-info")
    (path / "sfnlab").symlink_to(PACKAGE)
    (scratch / "usr").symlink_to(installation.folder / "usr")  # holds its index of AWS's services

    with _listen(0 if is_owned else USUAL_PORT) as listener, log.open("w") as output:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        connection = Connection(f"http://{address}", secrets.token_hex(24))
        environment = {
            **SETTINGS,
            **connection.aws_environment(),
            "GATEWAY_LISTEN": address,
            "LOCALSTACK_HOST": address,
            "FILESYSTEM_ROOT": str(scratch),
            "HOME": str(scratch),
            "TMPDIR": str(scratch),
            "PATH": os.defpath,
            "PYTHONPATH": str(path),
            "PYTHONUNBUFFERED": "1",
            "SFNLAB_LOG": str(log),
            "SFNLAB_OWNED": "yes" if is_owned else "",
            "SFNLAB_SECRET": connection.secret,
            "SFNLAB_LISTENER_FD": str(listener.fileno()),
            "SFNLAB_RUNTIME_PYTHON": str(installation.runtime_python),
        }
        process = subprocess.Popen(
            [installation.localstack_python, "-m", MODULE],
            env=environment,
            cwd=scratch,
            stdin=subprocess.PIPE if is_owned else subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie in a kernel
    return Connection(connection.endpoint, connection.secret, process.pid, log)


def remove_scratch(folder: Path) -> None:
    """Deletes the folder only if `launch` made it."""
    if folder.name.startswith(SCRATCH_PREFIX) and (folder / "path" / "sfnlab").is_symlink():
        shutil.rmtree(folder, ignore_errors=True)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=1024)
    except OSError:
        return socket.create_server(("127.0.0.1", 0), backlog=1024)
