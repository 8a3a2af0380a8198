"""Records what the release stores and sends, for tests/cluster/test_released.py to replay."""

from datetime import UTC, datetime

import yaml
from scene import Scene, assert_trains
from tap import ReportTap

from harness import recording, wait_until

# They name this machine or this cluster, or are long and say nothing to the controller.
DROPPED = {"managedFields", "resourceVersion", "kubectl.kubernetes.io/last-applied-configuration"}
DROPPED_FROM_POD_STATUS = {"containerID", "imageID", "volumeMounts", "user", "resources", "hostIPs", "podIPs"}


def without(keys, value):
    if isinstance(value, dict):
        return {key: without(keys, child) for key, child in value.items() if key not in keys}
    return [without(keys, child) for child in value] if isinstance(value, list) else value


def pod_status(pod):
    return without(DROPPED_FROM_POD_STATUS, pod.status)


def objects_of(job):
    manifest = job.get()
    pods = [{"apiVersion": "v1", "kind": "Pod", **pod.manifest, "status": pod_status(pod)} for pod in job.pods()]
    services = [
        {"apiVersion": "v1", "kind": "Service", **service}
        for service in job.namespace.services()
        if service["metadata"]["ownerReferences"][0]["uid"] == manifest["metadata"]["uid"]
    ]
    return without(DROPPED, [manifest, *services, *pods])


def hold(pod):
    """Keeps a deleted pod, so that its end can be read."""
    pod.cluster.api.patch(pod.path, {"metadata": {"finalizers": ["lab.test/recording"]}})


def end_of(pod):
    wait_until(lambda: not pod.refreshed().live, f"{pod.name} to end")
    return pod_status(pod.refreshed())


def test_record(cluster, namespace, release):
    namespace.claim("saves")
    scene = Scene(namespace).arrange()
    time = datetime.now(UTC).strftime("%FT%TZ")
    records = {job.name: {"time": time, "objects": objects_of(job)} for job in scene.jobs}
    scene.assert_still_backing_off()

    pods = scene.running.wait_pods(2)
    for pod in pods.values():
        hold(pod)
    with ReportTap(cluster) as tap:
        assert_trains(scene.running)
        pods["worker-0"].release("crash")
        records["running"]["ends"] = {replica: end_of(pod) for replica, pod in pods.items()}
    senders = {pod.ip: replica for replica, pod in pods.items()}
    reports = [{"from": senders[ip], "body": body} for ip, body in tap.bodies() if ip in senders]
    assert {report["from"] for report in reports} == set(pods)
    assert any('"checkpoint"' in report["body"] for report in reports)
    records["running"]["reports"] = reports

    folder = recording.FOLDER / release.name
    folder.mkdir(parents=True, exist_ok=True)
    for name, record in records.items():
        text = yaml.safe_dump(record, default_flow_style=None, sort_keys=False, width=1000)
        header = "# Written by `scripts/upgrade-test --record`. Do not edit.\n"
        (folder / f"{name}.yaml").write_text(header + text.replace(namespace.name, recording.NAMESPACE))
