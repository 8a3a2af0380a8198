"""How soon a hung rank is restarted and a slow one named, and what the hook in each Python process costs."""

import statistics
import time
from pathlib import Path

from bench.cluster import Cluster, private_cluster
from bench.supervisor_pods import EXAMPLE, start_python_job
from bench.table import Table, require

TARGET_SECONDS_FOR_A_HANG, TARGET_SECONDS_FOR_A_SLOW_RANK, TARGET_COST_PERCENT = 180, 120, 1
STEADY_SECONDS, PAIRS = 70, 3

# Rank 1 hangs, or takes twice as long, once a file says so. Its work is a sleep, since ranks that share the machine's
# cores speed up while the other waits.
TROUBLED = """
import os, signal, threading, time, torch, torch.distributed as dist
signal.signal(signal.SIGTERM, lambda *_: None)
dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(256, 256))
open(f"/checkpoints/.started-{os.environ['TRAINING_ATTEMPT']}-{dist.get_rank()}", "w").close()
for step in range(1, 10**9):
    told = os.listdir("/checkpoints") if dist.get_rank() == 1 else []
    if ".hang" in told:
        threading.Event().wait()
    time.sleep(0.2 if ".slow" in told else 0.1)
    model(torch.ones(1, 256)).sum().backward()
    print("step", step, "loss", 0.5)
"""
# Pure Python holds the GIL throughout, so it suffers most from another thread. It prints the share of the time in which
# it was held up, and the CPU time of all other threads, both from when the sampling has begun. Its speed would not do,
# since that differs by several percent from one process to the next.
COUNTING = """
import time
def run(seconds):
    held, last = 0, time.monotonic()
    end = last + seconds
    while last < end:
        gap = time.monotonic() - last
        held, last = held + gap * (gap > 1e-5), last + gap
    return held / seconds
run(8)
others = time.process_time() - time.thread_time()
held = run(20)
print("result", held, (time.process_time() - time.thread_time() - others) / 20)
time.sleep(600)
"""


def count(cluster: Cluster, name: str, hook: bool) -> tuple[float, float]:
    # -E ignores PYTHONPATH, and with it the hook.
    start_python_job(cluster, name, ["-u" if hook else "-uE", "-c", COUNTING], replicas=1)
    cluster.wait(name, "phase", "Running")
    time.sleep(31)
    words = cluster.kubectl("logs", cluster.pod(name)).split()
    require("result" in words, f"{name} printed no result")
    cluster.delete(name)
    return float(words[-2]), float(words[-1])


def measure_cost(table: Table, cluster: Cluster) -> None:
    table.heading(f"The hook, beside a loop of pure Python, {PAIRS} times with it and without")
    pairs = [(count(cluster, f"with{n}", hook=True), count(cluster, f"without{n}", hook=False)) for n in range(PAIRS)]
    cpu = statistics.median(100 * hooked[1] for hooked, _ in pairs)
    table.at_most("its thread's CPU, of a core", cpu, "%", TARGET_COST_PERCENT)
    held = statistics.median(100 * (hooked[0] - bare[0]) for hooked, bare in pairs)
    table.at_most("it holds the loop up for", held, "%", TARGET_COST_PERCENT)


def wait_for_start(folder: Path, attempt: int) -> None:
    deadline = time.monotonic() + 2 * TARGET_SECONDS_FOR_A_HANG
    while not all((folder / f".started-{attempt}-{rank}").exists() for rank in range(2)):
        require(time.monotonic() < deadline, f"attempt {attempt} did not start")
        time.sleep(0.2)


def measure_trouble(table: Table, cluster: Cluster, folder: Path) -> None:
    table.heading("One of two DDP ranks, which ignore SIGTERM, under stalls: Quick")
    start_python_job(cluster, "troubled", ["-c", TROUBLED], replicas=2)
    wait_for_start(folder, 1)
    time.sleep(STEADY_SECONDS)
    require(not cluster.kubectl("get", "events", "--field-selector", "reason=SlowRank"), "an even job was called slow")

    started = time.monotonic()
    (folder / ".slow").touch()
    cluster.wait("troubled", "slowRank.replica", "worker-1")
    table.at_most("from half speed until it is named", time.monotonic() - started, "s", TARGET_SECONDS_FOR_A_SLOW_RANK)

    started = time.monotonic()
    (folder / ".hang").touch()
    wait_for_start(folder, 2)
    table.at_most(
        "from a hang until the group has met again", time.monotonic() - started, "s", TARGET_SECONDS_FOR_A_HANG
    )
    print(cluster.kubectl("get", "tj/troubled", "-o", "jsonpath=  {.status.failures[0].message}"))


def measure(table: Table) -> None:
    with private_cluster("--nodes", "2") as cluster:
        cluster.script("install", "pytorch")
        cluster.script("deploy")
        volume = Path(cluster.script("cluster", "volume", "default", EXAMPLE.name).strip())
        measure_cost(table, cluster)
        measure_trouble(table, cluster, volume / "troubled")
