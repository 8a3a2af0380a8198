"""The stopwatch: when each pod of a namespace came and went. It reads protobuf, which costs the server least."""

import contextlib
import threading
import time

from bench.api_server import ApiServer, Connection, Request
from bench.table import require

PROTOBUF = "application/vnd.kubernetes.protobuf"
LONGEST_WAIT = 300


def field(message: memoryview, *path: int) -> memoryview:
    """The nested field with these numbers. Every field up to it must have a length, as all do that are read here."""
    at = 0
    while True:
        number, size, shift = message[at] >> 3, 0, 0
        while shift == 0 or message[at] & 0x80:
            at += 1
            size |= (message[at] & 0x7F) << shift
            shift += 7
        value, at = message[at + 1 : at + 1 + size], at + 1 + size
        if number == path[0]:
            return field(value, *path[1:]) if path[1:] else value


class PodWatch:
    def __init__(self, api: ApiServer, namespace: str) -> None:
        self._path = f"/api/v1/namespaces/{namespace}/pods"
        self._version = api.call("GET", f"{self._path}?limit=1")["metadata"]["resourceVersion"]
        self._times: dict[tuple[str, str], list[float]] = {}
        self._awaited: tuple[list[float], int] = ([], 0)
        self._arrived = threading.Event()
        threading.Thread(target=self._follow, args=[Connection(api.tls)], daemon=True).start()

    def time_of(self, change: str, job: str, count: int) -> float:
        """Waits for that many pods to be ADDED or DELETED, of the jobs whose names are `job` and any number."""
        times = self._times.setdefault((change, job), [])
        self._arrived.clear()
        self._awaited = times, count
        require(len(times) >= count or self._arrived.wait(LONGEST_WAIT), f"only {len(times)} pods were {change}")
        return times[count - 1]

    def _follow(self, connection: Connection) -> None:
        with contextlib.suppress(OSError):  # The server is stopped under it.
            while True:  # The server drops a watcher that lags.
                pending = b""
                path = f"{self._path}?watch=true&resourceVersion={self._version}"
                for piece in connection.stream(Request("GET", path, accept=PROTOBUF)):
                    pending += piece
                    while len(pending) >= (end := 4 + int.from_bytes(pending[:4])):
                        self._note(memoryview(pending)[4:end])
                        pending = pending[end:]

    def _note(self, event: memoryview) -> None:
        # An event holds its object after four magic bytes, and that holds a pod, whose first field is its metadata.
        change, metadata = str(field(event, 1), "ascii"), field(field(event, 2, 1)[4:], 2, 1)
        require(change != "ERROR", "the stopwatch fell behind")
        self._version = str(field(metadata, 6), "ascii")
        job = str(field(metadata, 1), "ascii").partition("-")[0].rstrip("0123456789")
        times = self._times.setdefault((change, job), [])
        times.append(time.monotonic())
        if self._awaited[0] is times and len(times) == self._awaited[1]:
            self._arrived.set()
