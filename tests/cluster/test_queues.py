"""Gang schedulers and Kueue. None of them runs here: the tests do their part, against a real API server."""

import json

import pytest

from harness import busybox_job, busybox_template, holds_for, merge, wait_until
from harness.stepping import SteppingJob

VOLCANO, COSCHEDULING = "scheduling.volcano.sh/v1beta1", "scheduling.x-k8s.io/v1alpha1"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
KUEUE = "kueue.x-k8s.io"
ROLES = {"chief": {}, "worker": {"replicas": 2, "gpus": 4}}
TEMPLATE = busybox_template(container={"resources": {"requests": {"cpu": "500m"}, "limits": {"memory": "1Gi"}}})


def install_pod_groups(cluster, api):
    group, version = api.split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": "PodGroup", "plural": "podgroups"},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    metadata = {"name": f"podgroups.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved, a test"}}
    cluster.api.create(CRDS, {"metadata": metadata, "spec": spec})
    return f"{CRDS}/{metadata['name']}"


@pytest.mark.parametrize(
    ("scheduling", "api", "kind", "key", "scheduler"),
    [
        ({"gang": "Volcano", "queue": "ml"}, VOLCANO, "annotations", "scheduling.k8s.io/group-name", "volcano"),
        ({"gang": "Coscheduling"}, COSCHEDULING, "labels", "scheduling.x-k8s.io/pod-group", "default-scheduler"),
    ],
)
def test_each_attempt_has_a_pod_group_for_as_long_as_it_runs(request, namespace, scheduling, api, kind, key, scheduler):
    # No node is good enough, so the test can end these pods itself.
    template = merge(TEMPLATE, {"spec": {"nodeSelector": {"no": "where"}}})
    job = namespace.run(roles=ROLES, template=template, scheduling=scheduling)
    job.wait_condition("Running", "False", "GangSchedulerMissing", f"Install {scheduling['gang']}")
    assert job.pods() == []
    crd = install_pod_groups(namespace.cluster, api)
    request.addfinalizer(lambda: job.api.delete(crd))

    def groups():
        return namespace.cluster.api.list(f"/apis/{api}/namespaces/{namespace.name}/podgroups")

    def assert_gang(size, attempt, resources):
        pods = job.wait_pods(size, "Pending", attempt=attempt)
        (group,) = groups()
        queue = {"queue": scheduling["queue"]} if "queue" in scheduling else {}
        assert group["spec"] == {"minMember": size, "minResources": resources, **queue}
        assert group["metadata"]["ownerReferences"][0]["uid"] == job.get()["metadata"]["uid"]
        members = {(pod.metadata[kind][key], pod.spec["schedulerName"]) for pod in pods.values()}
        assert members == {(group["metadata"]["name"], scheduler)}
        return pods

    needs = {"cpu": "1500m", "memory": "3Gi", "nvidia.com/gpu": "8"}
    assert_gang(3, 1, needs)["worker-1"].delete()
    assert_gang(3, 2, needs)
    job.patch(suspend=True)
    wait_until(lambda: not groups(), "a suspended job to hold no room in its queue")
    job.patch(suspend=False, roles={"worker": {"replicas": 1}})
    assert_gang(2, 3, {"cpu": "1000m", "memory": "2Gi", "nvidia.com/gpu": "4"})["chief-0"].set_status(exit_code=0)
    job.wait_phase("Succeeded")
    wait_until(lambda: not groups(), "a finished job to hold none either")


@pytest.mark.disruptive  # The test above needs a cluster without PodGroups.
@pytest.mark.parametrize(("gang", "api"), [("Volcano", VOLCANO), ("Coscheduling", COSCHEDULING)])
def test_a_restart_in_place_keeps_the_pod_group(request, namespace, gang, api):
    crd = install_pod_groups(namespace.cluster, api)
    request.addfinalizer(lambda: namespace.cluster.api.delete(crd))
    job = SteppingJob(namespace, scheduling={"gang": gang}, schedulerName="default-scheduler")

    def groups():
        listed = job.api.list(f"/apis/{api}/namespaces/{namespace.name}/podgroups")
        return [(group["metadata"]["name"], group["metadata"]["uid"]) for group in listed]

    ((name, uid),) = groups()
    job.have("worker-0", "exit 9")
    assert job.wait_resumed(attempt=2) == set()
    job.first_pods["worker-1"].delete()
    assert job.wait_resumed(attempt=3) == {"worker-1"}

    assert groups() == [(name, uid)]
    replacement = job.current_pods()["worker-1"]
    assert replacement.metadata["annotations"].get("scheduling.k8s.io/group-name") == {"Volcano": name}.get(gang)
    assert "scheduling.x-k8s.io/pod-group" not in replacement.labels
    job.have("chief-0", "exit 0")
    wait_until(lambda: not groups(), "a finished job to hold no room in its queue")


