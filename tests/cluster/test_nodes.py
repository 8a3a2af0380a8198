"""Jobs on several nodes, and nodes that fail."""

from datetime import UTC, datetime

import pytest

from harness import BUSYBOX, busybox_template, preferring, spread, wait_until

ECC_ERROR = "echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'; exit 1"
PRINT_STEPS = "step=0; while :; do step=$((step + 1)); echo step $step/100000 loss 0.5; sleep 0.5; done"
UNREACHABLE = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}


def start_with_the_worker_on(node, namespace, template, **spec):
    """Returns a running job and its pods. Its chief is on a shared node."""
    roles = {"chief": {}, "worker": {"template": preferring(node, template)}}
    job = namespace.run(template=template, roles=roles, **spec)
    pods = job.wait_pods(2)
    assert pods["worker-0"].node == node != pods["chief-0"].node
    job.wait_phase("Running")
    return job, pods


def test_replicas_on_different_nodes_reach_the_chief_and_the_controller(namespace):
    script = 'until ping -c1 -W1 "$TRAINING_CHIEF_HOST"; do sleep 1; done; await_exit'
    job = namespace.run(template=spread(busybox_template(script)), roles={"worker": {"replicas": 3}})
    pods = job.wait_pods(3)

    assert {pod.node for pod in pods.values()} == {"node1", "node2", "node3"}
    for step, pod in enumerate(pods.values(), 1):
        pod.wait_log(f"bytes from {pods['worker-0'].ip}")
        pod.report({"checkpoint": {"path": f"/saves/{step}", "step": step}})
        assert job.status()["checkpoint"]["step"] == step

    (victim,) = (pod for pod in pods.values() if pod.node == "node3")
    victim.signal("KILL")
    failure = job.wait_status(lambda s: s["failures"][0])["failures"][0]
    assert (failure["pod"], failure["node"], failure["exitCode"]) == (victim.name, "node3", 137)


def test_a_hardware_failure_moves_the_job(namespace):
    pool = f"lab.test/{namespace.name}"
    namespace.kubectl("label", "node", "node2", f"{pool}=yes")
    script = f"if [ $TRAINING_ATTEMPT = 1 ]; then {ECC_ERROR}; fi"
    job = namespace.run(template=busybox_template(script, nodeSelector={pool: "yes"}))

    job.wait_condition("Running", "False", "Unschedulable", "The job keeps off node2")
    namespace.kubectl("label", "node", "node3", f"{pool}=yes")

    (failure,) = job.wait_phase("Succeeded")["failures"]
    assert (failure["cause"], failure["node"]) == ("Hardware", "node2")
    assert job.wait_pod(attempt=2, phase="Succeeded").node == "node3"


@pytest.mark.parametrize("mode", ["InPlace", pytest.param("NewPods", marks=pytest.mark.long)])
def test_a_job_leaves_a_node_that_has_lost_power_and_resumes(private_node, namespace, mode):
    template = busybox_template(tolerations=[{**UNREACHABLE, "tolerationSeconds": 1}], terminationGracePeriodSeconds=1)
    recovery = {"lostNodeTimeoutSeconds": 3, "maxRestarts": 0, "restartMode": mode}
    job, pods = start_with_the_worker_on(private_node, namespace, template, recovery=recovery)
    pods["chief-0"].report({"checkpoint": {"path": "/saves/7", "step": 7}})

    namespace.cluster.node_kill(private_node)

    worker = job.wait_pod(attempt=2, timeout=180)
    assert worker.node != private_node
    assert worker.environment()["TRAINING_RESUME_FROM"] == "/saves/7"
    (failure,) = job.status()["failures"]
    assert (failure["replica"], failure["cause"], failure["node"]) == ("worker-0", "Preempted", private_node)
    # A busy node can be slower than this timeout too, so other pods may have been given up.
    wait_until(lambda: any(e["reason"] == "PodGivenUp" and private_node in e["message"] for e in job.events()))
    assert job.wait_pod("chief", attempt=2).uid != pods["chief-0"].uid


