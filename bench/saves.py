"""What the checkpoint folder costs on slow storage: a restart, the watch, and the kept copy."""

import itertools
import os
import statistics
import sys
import time
import zipfile
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

from bench import slow_storage
from bench.cluster import Cluster, private_cluster
from bench.restart_pods import NODES, SETTLING_SECONDS, marking_job, time_of, time_of_last_start
from bench.supervisor_process import report_endpoint, supervise
from bench.table import Table, require

CALL_SECONDS = 0.03
TARGET_ADDED_SECONDS, TARGET_CALLS_PER_SECOND, TARGET_STEP_DELAY_MS = 5, 5, 20
QUIET_SECONDS = 20
COPIED_BYTES, STEP_SECONDS, LONGEST_COPY_WATCH_SECONDS = 1_000_000_000, 0.01, 20

# Each step computes for a fixed time, so a longer one has waited for the processor or the disk.
STEPPING_TRAINER = f"""
import sys, time
with open(sys.argv[1], "w", buffering=1) as times:
    for step in range(10**9):
        until = time.thread_time() + {STEP_SECONDS}
        while time.thread_time() < until: pass
        print(f"step {{step}} loss 0.5", flush=True)
        print(time.monotonic(), file=times)
"""


def write_archive(path: Path, size: int = 100_000) -> None:
    """As torch.save does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive, archive.open("data", "w") as data:
        for _ in range(size // 100_000):
            data.write(b"w" * 100_000)


def write_layout(folder: Path, saves: int, ranks: int, marker: str) -> None:
    for step in range(1, saves + 1):
        for rank in range(ranks):
            write_archive(folder / f"step_{step}/rank{rank}.pt")
        if marker:
            (folder / f"step_{step}/{marker}").touch()


LAYOUTS = {
    "1,000 saves": (1000, 1, ""),
    "3 saves of 128 ranks": (3, 128, ""),
    "3 saves of 1,024 ranks, with a marker": (3, 1024, "DONE"),
}


def restart(cluster: Cluster, job: str, saves: Path, calls: "Synchronized[int] | None") -> tuple[float, float]:
    """Returns the seconds that a restart in place takes, and the calls in each second before it."""
    marks = cluster.state / "marks" / job
    marks.mkdir(parents=True)
    manifest = marking_job(job, "InPlace", marks)
    manifest["spec"]["checkpoint"]["dir"] = "/saves"
    pod = manifest["spec"]["template"]["spec"]
    pod["volumes"].append({"name": "saves", "hostPath": {"path": str(saves)}})
    pod["containers"][0]["volumeMounts"].append({"name": "saves", "mountPath": "/saves"})
    cluster.apply(manifest)
    time_of_last_start(marks, attempt=1)
    time.sleep(SETTLING_SECONDS)
    rate = 0.0
    if calls:
        # The chief first keeps a copy of the save that it has resumed from.
        wait_until_quiet(calls)
        before = calls.value
        time.sleep(QUIET_SECONDS)
        rate = (calls.value - before) / QUIET_SECONDS
    (marks / "fail").touch()
    seconds = time_of_last_start(marks, attempt=2) - time_of(marks / "exited")
    given = cluster.kubectl("get", "trainingjob", job, "-o", "jsonpath={.status.checkpoint.path}")
    newest = max(int(name.removeprefix("step_")) for name in os.listdir(saves) if name.startswith("step_"))
    require(given == f"/saves/step_{newest}", f"{job} resumed from '{given}'")
    cluster.delete(job)
    return seconds, rate


def wait_until_quiet(calls: "Synchronized[int]") -> None:
    """Returns after the first second in which the storage was not kept busy, or after three minutes."""
    for _ in range(180):
        before = calls.value
        time.sleep(1)
        if calls.value - before < 0.5 / CALL_SECONDS:
            return


def measure_restarts(table: Table, folder: Path) -> None:
    with (
        slow_storage.mounted(folder / "backing", folder / "slow", slow_storage.Speed(CALL_SECONDS)) as calls,
        private_cluster("--nodes", str(NODES)) as cluster,
    ):
        cluster.script("deploy")
        write_layout(folder / "local", 2, 1, "")
        usual, _ = restart(cluster, "local", folder / "local", None)
        for number, (name, layout) in enumerate(LAYOUTS.items()):
            table.heading(f"{name}, at {1000 * CALL_SECONDS:.0f} ms a call")
            write_layout(folder / f"backing/{number}", *layout)
            seconds, rate = restart(cluster, f"slow{number}", folder / f"slow/{number}", calls)
            table.at_most("added to a restart in place", seconds - usual, "s", TARGET_ADDED_SECONDS)
            table.at_most("calls while nothing changes", rate, "/s", TARGET_CALLS_PER_SECOND)


def measure_copy(table: Table, what: str, folder: Path, backing: Path) -> None:
    """`backing` holds what the supervisor sees in folder/checkpoints."""
    table.heading(f"Beside the kept copy of a 1 GB save, {what}")
    write_archive(folder / "ckpt.pt", COPIED_BYTES)
    os.sync()
    copy = backing / ".trainingjob-saves/copy-1"
    trainer = (sys.executable, "-c", STEPPING_TRAINER, folder / "times")
    with report_endpoint() as (url, _), supervise(folder, url, *trainer):
        time.sleep(5)
        (folder / "ckpt.pt").rename(backing / "ckpt.pt")
        saved_at = time.monotonic()
        while not (copy / "record.json").exists() and time.monotonic() < saved_at + LONGEST_COPY_WATCH_SECONDS:
            time.sleep(0.1)
        ended_at = time.monotonic()
        require((copy / "save/ckpt.pt").exists(), "no copy was begun, so the figures are void")
        copied = (copy / "save/ckpt.pt").stat().st_size
    times = [float(line) for line in (folder / "times").read_text().split("\n")[:-1]]
    before = [1000 * (b - a) for a, b in itertools.pairwise(times) if b < saved_at]
    during = [1000 * (b - a) for a, b in itertools.pairwise(times) if saved_at <= b <= ended_at]
    table.show(f"copied in {ended_at - saved_at:.0f} s", copied / 1e6, "MB")
    table.show("mean step", statistics.mean(during), "ms", f"{statistics.mean(before):.2f} before")
    table.at_most("slowest step, beyond the slowest before", max(during) - max(before), "ms", TARGET_STEP_DELAY_MS)


def measure(table: Table, folder: Path) -> None:
    measure_restarts(table, folder)
    (folder / "disk/checkpoints").mkdir(parents=True)
    measure_copy(table, "on the local disk", folder / "disk", folder / "disk/checkpoints")
    with slow_storage.mounted(folder / "copied", folder / "fuse/checkpoints", slow_storage.Speed(CALL_SECONDS)):
        measure_copy(table, f"at {1000 * CALL_SECONDS:.0f} ms a call", folder / "fuse", folder / "copied")