def test_a_restart_in_place_stays_in_kueues_group_until_kueue_evicts_it(namespace):
    def start(**spec):
        return namespace.apply(merge(busybox_job(**spec), {"metadata": {"labels": {f"{KUEUE}/queue-name": "ml"}}}))

    job = SteppingJob(namespace, start=start)
    group = group_of(job.first_pods.values())

    job.have("worker-0", "exit 9")
    assert job.wait_resumed(attempt=2) == set()
    job.first_pods["worker-1"].delete()
    assert job.wait_resumed(attempt=3) == {"worker-1"}
    assert group_of(job.pods()) == group

    evicted = job.first_pods["worker-0"]
    condition = {"op": "add", "path": "/status/conditions/-", "value": {"type": "TerminationTarget", "status": "True"}}
    namespace.kubectl(
        "patch", "pod", evicted.name, "--subresource=status", "--type=json", "-p", json.dumps([condition])
    )
    evicted.delete()
    assert job.wait_resumed(attempt=4) == set(job.first_pods)
    assert group_of(job.current_pods().values()) != group
    assert job.condition("RestartedInPlace")["reason"] == "Requeued"


def test_a_queue_is_refused_without_volcano(namespace):
    assert "gang must be Volcano" in namespace.refusal(busybox_job(scheduling={"queue": "ml"}))


def queued_job(namespace, **spec):
    """Its template has the gate and the finalizer that Kueue's webhook would add."""
    webhook = {
        "metadata": {"finalizers": [f"{KUEUE}/managed"]},
        "spec": {"schedulingGates": [{"name": f"{KUEUE}/admission"}]},
    }
    labels = {f"{KUEUE}/queue-name": "ml", f"{KUEUE}/priority-class": "low"}
    manifest = busybox_job(template=merge(busybox_template(terminationGracePeriodSeconds=1), webhook), **spec)
    return namespace.apply(merge(manifest, {"metadata": {"labels": labels}}))


def admit(pods):
    for pod in pods:
        pod.cluster.api.patch(pod.path, {"spec": {"schedulingGates": None}})
        pod.bind()
        pod.set_status()


def group_of(pods):
    (group,) = {pod.labels[f"{KUEUE}/pod-group-name"] for pod in pods}
    return group


def test_a_job_waits_for_kueue_as_one_group_and_queues_anew_when_preempted(api_namespace):
    job = queued_job(api_namespace, roles=ROLES, recovery={"maxRestarts": 0}, tensorboard={"logDir": "s3://logs"})
    first = job.wait_pods(3, "Pending", attempt=1).values()
    job.wait_condition("Running", "False", "Queued", f"queue ml for Kueue to admit the Workload {group_of(first)}")
    for pod in first:
        assert (pod.labels[f"{KUEUE}/queue-name"], pod.labels[f"{KUEUE}/priority-class"]) == ("ml", "low")
        annotations = pod.metadata["annotations"]
        assert (annotations[f"{KUEUE}/pod-group-total-count"], annotations[f"{KUEUE}/retriable-in-group"]) == (
            "3",
            "false",
        )
    (board,) = wait_until(lambda: job.pods(role="tensorboard"))
    assert not any(KUEUE in key for key in [*board.labels, *board.metadata["annotations"]])

    admit(first)
    job.wait_phase("Running")
    eviction = {"type": "TerminationTarget", "status": "True", "message": "Preempted to accommodate a workload"}
    for pod in first:
        pod.set_status(conditions=[eviction])
        pod.delete()
    for pod in first:
        pod.set_status(exit_code=0)

    # Its finalizer still holds the first group's pods.
    assert group_of(job.wait_pods(3, "Pending", attempt=2).values()) != group_of(first)
    (failure,) = job.status()["failures"]
    assert (failure["cause"], failure["message"]) == ("Preempted", eviction["message"])
    job.wait_condition("Running", "False", "Queued")

    job.api.patch(job.path, {"metadata": {"labels": {f"{KUEUE}/queue-name": "other"}}})
    moved = job.wait_pods(3, "Pending", attempt=3).values()
    assert {pod.labels[f"{KUEUE}/queue-name"] for pod in moved} == {"other"}
    admit(moved)
    job.wait_phase("Running")
    job.api.patch(job.path, {"metadata": {"labels": {f"{KUEUE}/queue-name": "third"}}})
    holds_for(2, lambda: job.status()["records"]["attempt"]["pods"]["allCreated"], "an admitted attempt running on")


@pytest.mark.parametrize(
    ("phase", "end"),
    [
        ("Succeeded", lambda job, chief: chief.set_status(exit_code=0)),
        ("Failed", lambda job, chief: chief.set_status(exit_code=1)),
        ("Failed", lambda job, chief: job.patch(activeDeadlineSeconds=1)),
        ("Suspended", lambda job, chief: job.patch(suspend=True)),
    ],
    ids=["success", "failure", "deadline", "suspension"],
)
def test_every_ending_leaves_kueue_a_group_that_it_will_release(api_namespace, phase, end):
    job = queued_job(api_namespace, roles=ROLES, recovery={"maxRestarts": 0})
    pods = job.wait_pods(3, "Pending")
    admit(pods.values())
    job.wait_phase("Running")

    end(job, pods["chief-0"])

    def every_pod_is_over():
        for pod in job.pods():
            if pod.live and pod.deleting:
                pod.set_status(exit_code=143)
        return not any(pod.live for pod in job.pods())

    wait_until(every_pod_is_over, "no pod to hold quota")
    job.wait_phase(phase)


def test_a_pod_on_a_lost_node_does_not_keep_its_quota(api_namespace):
    job = queued_job(api_namespace, recovery={"lostNodeTimeoutSeconds": 1})
    pod = job.wait_pod(phase="Pending")
    admit([pod])
    pod.delete()
    pod.wait_gone()
    job.wait_pod(attempt=2, phase="Pending")