def test_a_job_resumes_on_a_node_that_has_rebooted(private_node, namespace):
    template = busybox_template(terminationGracePeriodSeconds=1)
    job, pods = start_with_the_worker_on(private_node, namespace, template, recovery={"maxRestarts": 0})
    pods["chief-0"].report({"checkpoint": {"path": "/saves/7", "step": 7}})

    namespace.cluster.node_kill(private_node)
    namespace.cluster.node_up(private_node)

    worker = job.wait_pod(attempt=2)
    assert (worker.node, worker.environment()["TRAINING_RESUME_FROM"]) == (private_node, "/saves/7")
    (failure,) = job.status()["failures"]
    assert (failure["replica"], failure["cause"], failure["node"]) == ("worker-0", "Preempted", private_node)


@pytest.mark.long
def test_a_cable_that_is_cut_and_mended_stops_nothing(private_node, namespace):
    cluster = namespace.cluster
    job, pods = start_with_the_worker_on(private_node, namespace, busybox_template(PRINT_STEPS))
    worker = pods["worker-0"]

    cluster.node_cut(private_node)
    cluster.wait_node(private_node, ready="Unknown")
    wait_until(lambda: not worker.refreshed().ready, "Kubernetes to doubt the pod")
    cluster.node_mend(private_node)
    cluster.wait_node(private_node, ready="True")

    # A checkpoint is accepted once it is stored, so the controller has planned for this job by then.
    worker.report({"checkpoint": {"path": "/saves/after", "step": 7}})
    status = job.wait_status(lambda s: s["replicas"] == "2/2" and s["checkpoint"]["path"] == "/saves/after")
    assert (status["phase"], status["attempt"], job.causes()) == ("Running", 1, [])
    assert {pod.uid for pod in job.live_pods() if not pod.deleting} == {pod.uid for pod in pods.values()}


ERROR_803 = "echo 'RuntimeError: Error 803: system has unsupported display driver / cuda driver combination'; exit 1"


def test_an_image_that_fails_on_every_node_fails_its_job_and_bans_none(namespace):
    broken = namespace.run(ERROR_803, name="broken")

    nodes = [failure["node"] for failure in broken.wait_phase("Failed")["failures"]]

    assert (broken.condition("Failed")["reason"], len(set(nodes))) == ("FailsOnEveryNode", 2)
    for node in nodes:
        only_there = busybox_template("true", nodeSelector={"kubernetes.io/hostname": node})
        namespace.run(name=node, template=only_there).wait_phase("Succeeded")


def test_an_administrator_clears_a_node(private_node, namespace):
    script = f"if [ $TRAINING_ATTEMPT = 1 ]; then {ECC_ERROR}; fi"
    only_there = busybox_template(script, nodeSelector={"kubernetes.io/hostname": private_node})
    job = namespace.run(template=preferring(private_node, only_there))
    job.wait_condition("Running", "False", "Unschedulable", f"The job keeps off {private_node}")

    namespace.kubectl("annotate", "node", private_node, f"trainingjob.dev/healthy-since={datetime.now(UTC):%FT%TZ}")

    assert job.wait_phase("Succeeded")["restarts"] == 1


def test_a_check_in_an_init_container_moves_the_job(namespace):
    node = [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]
    check = {"name": "check", "image": BUSYBOX, "command": ["sh", "-c", "[ $NODE != node2 ] || exit 9"], "env": node}
    template = preferring("node2", busybox_template("true", initContainers=[check]))
    job = namespace.run(template=template, recovery={"rules": [{"exitCodes": [9], "action": "AvoidNode"}]})

    (failure,) = job.wait_phase("Succeeded")["failures"]

    assert (failure["node"], failure["rule"]["action"]) == ("node2", "AvoidNode")
