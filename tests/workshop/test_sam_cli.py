"""AWS's own SAM CLI, against `sfnlab env`."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from platformdirs import user_cache_path
from uv import find_uv_bin

from workshop.test_stack import template  # noqa: F401

SAM = "aws-sam-cli==1.170.0"
PYTHON = "3.14"  # The newest runtime that it can build, for which it needs that Python and pip.
SCRIPT = """
set -e
trap 'sfnlab down' EXIT
eval "$(sfnlab env)"
sam build
sam deploy --stack-name app --resolve-s3 --capabilities CAPABILITY_IAM \
    --parameter-overrides Greeting=Hello
"$PYTHON" -c "$START" > output.json
"""
START = """
import boto3, time
sfn = boto3.client("stepfunctions")
[machine] = sfn.list_state_machines()["stateMachines"]
run = sfn.start_execution(stateMachineArn=machine["stateMachineArn"], input='{"name": "you"}')
while (found := sfn.describe_execution(executionArn=run["executionArn"]))["status"] == "RUNNING":
    time.sleep(0.1)
print(found["output"])
"""


def sam_folder():
    """It pins its own dependencies, so it gets an environment of its own."""
    environment = user_cache_path("sfnlab") / f"{SAM.replace('==', '-')}-{PYTHON}"
    if not (environment / "bin" / "sam").exists():
        pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
        python = next(pyenv.glob(f"versions/{PYTHON}*/bin/python3"), PYTHON)  # or uv finds one
        uv = find_uv_bin()
        subprocess.run(
            [uv, "venv", "--clear", "--no-project", "-p", python, environment], check=True
        )
        subprocess.run([uv, "pip", "install", "--python", environment, SAM, "pip"], check=True)
    return environment / "bin"


@pytest.mark.slow
def test_sam_build_and_deploy(template):  # noqa: F811
    (template.parent / "src/requirements.txt").write_text("standardwebhooks\n")
    (template.parent / "sam").mkdir()  # a recent check keeps it from looking for a newer version
    (template.parent / "sam/metadata.json").write_text(
        json.dumps({"lastVersionCheck": time.time()})
    )
    folders = [sam_folder(), Path(sys.executable).parent, os.environ["PATH"]]
    settings = {
        "PATH": os.pathsep.join(map(str, folders)),
        "SFNLAB_HOME": str(template.parent / "home"),
        "SAM_CLI_TELEMETRY": "0",
        "__SAM_CLI_APP_DIR": str(template.parent / "sam"),
        "PYTHON": sys.executable,
        "START": START,
    }
    done = subprocess.run(
        ["bash", "-c", SCRIPT],
        cwd=template.parent,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads((template.parent / "output.json").read_text()) == "Hello you"
