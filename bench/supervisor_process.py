"""What the supervisor costs, as a process of this machine."""

import contextlib
import http.server
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench.machine import ROOT, cpu_seconds
from bench.table import Table, require

SUPERVISOR = ROOT / "build/bin/trainingjob-supervisor"

MEMORY_TARGET_MIB = 8
CPU_TARGET_PERCENT = 0.5
THROUGHPUT_TARGET_MB_PER_SECOND = 200

LINES_PER_SECOND, CHATTY_SECONDS = 1000, 20
FLOOD_BYTES = 1_000_000_000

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
    words: list[str | Path] = [SUPERVISOR, "run", "--watch", folder / "checkpoints", "--", *command]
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


def measure(table: Table, folder: Path) -> None:
    require(SUPERVISOR.exists(), "build/bin/trainingjob-supervisor is missing: run scripts/build.")
    measure_chatty_trainer(table, folder)
    lines = "".join(f"step {step}/900000 loss {1 / step:.6f} lr 0.0003\n" for step in range(1, 200_000))
    measure_flood(table, folder, "progress lines", lines)
    measure_flood(table, folder, "text with no line break", "x" * len(lines))
