"""Zips a Python function's folder with what its requirements.txt names, as `sam build` does."""

import hashlib
import io
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from platformdirs import user_cache_path
from uv import find_uv_bin

Files = dict[str, Path]  # by path in the zip
IN_THE_RUNTIME = ("boto3", "botocore")
NOT_CODE = {"__pycache__", "node_modules"}
MAX_MEGABYTES = 250  # Lambda's limit on unzipped code


class DeployError(RuntimeError):
    """Why a template did not deploy, in words for its owner."""


def function_zip(code: Path, prefix: str = "") -> bytes:
    """`code` is a folder, one module, or a finished zip. `prefix` is a folder in the zip."""
    if code.is_file():
        return code.read_bytes() if zipfile.is_zipfile(code) else zip_of({code.name: code})
    files = _required(code / "requirements.txt") | dict(_files_in(code))
    if sum(path.stat().st_size for path in files.values()) > MAX_MEGABYTES * 2**20:
        raise DeployError(f"{code} is larger than Lambda's limit of {MAX_MEGABYTES} MB.")
    return zip_of({prefix + name: path for name, path in files.items()})


def with_packages(sources: Mapping[str, str], *packages: str) -> bytes:
    """A zip of `sources`, by path, with packages that are installed in this Python."""
    return zip_of({**_copied([Requirement(package) for package in packages]), **sources})


def zip_of(files: Mapping[str, Path | str | bytes]) -> bytes:
    """The same files give the same bytes, so an update leaves unchanged functions alone."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o755 << 16
            data = content.read_bytes() if isinstance(content, Path) else content
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def _files_in(folder: Path) -> Iterator[tuple[str, Path]]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        folders[:] = [name for name in folders if _holds_code(here / name)]
        for path in (here / name for name in names):
            if path.is_file():
                yield path.relative_to(folder).as_posix(), path


def _holds_code(folder: Path) -> bool:
    is_environment = (folder / "pyvenv.cfg").exists()
    return not (folder.name.startswith(".") or folder.name in NOT_CODE or is_environment)


def _required(requirements: Path) -> Files:
    """Packages are copied from this Python where they can be, which needs no network."""
    if not requirements.is_file():
        return {}
    lines = [
        line.partition(" #")[0].strip() for line in requirements.read_text("utf-8-sig").splitlines()
    ]
    try:
        return _copied([Requirement(line) for line in lines if line and line[0] != "#"])
    except InvalidRequirement, metadata.PackageNotFoundError:
        return dict(_files_in(_installed(requirements)))


def _copied(wanted: list[Requirement]) -> Files:
    files: Files = {}
    seen = set(IN_THE_RUNTIME)
    for requirement in wanted:
        name, marker = canonicalize_name(requirement.name), requirement.marker
        if name in seen or (marker and not marker.evaluate()):
            continue
        seen.add(name)
        package = metadata.distribution(name)
        is_pure = "Root-Is-Purelib: true" in (package.read_text("WHEEL") or "")
        own = [file for file in package.files or [] if file.parts[0] != ".."]
        is_editable = any(file.suffix == ".pth" for file in own)
        fits = package.version in requirement.specifier and not requirement.extras
        if not (is_pure and fits) or is_editable or requirement.url:
            raise metadata.PackageNotFoundError(name)
        files |= {file.as_posix(): Path(file.locate()) for file in own if file.suffix != ".pyc"}
        wanted += map(Requirement, package.requires or [])
    return files


def _installed(requirements: Path) -> Path:
    """Installs them for the functions' Python, once for each requirements.txt."""
    cache = user_cache_path("sfnlab") / f"requirements-{sys.implementation.cache_tag}"
    folder = cache / hashlib.sha256(requirements.read_bytes()).hexdigest()[:16]
    if folder.exists():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        target = Path(scratch, "packages")
        install = [find_uv_bin(), "pip", "install", "--python", sys.executable]
        result = subprocess.run(
            [*install, "--target", str(target), "-r", requirements.name],
            cwd=requirements.parent,
            capture_output=True,
            text=True,
        )
        if result.returncode:
            raise DeployError(f"Could not install {requirements}:\n{result.stderr.strip()[-2000:]}")
        if not folder.exists():  # another test may have finished first
            target.rename(folder)
    return folder
