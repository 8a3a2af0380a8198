"""The manifests that are compared. All run the same script in the same pod."""

import json
from collections.abc import Callable
from pathlib import Path

from bench.cluster import Cluster, Manifest
from bench.supervisor_pods import EXAMPLE

RANKS, SAVE_EVERY, STEP_SECONDS = 3, 25, 0.2
POOL_LABEL, INDEX_LABEL = "example.com/pool", "batch.kubernetes.io/job-completion-index"
HARDWARE_EXIT_CODE, WATCHDOG_SECONDS = 42, 120

# What an expert wraps a script in, since a Job has no notion of a group: it restarts the script in its pod, passes
# SIGTERM on, kills it when the steps stop, and gives the pod up only for a fault of its GPU.
EXPERTS_LOOP = f"""
[ $RANK = 0 ] && MASTER_ADDR=localhost # It need not wait for its own Service.
trap 'kill $script; wait $script; exit 143' TERM
watch() {{
  while sleep 2; do
    [ $(($(date +%s) - $(stat -c %Y /tmp/started $RECORD/heartbeat | sort | tail -n 1))) -lt {WATCHDOG_SECONDS} ] ||
      kill -KILL $script
  done
}}
while :; do
  touch /tmp/started
  python /bench/train.py 2>/tmp/errors & script=$!
  watch & watchdog=$!
  wait $script && exit
  kill $watchdog
  grep 'ECC error' /tmp/errors && exit {HARDWARE_EXIT_CODE}
done
"""


def variables(**values: object) -> list[Manifest]:
    return [{"name": name, "value": str(value)} for name, value in values.items()]


def training_pod(cluster: Cluster, folder: Path, step_seconds: float, start: int) -> Manifest:
    """It fills its node, and takes `start` seconds longer to start."""
    example = json.loads(cluster.script("adapt-example", EXAMPLE))["items"]
    pod: Manifest = next(each for each in example if each["kind"] == "TrainingJob")["spec"]["template"]["spec"]
    del pod["topologySpreadConstraints"]
    container = pod["containers"][0]
    # In place of the example's script.
    pod["volumes"][0] = {"name": "example", "hostPath": {"path": str(Path(__file__).parent)}}
    container["volumeMounts"][0]["mountPath"] = "/bench"
    pod["volumes"].append({"name": "shared", "hostPath": {"path": str(folder)}})
    container["volumeMounts"].append({"name": "shared", "mountPath": "/shared"})
    container |= {"args": ["/bench/train.py"], "resources": {"limits": {"nvidia.com/gpu": 8}}}
    container["env"] += [
        *variables(RECORD="/shared/record", SAVES="/shared/saves", SAVE_EVERY=SAVE_EVERY, STEP_SECONDS=step_seconds),
        {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}},
    ]
    if start:
        pod["initContainers"] = [{"name": "pull", "image": container["image"], "command": ["sleep", str(start)]}]
    return pod | {"nodeSelector": {POOL_LABEL: "gpu"}}


def defaults(pod: Manifest) -> list[Manifest]:
    spec = {
        "framework": "PyTorch",
        "roles": {"worker": {"replicas": RANKS}},
        "checkpoint": {"dir": "/shared/saves"},
        "template": {"spec": pod},
    }
    return [{"apiVersion": "trainingjob.dev/v1", "kind": "TrainingJob", "metadata": {"name": "train"}, "spec": spec}]


def best(pod: Manifest) -> list[Manifest]:
    (job,) = defaults(pod)
    job["spec"]["recovery"] = {"stalls": "Quick"}
    job["spec"]["roles"]["worker"]["spares"] = 1
    return [job]


def indexed_job(pod: Manifest) -> list[Manifest]:
    index = {"fieldRef": {"fieldPath": f"metadata.labels['{INDEX_LABEL}']"}}
    container = pod["containers"][0]
    container |= {"command": ["sh", "-c"], "args": [EXPERTS_LOOP]}
    container["env"] += variables(MASTER_ADDR="train", MASTER_PORT=29500, WORLD_SIZE=RANKS)
    container["env"].append({"name": "RANK", "valueFrom": index})
    at_once = [
        {"key": f"node.kubernetes.io/{taint}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0}
        for taint in ("unreachable", "not-ready")
    ]
    job = {
        "completionMode": "Indexed",
        "completions": RANKS,
        "parallelism": RANKS,
        "backoffLimitPerIndex": 1000,
        "podReplacementPolicy": "TerminatingOrFailed",
        "template": {"spec": pod | {"restartPolicy": "Never", "tolerations": at_once}},
    }
    # The usual headless Service would cost up to 30 s more, while DNS remembers the address of a replaced pod.
    service = {"selector": {INDEX_LABEL: "0"}, "ports": [{"port": 29500}]}
    return [
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "train"}, "spec": service},
        {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "train"}, "spec": job},
    ]


SUBJECTS: dict[str, Callable[[Manifest], list[Manifest]]] = {"best": best, "defaults": defaults, "job": indexed_job}
TITLES = {"best": "Quick and a spare", "defaults": "Our defaults", "job": "An expert's Indexed Job"}
