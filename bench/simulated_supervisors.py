"""Simulated supervisors. Each reports and waits for directives as a real one does, but runs no command."""

import asyncio
import contextlib
import ipaddress
import json
import resource
import socket
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable

from bench.cluster import Manifest
from bench.reports import FIRST_REPORTS_PER_SECOND, REPORT_PORT, VITALS, request_head
from bench.table import require
from bench.workload import OWN_FAULT

HEARTBEAT_SECONDS, LONGEST_POLL_SECONDS, RETRY_SECONDS = 5, 25, 1
LONGEST_WAIT_SECONDS = 120
MOST_REPORTS_AT_ONCE = 4096  # So that this one process does not run out of descriptors.
# Each has an address of its own, as a pod has. The controller shares its room out by address.
FIRST_ADDRESS = ipaddress.IPv4Address("127.1.0.1")
LAST_WORDS = f'{OWN_FAULT}\ntrainingjob-supervisor: {{"cause":"Unknown","lostPeer":false}}\n'


class Supervisor:
    def __init__(self, crowd: "Crowd", number: int, pod: Manifest, token: str) -> None:
        self.name: str = pod["metadata"]["name"]
        self.process: Manifest = {"attempt": 1, "state": "Running"}
        self.started_at = {1: time.monotonic()}  # by attempt
        self.accepted: Manifest = {}  # the process in the last report that the controller took
        self.waiting = False  # its poll is sent, and not yet answered
        self._crowd, self._address = crowd, str(FIRST_ADDRESS + number)
        self._heads = {route: request_head(pod, token, route) for route in ("report", "directive")}
        self._directive: Manifest = {}
        self._news = asyncio.Event()

    def fail(self) -> None:
        self._become(self.process | {"state": "Ended", "exitCode": 1, "terminationMessage": LAST_WORDS})

    async def save_checkpoint(self) -> None:
        step = self._crowd.step()
        await self._report(checkpoint={"path": f"/checkpoints/{step}", "step": step})

    async def keep_reporting(self, delay: float) -> None:
        await asyncio.sleep(delay)
        while True:
            self._news.clear()
            await self._report()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    await self._news.wait()

    async def keep_polling(self) -> None:
        while True:
            known, asked_at = self._directive, time.monotonic()
            answer = await self._post_until_taken("directive", known)
            early = time.monotonic() - asked_at < LONGEST_POLL_SECONDS - 1
            if self._obey(answer) == known and early:
                self._crowd.mishaps["a poll answered early with no news"] += 1
                await asyncio.sleep(RETRY_SECONDS)

    async def _report(self, **more: Manifest) -> None:
        async with self._crowd.report_slots:
            process = self.process
            step = {"step": self._crowd.step()} if process["state"] == "Running" else {}
            answer = await self._post_until_taken("report", step | more | {"supervisor": VITALS | {"process": process}})
        self.accepted = process
        self._obey(answer)

    def _become(self, process: Manifest) -> None:
        if process != self.process:
            self.process = process
            self._news.set()

    def _obey(self, answer: Manifest) -> Manifest:
        """Returns the answer's directive, as a poll would repeat it."""
        if not (directive := answer.get("directive")):
            return self._directive
        order, attempt, own = directive["order"], directive["attempt"], self.process["attempt"]
        require(order != "Exit", f"{self.name} was told to exit")
        if order == "Stop" and attempt >= own:
            self._become((self.process if attempt == own else {}) | {"attempt": attempt, "state": "Stopped"})
        elif order == "Run" and attempt > own and "run" in directive:
            self.started_at[attempt] = time.monotonic()
            self._become({"attempt": attempt, "state": "Running"})
        self._directive = {"order": order, "attempt": attempt}
        return self._directive

    async def _post_until_taken(self, route: str, body: Manifest) -> Manifest:
        text = json.dumps(body)
        request = f"{self._heads[route]}Content-Length: {len(text)}\r\n\r\n{text}".encode()
        while True:
            head, _, content = (await self._exchange(request, is_poll=route == "directive")).partition(b"\r\n\r\n")
            status = head[9:12].decode()
            if status == "200":
                answer: Manifest = json.loads(content)
                return answer
            require(status in ("", "429", "503"), f"/{route} of {self.name} was answered with {status} {content!r}")
            self._crowd.mishaps[f"/{route} answered with {status or 'nothing'}"] += 1
            await asyncio.sleep(RETRY_SECONDS)

    async def _exchange(self, request: bytes, is_poll: bool) -> bytes:
        """On a connection of its own, and a bare socket: asyncio's streams would take CPU from the controller."""
        loop, answer = asyncio.get_running_loop(), b""
        with socket.socket() as connection:
            connection.setblocking(False)
            connection.bind((self._address, 0))
            with contextlib.suppress(ConnectionError, TimeoutError):
                await loop.sock_connect(connection, ("127.0.0.1", REPORT_PORT))
                await loop.sock_sendall(connection, request)
                self.waiting |= is_poll
                while piece := await loop.sock_recv(connection, 4096):
                    answer += piece
        if is_poll:
            self.waiting = False
        return answer


class Crowd:
    def __init__(self, pods: list[Manifest], tokens: list[str]) -> None:
        self.mishaps: Counter[str] = Counter()
        self.report_slots = asyncio.Semaphore(MOST_REPORTS_AT_ONCE)
        self.supervisors = [
            Supervisor(self, number, *each) for number, each in enumerate(zip(pods, tokens, strict=True))
        ]
        self._began_at = time.monotonic()

    def step(self) -> int:
        return 1 + int(10 * (time.monotonic() - self._began_at))

    async def until_all(self, what: str, holds: Callable[[Supervisor], object]) -> None:
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while not all(map(holds, self.supervisors)):
            if time.monotonic() > deadline:
                done = sum(bool(holds(supervisor)) for supervisor in self.supervisors)
                require(False, f"only {done} supervisors {what}; mishaps: {dict(self.mishaps)}")
            await asyncio.sleep(0.1)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Lets them report, one after another, and then has all open their polls at once."""
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        needed = len(self.supervisors) + min(len(self.supervisors), MOST_REPORTS_AT_ONCE) + 100
        require(most_files >= needed, f"raise `ulimit -Hn` to {needed}")
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        async with asyncio.TaskGroup() as group:
            tasks = [
                group.create_task(supervisor.keep_reporting(delay=number / FIRST_REPORTS_PER_SECOND))
                for number, supervisor in enumerate(self.supervisors)
            ]
            await self.until_all("had a report accepted", lambda supervisor: supervisor.accepted)
            self.mishaps.clear()  # The controller may put off a token that it has yet to review.
            tasks += [group.create_task(supervisor.keep_polling()) for supervisor in self.supervisors]
            await self.until_all("were waiting at once", lambda supervisor: supervisor.waiting)
            yield
            for task in tasks:
                task.cancel()
