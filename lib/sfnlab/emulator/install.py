"""Builds, on first use, the two locked environments that LocalStack needs."""

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path
from uv import find_uv_bin
lazy from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from sfnlab.emulator.errors import EmulatorError, needing_to_write

LOCK_FILE = Path(__file__).with_name("localstack.lock")
RUNTIME = ["boto3", "time-machine"]
# Run with -m, the module would pickle its own class, which dill cannot do on Python 3.15.
BUILD_INDEX = "from localstack.aws.spec import main; main()"


@dataclass(frozen=True)
class Installation:
    folder: Path

    @property
    def localstack_python(self) -> Path:
        return self.folder / "localstack" / "bin" / "python"

    @property
    def runtime_python(self) -> Path:
        """Runs functions and jobs. Like Lambda's, it has boto3 and nothing else."""
        return self.folder / "runtime" / "bin" / "python"

    @property
    def is_complete(self) -> bool:
        # The interpreter is a link, which dangles if the user removes that Python.
        return self.manifest.exists() and self.localstack_python.exists()

    @property
    def is_whole(self) -> bool:
        """Slower, and surer: every file that was installed is still there."""
        return self.is_complete and all(
            (self.folder / file).exists() for file in self.manifest.read_text("utf-8").splitlines()
        )

    @property
    def manifest(self) -> Path:
        return self.folder / "manifest.txt"


def ensure_installed(repair: bool = False) -> Installation:
    version = hashlib.sha256(LOCK_FILE.read_bytes()).hexdigest()[:12]
    version += f"-{sys.implementation.cache_tag}"
    installation = Installation(user_cache_path("sfnlab") / version)

    def is_ready() -> bool:
        return installation.is_whole if repair else installation.is_complete

    if not is_ready():
        with (
            needing_to_write(installation.folder.parent, "XDG_CACHE_HOME"),
            FileLock(installation.folder.with_suffix(".lock")),
        ):
            if not is_ready():
                _install(installation)
    return installation


def _install(installation: Installation) -> None:
    shutil.rmtree(installation.folder, ignore_errors=True)
    columns = SpinnerColumn(finished_text="✓"), TextColumn("{task.description}")
    everything = ["--no-deps", "-r", str(LOCK_FILE)]  # The lock overrides some of their bounds.
    with Progress(*columns, TimeElapsedColumn()) as progress:
        for title, python, packages in [
            ("1/3 Installing LocalStack (once)", installation.localstack_python, everything),
            ("2/3 Installing the Lambda runtime", installation.runtime_python, RUNTIME),
        ]:
            step = progress.add_task(title, total=1)
            _run(find_uv_bin(), "venv", "--no-project", "-p", sys.executable, python.parents[1])
            install = ["pip", "install", "--compile-bytecode", "-c", LOCK_FILE.as_uri()]
            _run(find_uv_bin(), *install, "--python", python, *packages)
            progress.advance(step)
        step = progress.add_task("3/3 Indexing AWS's services", total=1)
        (installation.folder / "usr/lib/localstack").mkdir(parents=True)
        settings = "OVERRIDE_IN_DOCKER=0", f"FILESYSTEM_ROOT={installation.folder}"
        _run("env", "-i", *settings, installation.localstack_python, "-c", BUILD_INDEX)
        progress.advance(step)
    files = [
        str(Path(folder, name).relative_to(installation.folder))
        for folder, _, names in os.walk(installation.folder)
        for name in names
        if not name.endswith(".pyc") and Path(folder, name).exists()
    ]
    installation.manifest.write_text("\n".join(files), "utf-8")


def _run(*command: str | Path) -> None:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise EmulatorError(
            "Could not install LocalStack, which needs the network this once. "
            f"{Path(command[0]).name} said:\n{result.stderr.strip()[-2000:]}"
        )
