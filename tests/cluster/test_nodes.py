"""Several nodes under the real scheduler. All but the first are Node objects with no kubelet behind them."""

from datetime import UTC, datetime

import pytest

from harness import busybox_template, wait_until


@pytest.fixture
def spare_node(namespace):
    """A node that reports ready once and never again. Its taint keeps other tests' pods away."""
    api, name = namespace.cluster.api, namespace.name
    now = datetime.now(UTC).strftime("%FT%TZ")
    room = {"cpu": "8", "memory": "8Gi", "pods": "10"}
    ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": now, "lastTransitionTime": now}
    node = {
        "metadata": {"name": name},
        "spec": {"taints": [{"key": name, "effect": "NoSchedule"}]},
        "status": {"capacity": room, "allocatable": room, "conditions": [ready]},
    }
    api.create("/api/v1/nodes", node)
    path = f"/api/v1/nodes/{name}"
    wait_until(lambda: len(api.get(path)["spec"]["taints"]) == 1, "the node to be schedulable")
    yield name
    api.delete(path)


def tolerating(spare_node, script, **pod_spec):
    tolerations = [
        {"key": spare_node, "operator": "Exists"},
        {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 1},
    ]
    return busybox_template(script, tolerations=tolerations, terminationGracePeriodSeconds=1, **pod_spec)


def node_of(job, attempt):
    return wait_until(lambda: [p.spec["nodeName"] for p in job.pods(attempt=attempt) if "nodeName" in p.spec])[0]


def test_a_hardware_failure_moves_the_job(namespace, spare_node):
    script = "echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'; exit 1"
    namespace.kubectl("cordon", spare_node)
    job = namespace.run(template=tolerating(spare_node, script))
    job.wait_condition("Running", "False", "Unschedulable", "The job keeps off node1")
    namespace.kubectl("uncordon", spare_node)
    assert node_of(job, attempt=2) == spare_node
    (failure,) = job.status()["failures"]
    assert (failure["cause"], failure["node"]) == ("Hardware", "node1")


def test_a_node_that_stops_answering_does_not_hold_the_job(namespace, spare_node):
    recovery = {"lostNodeTimeoutSeconds": 3, "maxRestarts": 0}
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [spare_node]}]}
    preference = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": term}]}
    template = tolerating(spare_node, "true", affinity={"nodeAffinity": preference})
    job = namespace.run(template=template, recovery=recovery)
    assert node_of(job, attempt=1) == spare_node
    # Kubernetes takes about a minute to call a node unreachable.
    (failure,) = job.wait_phase("Succeeded", timeout=180)["failures"]
    assert (failure["cause"], failure["node"]) == ("Preempted", spare_node)
    assert spare_node in job.wait_event("PodGivenUp")["message"]
