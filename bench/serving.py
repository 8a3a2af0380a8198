"""What the controller does for a fleet that runs: nothing while it is idle, reports, and a change of leader."""

import os
import signal
import statistics
import time
import urllib.request

from bench.api_server import ApiServer
from bench.contenders import Ours
from bench.machine import cpu_seconds, peak_memory_mib
from bench.race import Heat, warmed_up
from bench.reports import report_heads, send_reports
from bench.table import Table, require

JOBS = 250
IDLE_SECONDS = 65  # Longer than any of the controller's timers.
REPORTS_PER_SECOND, REPORT_SECONDS = 2000, 15
P99_TARGET_MS = 20
STOPPED_TARGET_SECONDS, KILLED_TARGET_SECONDS = 3, 20


def measure_idling(table: Table, api: ApiServer, pid: int) -> None:
    table.heading(f"{JOBS} running jobs of 4 pods, idle for {IDLE_SECONDS} s")
    writes, cpu = api.writes_once_quiet(), cpu_seconds(pid)
    time.sleep(IDLE_SECONDS)
    table.at_most("writes but for the lease", api.writes() - writes, "", 0)
    table.show("CPU, of one core", 100 * (cpu_seconds(pid) - cpu) / IDLE_SECONDS, "%")


def measure_reports(table: Table, heads: list[str], pid: int, runs: int) -> None:
    table.heading(f"{REPORTS_PER_SECOND} reports a second from those pods for {REPORT_SECONDS} s, median of {runs}")
    send_reports(heads, 200, len(heads), 1)  # A token is reviewed when it is first seen.
    count, cpu = REPORTS_PER_SECOND * REPORT_SECONDS, cpu_seconds(pid)
    percentiles = [
        statistics.quantiles(send_reports(heads, REPORTS_PER_SECOND, count, 2 + run * count // len(heads)), n=100)
        for run in range(runs)
    ]
    table.median("p50", [1000 * each[49] for each in percentiles], "ms")
    table.at_most("p99", table.median("p99", [1000 * each[98] for each in percentiles], "ms"), "ms", P99_TARGET_MS)
    table.show("CPU, of one core", 100 * (cpu_seconds(pid) - cpu) / (runs * REPORT_SECONDS), "%")
    table.show("peak memory", peak_memory_mib(pid), "MiB")


def wait_for(url: str, text: str) -> None:
    deadline = time.monotonic() + 60
    while True:
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
                if text in answer.read().decode():
                    return
        except OSError:
            pass
        require(time.monotonic() < deadline, f"{url} never said {text}")
        time.sleep(0.05)


def seconds_to_replace(leader: int, signal_number: int, follower_port: int) -> float:
    wait_for(f"http://127.0.0.1:{follower_port}/readyz", "ok")
    started = time.monotonic()
    os.kill(leader, signal_number)
    wait_for(f"http://127.0.0.1:{follower_port}/metrics", "\ntrainingjob_controller_leader 1")
    wait_for(f"http://127.0.0.1:{follower_port}/readyz", "ok")
    return time.monotonic() - started


def measure_succession(table: Table, api: ApiServer, leader: int) -> None:
    table.heading("From signalling the leader until a follower runs those jobs, once")
    with Ours().running(api, "--metrics-port=8082", "--report-port=8083") as second:
        assert second
        table.at_most("stopped", seconds_to_replace(leader, signal.SIGTERM, 8082), "s", STOPPED_TARGET_SECONDS)
        with Ours().running(api, "--metrics-port=8084", "--report-port=8085"):
            table.at_most("killed", seconds_to_replace(second.pid, signal.SIGKILL, 8084), "s", KILLED_TARGET_SECONDS)


def measure(table: Table, runs: int) -> None:
    with warmed_up(Ours()) as (api, pid):
        assert pid
        heat = Heat(api, Ours(), "fleet")
        heat.start_fleet(JOBS)
        pods = heat.run_all()
        measure_idling(table, api, pid)
        measure_reports(table, report_heads(api, pods), pid, runs)
        measure_succession(table, api, pid)
