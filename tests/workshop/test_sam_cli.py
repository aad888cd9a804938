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

from sfnlab.emulator.install import ensure_installed
from workshop.test_stack import template  # noqa: F401

SAM = "aws-sam-cli==1.170.0"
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
    environment = user_cache_path("sfnlab") / SAM.replace("==", "-")
    if not (environment / "bin" / "sam").exists():
        python = ensure_installed().runtime_python  # sam build needs the functions' Python, and pip
        uv = find_uv_bin()
        subprocess.run([uv, "venv", "--clear", "--python", python, environment], check=True)
        overrides = environment / "overrides.txt"
        overrides.write_text("pydantic>=2.14")  # The one that it pins has no build for Python 3.15.
        install = [uv, "pip", "install", "--python", environment, "--overrides", overrides]
        subprocess.run([*install, SAM, "pip"], check=True)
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
