"""Pods that find no node, or find one and cannot start."""

import pytest

from harness import busybox_template, holds_for, wait_until

ECC_ERROR = "echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'; exit 1"
GIVE_UP = """
[ $TRAINING_ROLE = worker ] && idle
for try in 1 2 3; do
  ping -c1 -W1 "worker-0-a$TRAINING_ATTEMPT.${TRAINING_CHIEF_HOST#*.}" && exit 0
  sleep 1
done
echo "RuntimeError: the rendezvous did not complete"; exit 1
"""
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "keys"}, "stringData": {"KEY": "1"}}
MOUNT = {"volumeMounts": [{"name": "keys", "mountPath": "/keys"}]}
OBSTACLES = {
    "FailedMount": ({"container": MOUNT, "volumes": [{"name": "keys", "secret": {"secretName": "keys"}}]}, '"keys"'),
    "CreateContainerConfigError": ({"container": {"envFrom": [{"secretRef": {"name": "keys"}}]}}, '"keys"'),
    "ErrImageNeverPull": ({"container": {"image": "lab.test/absent:1", "imagePullPolicy": "Never"}}, "absent"),
}


def join_pool(namespace, *nodes):
    """Returns a selector for the nodes that this test has put in a pool of its own."""
    pool = f"lab.test/{namespace.name}"
    for node in nodes:
        namespace.kubectl("label", "node", node, f"{pool}=yes")
    return {pool: "yes"}


def test_a_job_that_is_one_node_short_waits_and_spends_no_limit(namespace):
    worker = busybox_template("idle", nodeSelector=join_pool(namespace))
    # Once it has a peer, the chief must not give up merely because the machine is busy.
    script = f'[ "$(ls /ready)" ] && exit 0\n{GIVE_UP}'
    folder = namespace.claim("ready")
    volumes = [{"name": "ready", "persistentVolumeClaim": {"claimName": "ready"}}]
    chief = busybox_template(script, {"volumeMounts": [{"name": "ready", "mountPath": "/ready"}]}, volumes=volumes)
    job = namespace.run(
        template=chief, roles={"chief": {}, "worker": {"template": worker}}, recovery={"maxRestarts": 0}
    )

    job.wait_condition("Running", "False", "NodesGivenBack", "worker-0 had not started")
    job.wait_no_live_pods()
    (folder / "yes").touch()
    join_pool(namespace, "node2")

    status = job.wait_phase("Succeeded")
    assert (status["restarts"], job.causes()) == (0, [])


@pytest.mark.parametrize("reason", OBSTACLES)
def test_a_pod_that_cannot_start_is_named_and_the_gpus_are_given_back(namespace, operator, reason):
    fields, words = OBSTACLES[reason]
    roles = {"chief": {"gpus": 1}, "worker": {"template": busybox_template(**fields)}}
    job = namespace.run(roles=roles, scheduling={"startTimeoutSeconds": 25}, recovery={"maxRestarts": 0})
    stuck = job.wait_pod(phase="Pending")

    event = job.wait_event("NodesGivenBack", timeout=150)

    assert stuck.name in event["message"] and words in event["message"]
    assert any(each["reason"] == reason and stuck.name in each["message"] for each in job.events())
    wait_until(lambda: not job.live_pods(attempt=1), "the GPU to be free")
    assert bool(job.status()["records"].get("recovery", {}).get("suspectNodes")) == (reason == "ErrImageNeverPull")
    if reason != "ErrImageNeverPull":
        namespace.apply(SECRET)
        assert job.wait_phase("Running")["restarts"] == 0


def test_a_slow_start_is_left_alone(namespace):
    prepare = busybox_template("await ready")["spec"]["containers"][0] | {"name": "prepare"}
    roles = {"chief": {}, "worker": {"template": busybox_template(initContainers=[prepare])}}
    job = namespace.run(roles=roles, scheduling={"startTimeoutSeconds": 15})
    job.wait_pod("chief")

    holds_for(25, lambda: len([pod for pod in job.live_pods(attempt=1) if not pod.deleting]) == 2, "the attempt")


def test_a_node_whose_gpu_fails_one_job_is_avoided_by_that_namespace_alone(namespace, operator, other_namespace):
    pool = join_pool(namespace, "node2")
    broken = namespace.run(
        name="first", template=busybox_template(ECC_ERROR, nodeSelector=pool), recovery={"maxRestarts": 0}
    )
    broken.wait_phase("Failed")
    assert "node2" in broken.wait_event("HardwareFault")["message"]
    broken.delete()

    second = namespace.run(name="second", template=busybox_template(nodeSelector=pool))
    stranger = other_namespace.run(template=busybox_template(nodeSelector=pool))

    assert stranger.wait_pod().node == "node2"
    second.wait_condition("Running", "False", "Unschedulable", "The job keeps off node2")
    join_pool(namespace, "node3")
    assert second.wait_pod().node == "node3"
    wait_until(lambda: operator.metrics().value("trainingjob_faulty_node", namespace=namespace.name, node="node2") == 1)
    wait_until(lambda: f"{namespace.name}/first" in namespace.kubectl("describe", "node", "node2"), "the node's Event")


def test_a_job_that_waited_for_the_gpu_that_broke_does_not_stay_on_it(namespace):
    resource = f"lab.test/{namespace.name}"

    def set_room(node, amount):
        room = {resource: amount}
        namespace.cluster.api.patch(f"/api/v1/nodes/{node}/status", {"status": {"capacity": room, "allocatable": room}})

    set_room("node2", "1")
    one_gpu = {"gpuResource": resource, "roles": {"worker": {"gpus": 1}}, "recovery": {"maxRestarts": 0}}
    first = namespace.run(f"await broken; {ECC_ERROR}", name="first", **one_gpu).wait_pod()
    second = namespace.run(name="second", **one_gpu)
    second.wait_condition("Running", "False", "Unschedulable")

    first.release("broken")

    second.wait_condition("Running", "False", "Unschedulable", "The job keeps off node2")
    set_room("node3", "1")
    status = second.wait_phase("Running")
    assert (second.wait_pod(attempt=status["attempt"]).node, status["restarts"]) == ("node3", 0)
