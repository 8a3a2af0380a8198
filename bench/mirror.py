"""What a store costs: how long a save holds the script up, and how long it then takes to arrive."""

import os
import random
import statistics
import time
import urllib.request
from pathlib import Path
from xml.etree import ElementTree

from bench.cluster import Cluster, Manifest, inside, private_cluster
from bench.restart_pods import LONGEST_WAIT_SECONDS, SETTLING_SECONDS, time_of
from bench.table import Table, require
from bench.workload import SUPERVISOR_IMAGE

TARGET_RATIO = 1.2
LAYOUTS = {"one file of 1 GB": (1, 1000), "500 files of 1 MB": (500, 1)}
BUCKET = "public"  # Anybody may list it, so that polling needs no client but urllib.
POLL_SECONDS = 0.1

# With a plain folder, the script then uploads the save itself, from the same kind of pod to the same server.
SCRIPT = f"""
mark() {{ read now rest </proc/uptime; echo "$now" >"/marks/$1"; }}
train_until() {{ until [ -e "/marks/$1" ]; do step=$((step + 1)); echo "step $step loss 0.5"; sleep 0.2; done; }}
trap 'exit 143' TERM
mark started
train_until save
save=$TRAINING_CHECKPOINT_DIR/step-$step
mark opened
cp -r --reflink=never /state "$save" && : >"$save/DONE" || exit 1
mark closed
if [ -n "$BARE" ]; then
  rclone copy --config= --s3-env-auth --s3-provider=Other --s3-no-check-bucket --s3-endpoint="$AWS_ENDPOINT_URL" \\
    "$save" ":s3:{BUCKET}/$BARE" || exit 1
fi
train_until never
"""


def write_state(folder: Path, files: int, megabytes: int) -> None:
    """Random, because the server would compress anything else."""
    folder.mkdir()
    for number in range(files):
        with (folder / f"model-{number}.bin").open("wb") as file:
            for _ in range(megabytes):
                file.write(random.randbytes(1_000_000))


def saving_job(name: str, state: Path, marks: Path, variables: dict[str, str], has_store: bool) -> Manifest:
    volumes: list[Manifest] = [
        {"name": "state", "hostPath": {"path": str(state)}},
        {"name": "marks", "hostPath": {"path": str(marks)}},
    ]
    checkpoint = {"dir": "/checkpoints"}
    if has_store:
        checkpoint["store"] = f"s3://{BUCKET}"
    else:
        volumes.append({"name": "checkpoints", "emptyDir": {}})
        variables = variables | {"BARE": name}
    container = {
        "name": "train",
        "image": SUPERVISOR_IMAGE,
        "command": ["sh", "-c", SCRIPT],
        "env": [{"name": key, "value": value} for key, value in variables.items()],
        "volumeMounts": [{"name": volume["name"], "mountPath": f"/{volume['name']}"} for volume in volumes],
    }
    pod = {"containers": [container], "volumes": volumes, "securityContext": {"runAsUser": 0}}
    return {
        "apiVersion": "trainingjob.dev/v1",
        "kind": "TrainingJob",
        "metadata": {"name": name},
        "spec": {"roles": {"worker": {"replicas": 1}}, "checkpoint": checkpoint, "template": {"spec": pod}},
    }


def time_of_arrival(endpoint: str, job: str, size: int) -> float:
    """When the job's folder in the bucket first holds that many bytes, on the clock of /proc/uptime."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while True:
        with opener.open(f"{endpoint}/{BUCKET}?list-type=2&prefix={job}/") as listing:
            sizes = ElementTree.parse(listing).iterfind(".//{*}Size")
        if sum(int(each.text or 0) for each in sizes) >= size:
            return time.clock_gettime(time.CLOCK_BOOTTIME)
        require(time.monotonic() < deadline, f"the save of {job} has not arrived")
        time.sleep(POLL_SECONDS)


def time_save(
    cluster: Cluster, variables: dict[str, str], job: str, state: Path, has_store: bool
) -> tuple[float, float]:
    """Returns the seconds for which the script was held up, and those from then until the bucket showed the save."""
    marks = cluster.state / "marks" / job
    marks.mkdir(parents=True)
    cluster.apply(saving_job(job, state, marks, variables, has_store))
    time_of(marks / "started")
    os.sync()
    time.sleep(SETTLING_SECONDS)
    (marks / "save").touch()
    closed = time_of(marks / "closed")
    with inside(cluster):
        size = sum(file.stat().st_size for file in state.iterdir())
        arrived = time_of_arrival(variables["AWS_ENDPOINT_URL"], job, size)
    cluster.delete(job)
    return closed - time_of(marks / "opened"), arrived - closed


def measure(table: Table, folder: Path, runs: int) -> None:
    with private_cluster() as cluster:
        cluster.script("deploy")
        variables = dict(line.split("=", 1) for line in cluster.script("cluster", "s3").splitlines())
        for number, (name, layout) in enumerate(LAYOUTS.items()):
            table.heading(f"A save of {name}")
            write_state(state := folder / str(number), *layout)
            plain, stored = [], []
            for run in range(runs):
                plain.append(time_save(cluster, variables, f"plain{number}-{run}", state, has_store=False))
                stored.append(time_save(cluster, variables, f"stored{number}-{run}", state, has_store=True))
            table.median("holds the script up, with a plain folder", [held for held, _ in plain], "s")
            # Two medians of the same thing differ by chance, so the bound is the plain folder's slowest run.
            slowest = round(max(held for held, _ in plain), 2)
            table.at_most("with a store", round(statistics.median(held for held, _ in stored), 2), "s", slowest)
            bare = table.median("arrives, by a bare rclone copy", [seconds for _, seconds in plain], "s")
            mirrored = table.median("by the mirror", [seconds for _, seconds in stored], "s")
            table.at_most("mirror / bare", mirrored / bare, "x", TARGET_RATIO)
