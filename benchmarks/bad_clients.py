"""A short request's latency while a bad client is at work: `bad_clients.py FAST`."""

import json
import resource
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPException
from multiprocessing import get_context
from statistics import median

import numpy as np

from load import server
from serve import traffic

ROUNDS, REQUESTS, PAUSE_SECONDS, RENEW_SECONDS = 3, 1000, 0.004, 3
_HEAD = b"POST /v1/score HTTP/1.1\r\nHost: localhost\r\n"
Client = Callable[[int], None]


def _post(connection: HTTPConnection, path: str, body: bytes) -> int:
    connection.request("POST", path, body)
    (reply := connection.getresponse()).read()
    return reply.status


def posting(path: str, values: object) -> Client:
    """Send it again as soon as the reply has come."""
    body = json.dumps(values, separators=(",", ":")).encode()

    def client(port: int) -> None:
        while True:
            with suppress(OSError, HTTPException), closing(HTTPConnection("127.0.0.1", port)) as connection:
                while True:
                    _post(connection, path, body)

    return client


def holding(count: int, sent: bytes) -> Client:
    """Open connections, send only this, and after a while start again."""

    def client(port: int) -> None:
        while True:
            with ExitStack() as stack:
                for _ in range(count):
                    with suppress(OSError):
                        stack.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(sent)
                time.sleep(RENEW_SECONDS)

    return client


def p99(port: int, texts: list[str]) -> float:
    seconds = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for text in texts[:REQUESTS]:
            body, start = json.dumps({"texts": [text]}).encode(), time.perf_counter()
            if (status := _post(connection, "/v1/score", body)) != 200:
                sys.exit(f"A short request got the status {status}.")
            seconds.append(time.perf_counter() - start)
            time.sleep(PAUSE_SECONDS)
    return 1000 * float(np.quantile(seconds, 0.99))


def beside(client: Client, port: int, texts: list[str]) -> float:
    (process := get_context("fork").Process(target=client, args=[port])).start()
    try:
        return p99(port, texts)
    finally:
        process.kill()
        process.join()
        time.sleep(0.5)


def main(fast: str) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    joined = " ".join(texts := traffic())
    long = [joined[start : start + 1000] for start in range(0, 300_000, 300)]
    clients = {
        "490,000 integers to `/v1/score`": posting("/v1/score", {"texts": [1] * 490_000}),
        "490,000 integers to `/v1/moderations`": posting("/v1/moderations", {"input": [1] * 490_000}),
        "1,030 silent connections": holding(1030, b""),
        "1,030 connections with half a header": holding(1030, _HEAD),
        "300 unfinished bodies of 1 MB": holding(
            300, _HEAD + b'Content-Length: 1000000\r\n\r\n{"texts":["' + b"a" * 990_000
        ),
        "1,000 texts of 1,000 characters": posting("/v1/score", {"texts": long}),
    }
    with server(f"modsift serve {fast}") as url:
        port, found = int(url.rpartition(":")[2]), {name: list[float]() for name in ("None", *clients)}
        p99(port, texts)
        for _ in range(ROUNDS):
            found["None"].append(p99(port, texts))
            for name, client in clients.items():
                found[name].append(beside(client, port, texts))
    print("| Bad client | p99 of a short request | × with none |\n|---|--:|--:|")
    for name, values in found.items():
        print(f"| {name} | {median(values):.2f} ms | {median(values) / median(found['None']):.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
