"""The manifests that are compared. All run the same script in the same pod."""

import copy
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.cluster import Cluster, Manifest
from bench.machine import CACHE
from bench.supervisor_pods import EXAMPLE

RANKS, SAVE_EVERY, STEP_SECONDS, COLLECTIVE_SECONDS = 3, 25, 0.3, 60
# About three times as long as a save holds the steps up.
WATCHDOG_SECONDS = 20
ENVIRONMENT, SCRIPTS = CACHE / "ray", Path(__file__).parent
POOL_LABEL, INDEX_LABEL = "example.com/pool", "batch.kubernetes.io/job-completion-index"
# Transformers cannot resume on the device "cpu:0", which several ranks would get.
LIBRARY_SETTINGS = {"HF_HUB_OFFLINE": 1, "ACCELERATE_TORCH_DEVICE": "cpu"}

# What an expert wraps a script in, since a Job has no notion of a group: it restarts the script in its pod, and kills
# it when the steps stop.
EXPERTS_LOOP = f"""
[ $RANK = 0 ] && MASTER_ADDR=localhost # It need not wait for its own Service.
watch() {{
  while sleep 1; do
    [ ! -e /tmp/heartbeat ] || [ $(($(date +%s) - $(stat -c %Y /tmp/heartbeat))) -lt {WATCHDOG_SECONDS} ] ||
      kill -KILL $script
  done
}}
while :; do
  rm -f /tmp/heartbeat
  python /bench/train.py & script=$!
  watch & watchdog=$!
  wait $script && exit
  kill $watchdog
done
"""
# The rendezvous has a pod of its own, so that it outlives any node that trains.
TORCHRUN = f"""torchrun --nnodes {RANKS} --nproc-per-node 1 --max-restarts 1000 --monitor-interval 0.1 \
  --rdzv-backend c10d --rdzv-endpoint train:29500 --rdzv-conf is_host=0 --local-addr $ADDRESS /bench/train.py"""
RENDEZVOUS = """python -c 'import signal, torch
store = torch.distributed.TCPStore("localhost", 29500, is_master=True, wait_for_workers=False)
signal.pause()'"""
RAY_START = "ray start --disable-usage-stats --object-store-memory 100000000 --node-ip-address $ADDRESS"
RAY_HEAD = f"{RAY_START} --head --port 29500 --num-cpus 0 --include-dashboard false && python /bench/ray_driver.py"
RAY_WORKER = f"{RAY_START} --address train:29500 --num-cpus 1 --block"
# It misses a node after about 20 s, where its default takes up to 65 s.
RAY_SETTINGS = {
    "RAY_health_check_period_ms": 2000,
    "RAY_health_check_timeout_ms": 2000,
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": 0.5,
    "RAY_TRAIN_WORKER_HEALTH_CHECK_TIMEOUT_S": 20,
    "RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S": 300,
    "PYTHONPATH": "/bench",
}


def variables(**values: object) -> list[Manifest]:
    return [{"name": name, "value": str(value)} for name, value in values.items()]


def field(name: str, path: str) -> Manifest:
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}}


def training_pod(cluster: Cluster, folder: Path, start: int) -> Manifest:
    """It fills its node, and takes `start` seconds longer to start."""
    adapted = cluster.script("adapt-example", EXAMPLE).replace(str(CACHE / "pytorch"), str(ENVIRONMENT))
    job = next(each for each in json.loads(adapted)["items"] if each["kind"] == "TrainingJob")
    pod: Manifest = job["spec"]["template"]["spec"]
    del pod["topologySpreadConstraints"], pod["volumes"][0]
    container = pod["containers"][0]
    del container["volumeMounts"][0], container["args"]
    for name, path in {"bench": SCRIPTS, "shared": folder, "saves": folder / "saves"}.items():
        pod["volumes"].append({"name": name, "hostPath": {"path": str(path)}})
        container["volumeMounts"].append({"name": name, "mountPath": f"/{name}"})
    container["resources"] = {"limits": {"nvidia.com/gpu": 8}}
    next(each for each in container["env"] if each["name"] == "PATH")["value"] += ":/usr/bin"  # For the compiler.
    container["env"] += [
        *variables(RECORD="/shared/record", SAVES="/saves", SAVE_EVERY=SAVE_EVERY, STEP_SECONDS=STEP_SECONDS),
        *variables(COLLECTIVE_SECONDS=COLLECTIVE_SECONDS, RANKS=RANKS, **LIBRARY_SETTINGS),
        field("NODE", "spec.nodeName"),
    ]
    if start:
        pod["initContainers"] = [{"name": "pull", "image": container["image"], "command": ["sleep", str(start)]}]
    return pod | {"nodeSelector": {POOL_LABEL: "gpu"}}


