"""S3 through boto3, which finds its own credentials, region and endpoint (AWS_ENDPOINT_URL)."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import boto3
from botocore import exceptions
from botocore.config import Config

from modsift.core.errors import ModsiftError, NetworkError
from modsift.core.files import Stored
from modsift.core.limits import check_size

_TRANSIENT = (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError)
_LOST_RACE = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")
_ACTIONS = {
    "GetObject": "Allow s3:GetObject on the objects in arn:aws:s3:::{}.",
    "PutObject": "Allow s3:PutObject on the objects in arn:aws:s3:::{}.",
    "ListObjectsV2": "Allow s3:ListBucket on arn:aws:s3:::{}. Without it, S3 also denies a read of a key "
    "that does not exist yet, as in a new registry.",
}


class Bucket:
    """The objects at or under an s3:// URL."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.name, _, self.prefix = url.partition("://")[2].partition("/")
        self.folder = self.prefix.rstrip("/") + "/" if self.prefix else ""
        retries = {"mode": os.environ.get("AWS_RETRY_MODE", "standard")}
        with self._errors():
            self._client = boto3.client("s3", config=Config(retries=retries, connect_timeout=10))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Only an error's code is shown: a server's message may repeat the access key."""
        try:
            yield
        except exceptions.ClientError as error:
            code = error.response["Error"]["Code"]
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            if status >= 500 or status in (408, 429):
                raise NetworkError(f"{self.url}: S3 is unavailable ({code}). Try again later.") from error
            action = _ACTIONS.get(error.operation_name) if code == "AccessDenied" else None
            advice = action.format(self.name) if action else "Check the URL and your AWS credentials."
            raise ModsiftError(f"{self.url}: S3 answered {code}. {advice}") from error
        except _TRANSIENT as error:
            raise NetworkError(
                f"Cannot reach {self.url} ({type(error).__name__}). Check the network and AWS_ENDPOINT_URL."
            ) from error
        except (exceptions.BotoCoreError, ValueError) as error:
            raise ModsiftError(f"{self.url}: {error}. Check the URL and your AWS settings.") from error

    def _is_listed(self, key: str) -> bool:
        """S3 denies a read of a missing key unless the caller may list the whole bucket."""
        page = self._client.list_objects_v2(Bucket=self.name, Prefix=key, MaxKeys=1)
        return any(each["Key"] == key for each in page.get("Contents", []))

    def listing(self) -> dict[str, str]:
        """Return the key and ETag of the object that the URL names, or else of each object under it."""
        with self._errors():
            if self.prefix != self.folder:
                try:
                    return {self.prefix: self._client.head_object(Bucket=self.name, Key=self.prefix)["ETag"]}
                except exceptions.ClientError as error:
                    # A reply to HEAD has no body, so only a listing can say what a 403 means.
                    code = error.response["Error"]["Code"]
                    if code != "404" and (code != "403" or self._is_listed(self.prefix)):
                        raise
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self.name, Prefix=self.folder
            )
            return {each["Key"]: each["ETag"] for page in pages for each in page.get("Contents", [])}

    def download(self, key: str, path: Path) -> None:
        with self._errors(), path.open("wb") as file:
            response = self._client.get_object(Bucket=self.name, Key=key)
            check_size(f"s3://{self.name}/{key}", response["ContentLength"])
            shutil.copyfileobj(response["Body"], file)

    def get(self, key: str) -> Stored | None:
        with self._errors():
            try:
                response = self._client.get_object(Bucket=self.name, Key=self.folder + key)
            except self._client.exceptions.NoSuchKey:
                return None
            except exceptions.ClientError as error:
                if error.response["Error"]["Code"] != "AccessDenied" or self._is_listed(self.folder + key):
                    raise
                return None
            return Stored(response["Body"].read(), response["ETag"])

    def swap(self, key: str, content: bytes, tag: str | None) -> bool:
        condition = {"IfMatch": tag} if tag else {"IfNoneMatch": "*"}
        with self._errors():
            try:
                self._client.put_object(Bucket=self.name, Key=self.folder + key, Body=content, **condition)
            except exceptions.ClientError as error:
                if error.response["Error"]["Code"] not in _LOST_RACE:
                    raise
                # When a reply is lost, boto3's retry collides with its own first attempt. Without a
                # retry, equal bytes are another writer's.
                retried = error.response["ResponseMetadata"]["RetryAttempts"] > 0
                current = self.get(key) if retried else None
                return current is not None and current.content == content
        return True
