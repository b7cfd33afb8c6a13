"""From `modsift serve` to the first reply to a client of Perspective: `first_reply.py [OPTION ...]`.

Each round has an empty cache for Numba, as the first start after an install has.
"""

import json
import os
import subprocess
import sys
import time
import urllib.request
from statistics import median
from tempfile import TemporaryDirectory

import psutil

ROUNDS = 3
BODY = {"comment": {"text": "Thank you for the clear guide."}, "requestedAttributes": {"TOXICITY": {}}}


def first_reply(options: list[str]) -> tuple[float, float]:
    """Return the seconds on the clock, and those of the server's processes on the CPU."""
    command = [sys.executable, "-m", "modsift", "serve", "--port", "0", *options]
    with TemporaryDirectory() as cache:
        start, variables = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
        with psutil.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split()[-1]
                urllib.request.urlopen(f"{url}/v1alpha1/comments:analyze", json.dumps(BODY).encode()).close()
                seconds = time.perf_counter() - start
                return seconds, sum(sum(each.cpu_times()[:2]) for each in [server, *server.children()])
            finally:
                server.terminate()


if __name__ == "__main__":
    clock, cpu = map(median, zip(*(first_reply(sys.argv[1:]) for _ in range(ROUNDS)), strict=True))
    print(f"The first reply came after {clock:.2f} s, and took {cpu:.2f} s of CPU time.")
