import shutil
from pathlib import Path

import boto3
import pytest


@pytest.fixture(scope="session")
def releases(tmp_path_factory):
    """The folder of each earlier pipeline: 0.1.0 is commit 88a4db5, and 0.2.0 is 8f0369f."""
    folders = {}
    for archive in Path(__file__).parent.glob("release-*.zip"):
        version = archive.stem.removeprefix("release-")
        folders[version] = tmp_path_factory.mktemp(f"release-{version}-")
        shutil.unpack_archive(archive, folders[version])
    return folders


@pytest.fixture
def table(lab):
    lab.client("dynamodb").create_table(
        TableName=lab.name("rows"),
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    return boto3.resource("dynamodb").Table(lab.name("rows"))