def named(kind: str, version: str, spec: Manifest, name: str = "train") -> Manifest:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def defaults(pod: Manifest) -> list[Manifest]:
    pod["containers"][0]["command"] = ["torchrun", "--nproc-per-node", "1", "/bench/train.py"]
    spec = {
        "framework": "PyTorch",
        "roles": {"worker": {"replicas": RANKS}},
        "checkpoint": {"dir": "/saves"},
        "template": {"spec": pod},
    }
    return [named("TrainingJob", "trainingjob.dev/v1", spec)]


def with_spare(pod: Manifest) -> list[Manifest]:
    (job,) = defaults(pod)
    job["spec"]["roles"]["worker"]["spares"] = 1
    return [job]


def peers_pod(pod: Manifest, command: str, **settings: object) -> Manifest:
    """It leaves a lost node at once, saves before a drain, and shares one compile cache on a fast disk."""
    pod = copy.deepcopy(pod)
    container = pod["containers"][0]
    container["command"] = ["sh", "-c", f"trap 'exit 143' TERM; ({command}) & wait $!"]
    container["env"] += [*variables(TORCHINDUCTOR_CACHE_DIR="/compiled", **settings), field("ADDRESS", "status.podIP")]
    container["volumeMounts"] += [
        {"name": "compiled", "mountPath": "/compiled"},
        {"name": "shm", "mountPath": "/dev/shm"},
    ]
    saving = "touch /tmp/drained; until [ -e /tmp/saved ]; do sleep 0.1; done"
    container["lifecycle"] = {"preStop": {"exec": {"command": ["sh", "-c", saving]}}}
    pod["volumes"] += [
        {"name": "compiled", "hostPath": {"path": str(ENVIRONMENT / "compiled"), "type": "DirectoryOrCreate"}},
        {"name": "shm", "emptyDir": {"medium": "Memory"}},
    ]
    pod["tolerations"] = [
        {"key": f"node.kubernetes.io/{taint}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0}
        for taint in ("unreachable", "not-ready")
    ]
    return pod


def service(selector: dict[str, str]) -> Manifest:
    """The usual headless one would cost up to 30 s more, while DNS remembers the address of a replaced pod."""
    return named("Service", "v1", {"selector": selector, "ports": [{"port": 29500}]})


def indexed_job(pod: Manifest) -> list[Manifest]:
    pod = peers_pod(pod, EXPERTS_LOOP, MASTER_ADDR="train", MASTER_PORT=29500, WORLD_SIZE=RANKS, LOCAL_RANK=0)
    pod["containers"][0]["env"].append(field("RANK", f"metadata.labels['{INDEX_LABEL}']"))
    job = {
        "completionMode": "Indexed",
        "completions": RANKS,
        "parallelism": RANKS,
        "backoffLimitPerIndex": 1000,
        "podReplacementPolicy": "TerminatingOrFailed",
        "template": {"spec": pod | {"restartPolicy": "Never"}},
    }
    return [service({INDEX_LABEL: "0"}), named("Job", "batch/v1", job)]


def head_and_workers(pod: Manifest, head: str, worker: str, **settings: object) -> list[Manifest]:
    """The head is on a node that never fails. A Deployment replaces a worker with no back-off."""
    heads_pod = peers_pod(pod, head, **settings) | {"nodeName": "node1", "nodeSelector": {}, "initContainers": []}
    del heads_pod["containers"][0]["lifecycle"]
    manifests = [service({"role": "head"})]
    for role, replicas, spec in ("head", 1, heads_pod), ("worker", RANKS, peers_pod(pod, worker, **settings)):
        template = {"metadata": {"labels": {"role": role}}, "spec": spec}
        deployment = {"replicas": replicas, "selector": {"matchLabels": {"role": role}}, "template": template}
        manifests.append(named("Deployment", "apps/v1", deployment, role))
    return manifests


def torchrun(pod: Manifest) -> list[Manifest]:
    return head_and_workers(pod, RENDEZVOUS, TORCHRUN + " && sleep 1d", TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1)


def ray_train(pod: Manifest) -> list[Manifest]:
    return head_and_workers(pod, RAY_HEAD + " && sleep 1d", RAY_WORKER, **RAY_SETTINGS)


@dataclass(frozen=True)
class Subject:
    title: str
    manifests: Callable[[Manifest], list[Manifest]]
    is_ours: bool = False
    spares: int = 0


SUBJECTS = {
    "defaults": Subject("Our defaults", defaults, is_ours=True),
    "spare": Subject("Our defaults with a spare", with_spare, is_ours=True, spares=1),
    "job": Subject("An expert's Indexed Job", indexed_job),
    "torchrun": Subject("torchrun's own restarts", torchrun),
    "ray": Subject("Ray Train", ray_train),
}
