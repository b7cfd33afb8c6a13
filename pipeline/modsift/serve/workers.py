"""Several processes on one port.

The first process accepts each connection, and hands it to the next worker that is alive. Left to accept for
themselves, one worker may take all of a client's lasting connections.
"""

import asyncio
import os
import select
import shutil
import signal
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.process import BaseProcess
from tempfile import TemporaryDirectory

from prometheus_client.multiprocess import mark_process_dead

from modsift.core.cores import THREADS, usable_cores
from modsift.core.errors import ModsiftError, message_of
from modsift.serve.connections import Connection
from modsift.serve.live import log
from modsift.serve.metrics import SHARED
from modsift.serve.process import GRACE_SECONDS, Server, Started, introduction, listen, start_logging
from modsift.serve.service import Service
from modsift.serve.settings import ServeSettings

QUIET_SECONDS, DEAD_SECONDS, RESTART_SECONDS = 2, 30, 3
"""A worker that is quiet for so long gets no connection, or is killed. One that fails to start waits."""
_BEAT = b"\0"
"""A worker writes its introduction or its error, and then this for as long as it serves."""


class _WorkerServer(Server):
    def __init__(self, service: Service, channel: socket.socket) -> None:
        super().__init__(service)
        self._service, self._channel, self._opening = service, channel, set[asyncio.Task[None]]()

    async def _open(self, client: socket.socket) -> None:
        with suppress(OSError):  # the client has gone already
            await asyncio.get_running_loop().connect_accepted_socket(
                lambda: Connection(self.config, self.server_state, self.lifespan.state), client
            )

    def _take(self) -> None:
        message, descriptors = b"", list[int]()
        with suppress(ConnectionError):
            message, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        for descriptor in descriptors:
            task = asyncio.create_task(self._open(socket.socket(fileno=descriptor)))
            self._opening.add(task)
            task.add_done_callback(self._opening.discard)
        if not message:  # the first process was killed
            asyncio.get_running_loop().remove_reader(self._channel)
            shutil.rmtree(os.environ[SHARED], ignore_errors=True)
            self.should_exit = True

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        asyncio.get_running_loop().add_reader(self._channel, self._take)

    async def on_tick(self, counter: int) -> bool:
        self._service.measure()
        with suppress(OSError):
            self._channel.send(_BEAT, socket.MSG_DONTWAIT)
        return await super().on_tick(counter)


def _work(
    sources: Mapping[str, str], settings: ServeSettings, url: str, number: int, channel: socket.socket
) -> None:
    start_logging()
    with suppress(KeyboardInterrupt, ConnectionError):
        try:
            service = Service(sources, settings, number)
            server = _WorkerServer(service, channel)
        except (ModsiftError, OSError) as error:
            return channel.sendall(message_of(error).encode(errors="replace"))
        channel.sendall(introduction(service, url).encode(errors="replace"))
        server.run()


@dataclass
class _Worker:
    process: BaseProcess
    channel: socket.socket
    said: bytes = b""
    heard: float = 0
    """When it last gave a sign of life, or 0 while it starts."""


class _Supervisor:
    def __init__(
        self, sources: Mapping[str, str], settings: ServeSettings, url: str, count: int, started: Started
    ) -> None:
        self._arguments, self._count, self._started = (sources, settings, url), count, lambda: started(url)
        self._workers: dict[int, _Worker] = {}
        self._due, self._turn, self._announced = dict.fromkeys(range(count), 0.0), 0, False

    def _start(self, number: int) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            process = get_context("spawn").Process(target=_work, args=(*self._arguments, number, theirs))
            process.start()
        ours.setblocking(False)
        self._workers[number] = _Worker(process, ours)

    def _bury(self, number: int) -> None:
        worker = self._workers.pop(number)
        worker.channel.close()
        worker.process.kill()
        worker.process.join()
        mark_process_dead(worker.process.pid)
        cause = "It has ended." if worker.heard or not worker.said else worker.said.decode(errors="replace")
        if not self._announced:
            raise ModsiftError(cause if worker.said else "A worker ended while it started.")
        log.warning("Replacing worker %d. %s", number, cause)
        self._due[number] = time.monotonic() + (0 if worker.heard else RESTART_SECONDS)

    def _hear(self, number: int) -> None:
        worker, received = self._workers[number], b""
        with suppress(ConnectionError):
            received = worker.channel.recv(1 << 16)
        if not received:
            return self._bury(number)
        worker.said += received.rstrip(_BEAT)
        worker.heard = time.monotonic() if received.endswith(_BEAT) else worker.heard
        if not self._announced and all(each.heard for each in self._workers.values()):
            print(worker.said.decode(), f"{self._count} workers share the port.", sep="\n", flush=True)
            self._announced = True
            self._started()

    def _hand_over(self, listener: socket.socket, alive: list[socket.socket]) -> None:
        free = select.select([], alive, [], QUIET_SECONDS)[1]
        with suppress(OSError), listener.accept()[0] as client:
            for _ in free:
                self._turn += 1
                with suppress(OSError):  # that worker has just died
                    socket.send_fds(free[self._turn % len(free)], [_BEAT], [client.fileno()])
                    return

    def run(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        while True:
            now = time.monotonic()
            for number in [each for each, due in self._due.items() if due <= now]:
                del self._due[number]
                self._start(number)
            channels = {each.channel: number for number, each in self._workers.items()}
            alive = [each.channel for each in self._workers.values() if each.heard > now - QUIET_SECONDS]
            # While no worker can take them, connections wait in the kernel.
            readable = select.select([*channels, listener] if alive else list(channels), [], [], 1)[0]
            if listener in readable:
                self._hand_over(listener, alive)
            for channel in channels.keys() & readable:
                self._hear(channels[channel])
            for number in [k for k, each in self._workers.items() if 0 < each.heard < now - DEAD_SECONDS]:
                self._bury(number)

    def stop(self) -> None:
        for worker in self._workers.values():
            worker.process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS + 5
        for worker in self._workers.values():
            worker.process.join(max(deadline - time.monotonic(), 0))
            worker.process.kill()


def run_workers(
    sources: Mapping[str, str], settings: ServeSettings, host: str, port: int, count: int, started: Started
) -> None:
    """Serve until stopped."""
    listener, url = listen(host, port, settings)
    os.environ.setdefault(THREADS, str(max(usable_cores() // count, 1)))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory(prefix="modsift-metrics-") as os.environ[SHARED], suppress(KeyboardInterrupt):
        supervisor = _Supervisor(sources, settings, url, count, started)
        try:
            supervisor.run(listener)
        finally:
            listener.close()
            supervisor.stop()
