"""Fixtures for the real components that the service works with."""

import boto3
import pytest

from tests.processes import Processes, free_address, program
from tests.support import eventually


@pytest.fixture
def processes(tmp_path):
    with Processes(tmp_path) as started:
        yield started


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """Credentials that are good for nothing but the servers that tests start, and no way to find any others."""
    settings = {
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing-only",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "AWS_ENDPOINT_URL": f"http://{free_address()}",
    }
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return settings


@pytest.fixture
def minio(aws, processes, monkeypatch):
    """A boto3 client of a MinIO with the bucket `keys`. Its `process` is the server's."""
    address = free_address()
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://{address}")
    settings = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
    settings |= {"MINIO_ROOT_USER": aws["AWS_ACCESS_KEY_ID"], "MINIO_ROOT_PASSWORD": aws["AWS_SECRET_ACCESS_KEY"]}
    home = processes.directory / "minio"
    command = program("minio"), "server", home / "data", "--address", address, "--certs-dir", home / "certs"
    client = boto3.Session().client("s3")
    client.process = processes.start(*command, env=settings, listening=address)

    def has_bucket():
        try:
            return client.create_bucket(Bucket="keys")
        except client.exceptions.ClientError:
            return False

    eventually(has_bucket)
    return client
