"""AWS's refusals, which SeaweedFS does not give in the same way."""

import os

import pytest
from botocore.stub import Stubber

from modsift.core.errors import ModsiftError
from modsift.core.s3 import Bucket


@pytest.fixture
def denied(monkeypatch):
    """A bucket that denies the next read, and the stub that gives its answers."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("boto3.DEFAULT_SESSION", None)
    with Stubber((bucket := Bucket("s3://team/registry"))._client) as stub:
        stub.add_client_error("get_object", "AccessDenied", http_status_code=403)
        yield bucket, stub


def test_a_missing_key_without_the_right_to_list_names_that_right(denied):
    bucket, stub = denied
    stub.add_client_error("list_objects_v2", "AccessDenied", http_status_code=403)
    with pytest.raises(ModsiftError, match="Allow s3:ListBucket on arn:aws:s3:::team"):
        bucket.get("d/index.json")


def test_a_key_that_is_listed_needs_the_right_to_read(denied):
    bucket, stub = denied
    stub.add_response("list_objects_v2", {"Contents": [{"Key": "registry/d/index.json"}]})
    with pytest.raises(ModsiftError, match="Allow s3:GetObject"):
        bucket.get("d/index.json")


def test_a_key_that_is_not_listed_is_missing(denied):
    bucket, stub = denied
    stub.add_response("list_objects_v2", {"Contents": [{"Key": "registry/d/index.json.old"}]})
    assert bucket.get("d/index.json") is None
