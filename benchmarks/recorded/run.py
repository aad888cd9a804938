"""Runs the Step Functions tests that the LocalStack project recorded on AWS, against our engine.

Usage: run.py CLONE [PYTEST ARGUMENTS], where CLONE is a git clone of LocalStack's repository.
With --as-recorded, the contradicted fields in exceptions.toml are compared too.
"""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

from uv import find_uv_bin

from sfnlab.emulator import process
from sfnlab.emulator.install import LOCK_FILE
from sfnlab.emulator.launch import PACKAGE, USUAL_PORT, launch

HERE = Path(__file__).parent.resolve()
WORK = HERE.parents[1] / "build" / "recorded"
RELEASE, SUITE = "v4.14.0", "tests/aws/services/stepfunctions/v2"
# The suite, and what its fixtures import.
FILES = [
    *("tests/__init__.py", "tests/conftest.py", "tests/aws/*.py", "tests/aws/templates/**"),
    *("tests/aws/files/**", "tests/aws/services/__init__.py"),
    *(
        f"tests/aws/services/{name}/**"
        for name in ("stepfunctions", "lambda_", "events", "apigateway")
    ),
]
TOOLS = [
    *("pytest", "pytest-xdist", "pytest-timeout", "pytest-httpserver", "pytest-rerunfailures"),
    *("localstack-snapshot==0.3.3", "httpx", "json5", "websocket-client"),
]


def prepare(clone: str) -> Path:
    """Unpacks the tests, and returns a Python that can run them."""
    patterns = [f":(glob){pattern}" for pattern in FILES]
    archive = subprocess.run(
        ["git", "-C", clone, "archive", RELEASE, *patterns], capture_output=True
    )
    if not clone or archive.returncode:
        sys.exit(f"Set LOCALSTACK_SOURCE to a git clone of LocalStack that has the tag {RELEASE}.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(WORK)
    python, uv = WORK / "env" / "bin" / "python", [find_uv_bin(), "-q"]
    install = [*uv, "pip", "install", "--compile-bytecode", "-p", python]
    subprocess.run(
        [*uv, "venv", "--allow-existing", "-p", sys.executable, WORK / "env"], check=True
    )
    subprocess.run([*install, "--no-deps", "-r", LOCK_FILE], check=True)
    subprocess.run([*install, *TOOLS], check=True)
    return python


def main(clone: str, *arguments: str) -> int:
    python = prepare(clone)
    connection = process.wait_until_ready(launch(WORK, WORK / "localstack.log"))
    try:
        if not connection.endpoint.endswith(f":{USUAL_PORT}"):
            sys.exit(f"The tests of API Gateway need port {USUAL_PORT}. Try sfnlab down.")
        settings = {
            "TEST_AWS_ENDPOINT_URL": connection.endpoint,
            "TEST_SKIP_LOCALSTACK_START": "1",
            "LOCALSTACK_HOST": connection.endpoint.removeprefix("http://"),
            "FILESYSTEM_ROOT": str(WORK / "files"),
            "OVERRIDE_IN_DOCKER": "0",
            "DISABLE_EVENTS": "1",
            "PYTHONPATH": f"{HERE}:{WORK}:{PACKAGE.parent}",
        }
        command = [python, "-m", "pytest", "-p", "selection", "-c", "/dev/null", "--rootdir", WORK]
        command += ["-q", "-n", "6", "--timeout", "90", "-W", "ignore", "-p", "no:cacheprovider"]
        command += ["--ignore", f"{SUITE}/services/test_ecs_task_service.py"]  # It pulls images.
        environment = connection.whole_environment() | settings
        return subprocess.run([*command, *arguments, SUITE], cwd=WORK, env=environment).returncode
    finally:
        process.stop(connection)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:] or [""]))
