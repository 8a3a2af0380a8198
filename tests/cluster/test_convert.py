"""What `kubectl trainingjob convert` writes, as kubectl and the API server read it."""

import json

import pytest
import yaml

from harness import BUSYBOX, scripts

AWKWARD_ARGS = ["010", "no", "1.5", "0b1", "2024-01-02", "1:30", "~", "", "a: b # c", "é\u2028\x1b", "a\n\n  b\n---\n"]
JOBS = [
    ("TFJob", "tf", "tensorflow", {"Chief": "chief", "Worker": "worker", "PS": "ps", "Evaluator": "evaluator"}),
    ("PyTorchJob", "pytorch", "pytorch", {"Master": "chief", "Worker": "worker"}),
    ("JAXJob", "jax", "jax", {"Worker": "worker"}),
    ("XGBoostJob", "xgb", "xgboost", {"Master": "chief", "Worker": "worker"}),
    ("MXJob", "mx", "mxnet", {"Scheduler": "chief", "Server": "ps", "Worker": "worker"}),
]


@pytest.mark.parametrize(("kind", "prefix", "container", "roles"), JOBS, ids=[job[0] for job in JOBS])
def test_a_converted_job_is_accepted_with_its_values(cluster, tmp_path, kind, prefix, container, roles):
    containers = [{"name": "proxy", "image": BUSYBOX}, {"name": container, "image": BUSYBOX, "args": AWKWARD_ARGS}]
    replica = {"restartPolicy": "OnFailure", "template": {"spec": {"containers": containers}}}
    policy = {"backoffLimit": 4, "activeDeadlineSeconds": 60, "ttlSecondsAfterFinished": 0, "suspend": True}
    spec = {f"{prefix}ReplicaSpecs": dict.fromkeys(roles, replica), "runPolicy": policy}
    source = tmp_path / "job.yaml"
    source.write_text(
        yaml.safe_dump({"apiVersion": "kubeflow.org/v1", "kind": kind, "metadata": {"name": "moved"}, "spec": spec})
    )

    converted = scripts.execute(scripts.ROOT / "build/bin/kubectl-trainingjob", "convert", "-f", source)
    answer = cluster.kubectl("apply", "--dry-run=server", "-o", "json", "-f", "-", stdin=converted.stdout)

    accepted = json.loads(answer)["spec"]
    assert set(accepted["roles"]) == set(roles.values())
    assert accepted["recovery"] == {"maxRestarts": 4}
    template = accepted.get("template") or accepted["roles"]["worker"]["template"]
    trainer, sidecar = template["spec"]["containers"]
    assert (trainer["name"], trainer["args"], sidecar["name"]) == (container, AWKWARD_ARGS, "proxy")
