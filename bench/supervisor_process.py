"""What the supervisor costs, as a process of this machine."""

import contextlib
import http.server
import json
import os
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bench.machine import ROOT, cpu_seconds
from bench.table import Table, require

SUPERVISOR = ROOT / "build/bin/trainingjob-supervisor"

MEMORY_TARGET_MIB = 8
CPU_TARGET_PERCENT = 0.5
THROUGHPUT_TARGET_MB_PER_SECOND = 200
RESTART_TARGET_MS = 500

LINES_PER_SECOND, CHATTY_SECONDS = 1000, 20
FLOOD_BYTES = 1_000_000_000
RANKS, RESTARTS = 4, 20

CHATTY_TRAINER = """
import pathlib, sys, time, zipfile
rate, seconds, folder = int(sys.argv[1]), int(sys.argv[2]), pathlib.Path(sys.argv[3])
started = time.monotonic()
for step in range(1, rate * seconds + 1):
    time.sleep(max(0, started + step / rate - time.monotonic()))
    sys.stdout.write(f"step {step}/{rate * seconds} loss {1 / step:.6f} lr 0.0003 grad_norm 1.25\\n")
    sys.stdout.flush()
    if step % (5 * rate) == 0:
        with zipfile.ZipFile(folder / f"step-{step}.pt", "w") as checkpoint:  # As torch.save does.
            checkpoint.writestr("data.pkl", "weights")
"""

Process = subprocess.Popen[bytes]


class Usage(NamedTuple):
    pss_mib: float
    rss_mib: float
    cpu_seconds: float


def supervisor_pids(first: int) -> list[int]:
    """The first process, and those of its descendants that run the same program."""
    parents = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (folder / "exe").samefile(SUPERVISOR):
                parents[int(folder.name)] = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
    family = [first]
    for pid in family:
        family += [child for child, parent in parents.items() if parent == pid]
    return family


def usage_of(pids: list[int]) -> Usage:
    maps = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    pss, rss = (sum(map(int, re.findall(rf"^{key}: +(\d+)", maps, re.MULTILINE))) / 1024 for key in ("Pss", "Rss"))
    return Usage(pss, rss, sum(map(cpu_seconds, pids)))


def sample_until_exit(supervisor: Process, interval: float) -> list[tuple[float, Usage]]:
    samples: list[tuple[float, Usage]] = []
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            require(supervisor.wait(interval) == 0, f"the supervisor exited {supervisor.returncode}")
            require(samples, "the supervisor ended before it could be measured")
            # A sample taken as it ended may lack one of its processes.
            return samples[:-1] or samples
        with contextlib.suppress(OSError):
            samples.append((time.monotonic(), usage_of(supervisor_pids(supervisor.pid))))


def show_peak_memory(table: Table, samples: list[tuple[float, Usage]]) -> None:
    table.at_most("peak memory, PSS", max(usage.pss_mib for _, usage in samples), "MiB", MEMORY_TARGET_MIB)
    table.show("peak memory, RSS", max(usage.rss_mib for _, usage in samples), "MiB", "counts shared pages twice")


@contextlib.contextmanager
def report_endpoint() -> Iterator[tuple[str, list[bytes]]]:
    """Yields a URL that accepts every report, and the reports so far."""
    reports: list[bytes] = []

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            reports.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/report", reports
        server.shutdown()


@contextlib.contextmanager
def supervise(folder: Path, url: str, *command: str | Path) -> Iterator[tuple[Process, Process]]:
    """Yields the supervisor, and the `wc -c` that reads its output from a pipe as a container runtime would."""
    (folder / "token").write_text("token")
    (folder / "checkpoints").mkdir(exist_ok=True)
    variables = {**os.environ, "TRAINING_REPORT_URL": url, "TRAINING_REPORT_TOKEN_FILE": str(folder / "token")}
    variables["TRAINING_CHIEF_HOST"] = "127.0.0.1"
    words: list[str | Path] = [SUPERVISOR, "run", "--watch", folder / "checkpoints"]
    words += ["--records", folder / "checkpoints", "--meeting-port", "29500", "--", *command]
    with (
        subprocess.Popen(words, stdout=subprocess.PIPE, env=variables) as supervisor,
        subprocess.Popen(["wc", "-c"], stdin=supervisor.stdout, stdout=subprocess.PIPE) as counter,
    ):
        try:
            yield supervisor, counter
        finally:
            supervisor.terminate()


def measure_chatty_trainer(table: Table, folder: Path) -> None:
    table.heading(f"Beside a trainer that prints {LINES_PER_SECOND} progress lines a second")
    trainer = [sys.executable, "-c", CHATTY_TRAINER, str(LINES_PER_SECOND), str(CHATTY_SECONDS)]
    with report_endpoint() as (url, reports), supervise(folder, url, *trainer, folder / "checkpoints") as (process, _):
        samples = sample_until_exit(process, interval=1)
    for word in (b"loss", b"checkpoint"):
        require(any(word in report for report in reports), f"no {word.decode()} was reported, so the figures are void")
    (started, first), (ended, last) = samples[0], samples[-1]
    percent = 100 * (last.cpu_seconds - first.cpu_seconds) / (ended - started)
    table.at_most("CPU, of one core", percent, "%", CPU_TARGET_PERCENT)
    show_peak_memory(table, samples)


