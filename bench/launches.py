"""How soon commands start: those of a large MPI job, of a Ray job, and of a folder which `run` ships."""

import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

from bench.cluster import Cluster, Manifest, private_cluster
from bench.lost_nodes import uptime
from bench.machine import CACHE, ROOT
from bench.restart_pods import SETTLING_SECONDS, time_of
from bench.supervisor_pods import EXAMPLE
from bench.table import Table, require

MPI_PODS, TARGET_SECONDS_FOR_MPI, TARGET_SECONDS_FOR_A_FOLDER = 64, 3, 5
RAY_PODS, TARGET_RATIO_FOR_RAY, TARGET_SECONDS_FOR_A_REPLACEMENT = 4, 1.2, 3
BUSYBOX = "lab.test/busybox:1"
RAY_BY_HAND = """
start="ray start --disable-usage-stats --object-store-memory=161061270"
[ $TRAINING_INDEX = 0 ] || exec $start --address=$TRAINING_CHIEF_HOST:6379 --block
$start --head && RAY_ADDRESS=auto exec "$@"
"""
AWAIT_RAY = f"""
import ray, time
ray.init()
while len(ray.nodes()) < {RAY_PODS}:
    time.sleep(0.05)
open("/example/formed", "w").write(open("/proc/uptime").read().split()[0] + "\\n")
"""
# The first worker fails once the chief has looked its name up.
CALL_A_REPLACEMENT = """
mark() { read now rest </proc/uptime; echo $now >/example/$1; }
hear() { until timeout 0.3 nc $TRAINING_WORKER_HOSTS 5000 | grep -q $1; do sleep 0.05; done; }
if [ $TRAINING_ROLE = chief ]; then hear first; mark called; hear second; mark reached; exit; fi
if [ -e /example/called ]; then mark replaced; exec nc -ll -p 5000 -e echo second; fi
nc -ll -p 5000 -e echo first &
until [ -e /example/called ]; do sleep 0.1; done; exit 9
"""


def marking_job(cluster: Cluster, environment: str) -> tuple[Manifest, Manifest, Path]:
    """A job, the spec of its pods, and the empty folder that they have as /example."""
    marks = Path(tempfile.mkdtemp(dir=cluster.state))
    adapted = cluster.script("adapt-example", EXAMPLE).replace(str(CACHE / "pytorch"), str(CACHE / environment))
    job = next(each for each in json.loads(adapted)["items"] if each["kind"] == "TrainingJob")
    pod = job["spec"]["template"]["spec"]
    pod["volumes"][0] = {"name": "example", "hostPath": {"path": str(marks)}}
    return job, pod, marks


def seconds_to_form_ray(cluster: Cluster, by_hand: bool) -> float:
    job, pod, marks = marking_job(cluster, "ray")
    command = ["sh", "-c", RAY_BY_HAND, "sh"] * by_hand + ["python", "-c", AWAIT_RAY]
    pod["containers"][0] |= {"command": command, "args": []}
    job["spec"] = {"roles": {"worker": {"replicas": RAY_PODS}}, "template": {"spec": pod}}
    job["spec"] |= {"framework": "Generic" if by_hand else "Ray", "sharedMemory": {"size": "256Mi"}}
    started = uptime()
    cluster.apply(job)
    cluster.wait(EXAMPLE.name, "phase", "Succeeded")
    cluster.delete(EXAMPLE.name)
    return time_of(marks / "formed") - started


def seconds_to_reach_a_replacement(cluster: Cluster) -> float:
    job, pod, marks = marking_job(cluster, "pytorch")
    pod["containers"][0] |= {"command": ["sh", "-c", CALL_A_REPLACEMENT], "args": []}
    job["spec"] = {"roles": {"chief": {}, "worker": {"onFailure": "RestartReplica"}}, "template": {"spec": pod}}
    cluster.apply(job)
    cluster.wait(EXAMPLE.name, "phase", "Succeeded")
    cluster.delete(EXAMPLE.name)
    return time_of(marks / "reached") - time_of(marks / "replaced")


def seconds_to_launch_ranks(cluster: Cluster) -> float:
    """The last pod is held in an init container, so the clock includes its kubelet's starting the next one."""
    job, pod, marks = marking_job(cluster, "openmpi")
    mark = "read now rest </proc/uptime; echo $now >/example/$PMIX_RANK"
    pod["containers"][0] |= {"command": ["mpirun", "sh", "-c", mark], "args": []}
    hold = f"[ $(hostname) != worker-{MPI_PODS - 1}-a1 ] || until [ -e /example/open ]; do sleep 0.05; done"
    mounts = pod["containers"][0]["volumeMounts"][:1]
    pod["initContainers"] = [{"name": "gate", "image": BUSYBOX, "command": ["sh", "-c", hold], "volumeMounts": mounts}]
    job["spec"] = {"framework": "MPI", "roles": {"worker": {"replicas": MPI_PODS}}, "template": {"spec": pod}}
    cluster.apply(job)
    cluster.wait(EXAMPLE.name, "replicas", f"{MPI_PODS - 1}/{MPI_PODS}")
    time.sleep(SETTLING_SECONDS)
    opened_at = uptime()
    (marks / "open").touch()
    return max(time_of(marks / str(rank)) for rank in range(MPI_PODS)) - opened_at


def seconds_to_run_a_folder(cluster: Cluster, number: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data").write_bytes(random.Random(number).randbytes(2**20))
        command = [f"{ROOT}/build/bin/kubectl-trainingjob", "run", "--image", BUSYBOX, "--", "cat", "/proc/uptime"]
        started = uptime()
        result = subprocess.run(command, cwd=folder, env=cluster.variables, capture_output=True, text=True)
    require(result.returncode == 0, result.stderr)
    return float(result.stdout.split()[0]) - started


def measure(table: Table, runs: int) -> None:
    with private_cluster("--nodes", "3") as cluster:
        cluster.script("install", "openmpi", "ray")
        cluster.script("deploy")
        table.heading("From `run` in a folder of 1 MiB until its command has started")
        seconds = [seconds_to_run_a_folder(cluster, number) for number in range(runs)]
        table.median("median", seconds, "s")
        table.at_most("worst", max(seconds), "s", TARGET_SECONDS_FOR_A_FOLDER)
        table.heading("From the start of a replica that restarts alone until the chief has reached it by name")
        seconds = [seconds_to_reach_a_replacement(cluster) for _ in range(runs)]
        table.at_most("worst", max(seconds), "s", TARGET_SECONDS_FOR_A_REPLACEMENT)
        table.heading(f"From applying a job until its script sees a Ray cluster of {RAY_PODS} pods")
        pairs = [(seconds_to_form_ray(cluster, False), seconds_to_form_ray(cluster, True)) for _ in range(runs)]
        ours = table.median("framework: Ray", [pair[0] for pair in pairs], "s")
        by_hand = table.median("ray start by hand", [pair[1] for pair in pairs], "s")
        table.at_most("ratio", ours / by_hand, "times", TARGET_RATIO_FOR_RAY)
        table.heading(f"From letting the last of {MPI_PODS} pods start until Open MPI has started a rank in each")
        table.at_most("once", seconds_to_launch_ranks(cluster), "s", TARGET_SECONDS_FOR_MPI)
