"""The plugin's commands on few and many jobs and pods, beside kubectl's own listing. No kubelet runs."""

import os
import statistics
import subprocess
import tempfile
import time

from bench.api_server import ApiServer
from bench.contenders import Ours
from bench.machine import CACHE, ROOT
from bench.race import Heat, warmed_up
from bench.table import Table, require
from bench.workload import training_job

MANY, TARGET_SECONDS = 1000, 1
# Those that change the job come last, in an order in which each can follow the one before.
COMMANDS = [
    "list",
    "list -o json",
    "__complete status j",
    "status job0",
    "history job0",
    "watch job0",
    "logs job0",
    "logs job0 --all",
    "rerun job0 --dry-run",
    "run --detach --image trainer:1 -- python train.py",
    "suspend job0",
    "resume job0",
    "delete job0",
]
ONLY_ONCE = ("run", "suspend", "resume", "delete")


def seconds_of(words: list[str], variables: dict[str, str], folder: str) -> float:
    """`watch` is timed until its first line."""
    started = time.monotonic()
    with subprocess.Popen(words, env=variables, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        if "watch" in words and process.stdout:
            process.stdout.readline()
            process.kill()
        errors = process.communicate()[1]
    require("watch" in words or process.returncode == 0, f"{' '.join(words)}: {errors.decode()}")
    return time.monotonic() - started


def time_commands(table: Table, api: ApiServer, jobs: int, pods: int, runs: int) -> None:
    table.heading(f"{jobs:,} jobs of {pods:,} pods")
    namespace = f"jobs{jobs}-pods{pods}"
    heat = Heat(api, Ours(), namespace)
    api.send_all(Ours().to_start([training_job(namespace, f"job{number}", pods) for number in range(jobs)]))
    heat.watch.time_of("ADDED", "job", jobs * pods)
    heat.run_all()
    api.writes_once_quiet()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"KUBECONFIG": str(api.kubeconfig), "KUBECACHEDIR": cache}
        with open(f"{folder}/train.py", "w") as script:
            script.write("print('step 1')\n")
        listing = [str(CACHE / "kubernetes/bin/kubectl"), "get", "tj", "-n", namespace]
        table.median("kubectl get tj", [seconds_of(listing, variables, folder) for _ in range(runs)], "s")
        for command in COMMANDS:
            verb, *arguments = command.split()
            words = [str(ROOT / "build/bin/kubectl-trainingjob"), verb, "-n", namespace, *arguments]
            seconds = [seconds_of(words, variables, folder) for _ in range(1 if verb in ONLY_ONCE else runs)]
            table.at_most(command[:44], statistics.median(seconds), "s", TARGET_SECONDS)
    api.writes_once_quiet()


def measure(table: Table, runs: int) -> None:
    with warmed_up(Ours()) as (api, _):
        for jobs, pods in (1, 1), (MANY, 1), (1, MANY):
            time_commands(table, api, jobs, pods, runs)