def measure_flood(table: Table, folder: Path, what: str, block: str) -> None:
    table.heading(f"Under a flood of {what}")
    copies = FLOOD_BYTES // len(block)
    (folder / "block").write_text(block)
    with report_endpoint() as (url, _), supervise(folder, url, "cat", *[folder / "block"] * copies) as processes:
        supervisor, counter = processes
        started = time.monotonic()
        samples = sample_until_exit(supervisor, interval=0.1)
        seconds = time.monotonic() - started
        passed = int(counter.communicate()[0])
    require(passed == copies * len(block), f"{passed} bytes came out, of {copies * len(block)}")
    table.at_least("throughput", passed / seconds / 1e6, "MB/s", THROUGHPUT_TARGET_MB_PER_SECOND)
    show_peak_memory(table, samples)


class RestartingController(http.server.ThreadingHTTPServer):
    """Stops an attempt when a rank has failed, and runs the next when all have stopped. It stores nothing."""

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), DirectiveHandler)
        self.changed = threading.Condition()
        self.order, self.attempt = "Run", 0
        self.stopped: set[str] = set()

    def answer(self, path: str, body: Any) -> dict[str, Any]:
        _, rank, route = path.split("/")
        with self.changed:
            if route == "directive":
                self.changed.wait_for(lambda: body != {"order": self.order, "attempt": self.attempt})
            elif (process := body["supervisor"]["process"]).get("attempt", 0) == self.attempt:
                self.note(rank, process["state"])
            directive: dict[str, Any] = {"order": self.order, "attempt": self.attempt}
            if self.order == "Run":
                kept = [{"role": "worker", "indexes": f"0-{RANKS - 1}"}]
                directive["run"] = {"attempt": self.attempt, "keptPods": kept}
            return {"directive": directive}

    def note(self, rank: str, state: str) -> None:
        if state == "Ended":
            self.order = "Stop"
        if state == "Stopped":
            self.stopped.add(rank)
        if len(self.stopped) == RANKS:
            self.order, self.attempt, self.stopped = "Run", self.attempt + 1, set()
        self.changed.notify_all()


class DirectiveHandler(http.server.BaseHTTPRequestHandler):
    server: RestartingController

    def do_POST(self) -> None:
        answer = self.server.answer(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        with contextlib.suppress(OSError):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(answer).encode())


def time_restart(ranks: list[Process]) -> float:
    """Makes the first rank fail, and returns the milliseconds until every command has started again."""
    assert ranks[0].stdin
    started = time.monotonic()
    ranks[0].stdin.write(b"\n")
    await_start(ranks)
    return 1000 * (time.monotonic() - started)


def await_start(ranks: list[Process]) -> None:
    for rank in ranks:
        require(rank.stdout and rank.stdout.readline() == b"started\n", "a supervisor exited")


def measure_restarts(table: Table, folder: Path, what: str, prelude: str) -> None:
    table.heading(f"From one rank's exit until {RANKS} commands have started again in place, {what}")
    with RestartingController() as controller, contextlib.ExitStack() as stack:
        threading.Thread(target=controller.serve_forever, daemon=True).start()
        stack.callback(controller.shutdown)
        ranks = []
        for rank in range(RANKS):
            url = f"http://127.0.0.1:{controller.server_port}/{rank}"
            settings = json.dumps({"replica": f"worker-{rank}", "replicas": {"worker": RANKS}, "jobUrl": url})
            words: list[str | Path] = [SUPERVISOR, "run", "--watch", folder / "checkpoints", "--directed", settings]
            words += ["--", "sh", "-c", f"{prelude} echo started; read -r _; exit 1"]
            pipe = subprocess.PIPE
            ranks.append(stack.enter_context(subprocess.Popen(words, 0, stdin=pipe, stdout=pipe, stderr=pipe)))
            stack.callback(ranks[-1].terminate)
        await_start(ranks)
        spans = [time_restart(ranks) for _ in range(RESTARTS)]
    table.at_most(f"median of {RESTARTS}", statistics.median(spans), "ms", RESTART_TARGET_MS)
    table.show("slowest", max(spans), "ms", "with a controller that stores nothing")


def measure(table: Table, folder: Path) -> None:
    require(SUPERVISOR.exists(), "build/bin/trainingjob-supervisor is missing: run scripts/build.")
    measure_chatty_trainer(table, folder)
    lines = "".join(f"step {step}/900000 loss {1 / step:.6f} lr 0.0003\n" for step in range(1, 200_000))
    measure_flood(table, folder, "progress lines", lines)
    measure_flood(table, folder, "text with no line break", "x" * len(lines))
    measure_restarts(table, folder, "with nothing left behind", "")
    measure_restarts(table, folder, "each with an orphan that ignores SIGTERM", "(trap '' TERM; sleep 2 &);")
