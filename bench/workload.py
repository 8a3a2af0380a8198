"""The job that is measured, and what a kubelet would say of its pods."""

import json
import subprocess
import time

from bench.api_server import Request
from bench.cluster import Manifest
from bench.machine import ROOT

SUPERVISOR_IMAGE = "localhost/trainingjob-operator:dev"
REPORT_URL = "http://trainingjob-operator.trainingjob-system.svc:8081"
BLIP = 'Broken pipe\ntrainingjob-supervisor: {"cause":"Transient"}\n'
# Unlike a broken pipe, this cannot be the echo of a peer's failure, so the controller waits for no other culprit.
OWN_FAULT = "RuntimeError: the benchmark made this rank fail"


def training_job(namespace: str, name: str, pods: int) -> Manifest:
    container = {"name": "train", "image": "trainer:1", "command": ["torchrun", "train.py"]}
    return {
        "apiVersion": "trainingjob.dev/v1",
        "kind": "TrainingJob",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {
            "framework": "PyTorch",
            "roles": {"worker": {"replicas": pods, "gpus": 8}},
            "completion": {"workerGraceSeconds": 0},
            "template": {"spec": {"containers": [container]}},
        },
    }


def fleet(namespace: str, jobs: int) -> list[Manifest]:
    return [training_job(namespace, f"small{number}", 4) for number in range(jobs)]


def rendered_pods(jobs: list[Manifest], uid: str = "00000000-0000-0000-0000-000000000000") -> list[str]:
    """The very bodies that the controller sends."""
    lines = "".join(json.dumps(job | {"metadata": job["metadata"] | {"uid": uid}}) + "\n" for job in jobs)
    command = [str(ROOT / "build/bench/render-job"), REPORT_URL, SUPERVISOR_IMAGE]
    return subprocess.check_output(command, input=lines, text=True).splitlines()


def status_change(pod: Manifest, exit_code: int | None) -> Request:
    """The pod runs, or has exited."""
    now = time.strftime("%FT%TZ", time.gmtime())
    terminated = {"exitCode": exit_code, "message": BLIP if exit_code else "", "finishedAt": now}
    state = {"running": {}} if exit_code is None else {"terminated": terminated}
    phase = {None: "Running", 0: "Succeeded"}.get(exit_code, "Failed")
    body = {"status": {"phase": phase, "containerStatuses": [{"name": "train", "state": state}]}}
    path = "/api/v1/namespaces/{namespace}/pods/{name}/status".format(**pod["metadata"])
    return Request("PATCH", path, json.dumps(body))
