"""How long a job with default settings stands still when it loses a node, and how fast a spare takes over."""

import json
import time
from pathlib import Path

from bench.cluster import Cluster, Manifest, private_cluster
from bench.restart_pods import RANKS, SETTLING_SECONDS, marking_job, time_of, time_of_last_start
from bench.table import Table, require

TARGET_SECONDS_FOR_A_NODE, TARGET_SECONDS_FOR_A_SPARE = 40, 2
FIRST_NODE_TO_LOSE = 10

MARK_START = """
read now rest </proc/uptime; echo "$now" >"/marks/started-$TRAINING_ATTEMPT-$RANK"
echo '{"step": 1}'
"""
# The worst case: no peer notices the loss, and none ends on SIGTERM, as when a handler waits behind a collective.
BLOCKED = MARK_START + "trap '' TERM; while :; do sleep 1; done"
PROMPT = MARK_START + "trap 'exit 143' TERM; sleep 3600 & wait"


def uptime() -> float:
    return float(Path("/proc/uptime").read_text().split()[0])


def job_of(name: str, mode: str, marks: Path, script: str) -> Manifest:
    (marks / "saves").mkdir(parents=True)
    job = marking_job(name, mode, marks, script)
    # A node that is lost would count as one to spread over.
    del job["spec"]["template"]["spec"]["topologySpreadConstraints"]
    return job


def seconds_without_node(cluster: Cluster, fault: str, mode: str, number: int) -> float:
    name, node = f"lost{number}", str(FIRST_NODE_TO_LOSE + number)
    marks = cluster.state / "marks" / name
    cluster.script("cluster", "node", "up", node)
    job = job_of(name, mode, marks, BLOCKED)
    chief = json.loads(json.dumps(job["spec"]["template"]))
    there = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [f"node{node}"]}]}
    preference = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": there}]}
    chief["spec"]["affinity"] = {"nodeAffinity": preference}
    job["spec"]["template"]["spec"]["nodeSelector"] = {"kubernetes.io/hostname": "node2"}
    job["spec"]["roles"] = {"chief": {"template": chief}, "worker": {"replicas": RANKS - 1}}
    cluster.apply(job)
    time_of_last_start(marks, attempt=1)
    time.sleep(2 * SETTLING_SECONDS)
    lost_at = uptime()
    cluster.script("cluster", "node", fault, node)
    seconds = time_of_last_start(marks, attempt=2) - lost_at
    if fault == "cut":
        cluster.script("cluster", "node", "kill", node)
    cluster.kubectl("delete", f"node/node{node}", f"tj/{name}")
    return seconds


def seconds_with_spare(cluster: Cluster, number: int) -> float:
    name = f"spare{number}"
    marks = cluster.state / "marks" / name
    job = job_of(name, "InPlace", marks, PROMPT)
    job["spec"]["roles"]["worker"]["spares"] = 1
    cluster.apply(job)
    time_of(marks / "started-1-0")
    cluster.wait(name, "spares.ready", 1)
    cluster.kubectl("cordon", "--selector", "kubernetes.io/hostname")
    victim = cluster.pod(name, index=1)
    time.sleep(SETTLING_SECONDS)
    deleted_at = uptime()
    cluster.kubectl("delete", victim, "--wait=false")
    seconds = time_of_last_start(marks, attempt=2) - deleted_at
    require(cluster.kubectl("get", "events", "--field-selector", "reason=SpareTookOver"), "no spare took over")
    cluster.kubectl("uncordon", "--selector", "kubernetes.io/hostname")
    cluster.delete(name)
    return seconds


def measure(table: Table, runs: int) -> None:
    with private_cluster("--nodes", "3") as cluster:
        cluster.script("deploy")
        table.heading(f"From a worker's deletion to all {RANKS} commands started again, with no room for a new pod")
        with_spare = [seconds_with_spare(cluster, number) for number in range(runs)]
        table.median("With a spare", with_spare, "s")
        table.at_most("With a spare, worst", max(with_spare), "s", TARGET_SECONDS_FOR_A_SPARE)

        table.heading(f"From the loss of the chief's node to all {RANKS} commands started again")
        cases = [(fault, mode) for fault in ("kill", "cut") for mode in ("NewPods", "InPlace")]
        for number, (fault, mode) in enumerate(cases):
            what = f"{'Power cut' if fault == 'kill' else 'Cable cut'}, {mode}"
            table.at_most(what, seconds_without_node(cluster, fault, mode, number), "s", TARGET_SECONDS_FOR_A_NODE)
