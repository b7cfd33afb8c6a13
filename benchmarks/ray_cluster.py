"""A Ray cluster on this machine, which listens on loopback and contacts no other host."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch


@contextmanager
def local_cluster(*nodes: dict[str, str]) -> Iterator[Any]:
    """Yield a cluster with a node of one CPU for each set of environment variables, the head first."""
    with TemporaryDirectory() as folder, patch.dict(os.environ):
        # Even with usage statistics off, the head asks the clouds' metadata servers where it runs, unless it
        # finds this file, and reports once that they are off, unless it has no URL.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.pop("RAY_ADDRESS", None)
        os.environ.update(
            HOME=folder,
            RAY_TMPDIR=folder,
            RAY_USAGE_STATS_ENABLED="0",
            RAY_USAGE_STATS_REPORT_URL="",
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # or Ray swaps loopback for the machine's own address
        )
        from ray.cluster_utils import Cluster  # it reads the variables as it is imported

        cluster = Cluster()
        try:
            for variables in nodes:
                with patch.dict(os.environ, variables):
                    cluster.add_node(
                        num_cpus=1,
                        node_ip_address="127.0.0.1",
                        include_dashboard=False,
                        object_store_memory=10**9,
                    )
            yield cluster
        finally:
            cluster.shutdown()
