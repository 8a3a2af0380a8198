"""Restarts in place at a size that one machine cannot run: a real API server and simulated supervisors."""

import asyncio
import contextlib
import statistics
import time
from collections.abc import Iterator

from bench.api_server import ApiServer
from bench.contenders import Ours
from bench.machine import clients_held, cpu_seconds, memory_mib, peak_memory_mib
from bench.race import Heat, warmed_up
from bench.reports import REPORT_PORT, report_tokens
from bench.simulated_supervisors import HEARTBEAT_SECONDS, LONGEST_POLL_SECONDS, Crowd
from bench.table import Table

RESTARTING, RESTART_TARGET_SECONDS = 1000, 2
WAITING, MEMORY_TARGET_MIB = 10_000, 150


@contextlib.contextmanager
def running_pods(count: int, as_one_job: bool) -> Iterator[tuple[ApiServer, int, Crowd]]:
    """Yields the API server, the controller's process id, and a supervisor for each pod."""
    with warmed_up(Ours()) as (api, pid):
        assert pid
        heat = Heat(api, Ours(), "in-place")
        if as_one_job:
            heat.start(count)
        else:
            heat.start_fleet(count // 4)
        api.writes_once_quiet()
        pods = heat.pods()
        # The tokens come first, so that no pod runs for long without reporting.
        crowd = Crowd(pods, report_tokens(api, pods))
        heat.run_all()
        yield api, pid, crowd


def show_mishaps(table: Table, crowd: Crowd) -> None:
    table.at_most("requests dropped, refused or cut short", crowd.mishaps.total(), "", 0)
    for what, count in crowd.mishaps.items():
        table.show(f"  {what}", count, "")


async def pod_writes(api: ApiServer) -> int:
    await asyncio.to_thread(api.reconnect)
    return await asyncio.to_thread(api.writes, "pods")


async def seconds_to_restart(crowd: Crowd, attempt: int) -> float:
    """From the failure that ends this attempt."""
    await asyncio.sleep(HEARTBEAT_SECONDS + 1)  # So that every one has reported a step.
    await crowd.supervisors[0].save_checkpoint()  # Only the first restart after a new checkpoint is immediate.
    failed_at = time.monotonic()
    crowd.supervisors[-1].fail()
    await crowd.until_all(f"started attempt {attempt + 1}", lambda supervisor: attempt + 1 in supervisor.started_at)
    return max(supervisor.started_at[attempt + 1] for supervisor in crowd.supervisors) - failed_at


async def time_restarts(table: Table, api: ApiServer, crowd: Crowd, count: int) -> None:
    async with crowd.running():
        writes_before = await pod_writes(api)
        seconds = [await seconds_to_restart(crowd, attempt) for attempt in range(1, count + 1)]
        await asyncio.sleep(HEARTBEAT_SECONDS)  # A write that follows the last restart counts too.
        writes = await pod_writes(api) - writes_before
    table.at_most("median", statistics.median(seconds), "s", RESTART_TARGET_SECONDS)
    table.show("worst", max(seconds), "s")
    table.at_most("writes to pods, in all", writes, "", 0)
    show_mishaps(table, crowd)


def measure_restarts(table: Table, count: int) -> None:
    table.heading(f"From a rank's exit to all {RESTARTING:,} simulated supervisors starting again, {count} times")
    with running_pods(RESTARTING, as_one_job=True) as (api, _, crowd):
        asyncio.run(time_restarts(table, api, crowd, count))


async def weigh(table: Table, pid: int, crowd: Crowd) -> None:
    async with crowd.running():
        began_at, cpu = time.monotonic(), cpu_seconds(pid)
        await asyncio.sleep(HEARTBEAT_SECONDS)
        waiting = sum(supervisor.waiting for supervisor in crowd.supervisors)
        held, resident_memory = await asyncio.to_thread(clients_held, pid, REPORT_PORT), memory_mib(pid)
        await asyncio.sleep(LONGEST_POLL_SECONDS)  # Meanwhile every poll runs out, and is opened again.
        cores = (cpu_seconds(pid) - cpu) / (time.monotonic() - began_at)
    table.at_least("polls sent and not answered", waiting, "", WAITING)
    table.at_least("clients that it holds, by the kernel", held, "", WAITING)
    table.show("resident memory at that moment", resident_memory, "MiB")
    table.at_most("peak memory, once all have asked again", peak_memory_mib(pid), "MiB", MEMORY_TARGET_MIB)
    table.show("CPU with their heartbeats, of one core", 100 * cores, "%")
    show_mishaps(table, crowd)


def measure_waiting(table: Table) -> None:
    for title, as_one_job in (("one job", True), ("jobs of 4 pods", False)):
        table.heading(f"The controller with {WAITING:,} supervisors waiting for a directive, as {title}")
        with running_pods(WAITING, as_one_job) as (_, pid, crowd):
            asyncio.run(weigh(table, pid, crowd))
