"""/dev/shm, when the spec says nothing about it."""

from harness import busybox_template, wait_until

FILL = "dd if=/dev/zero of=/dev/shm/batch bs=1M count=200 && stat -c 'wrote %s' /dev/shm/batch"


def test_a_replica_can_write_200_mib(namespace):
    job = namespace.run(FILL)

    assert job.wait_phase("Succeeded")["attempt"] == 1
    assert f"wrote {200 * 2**20}" in job.wait_pod(phase="Succeeded").logs()


def test_a_plain_pod_of_this_cluster_cannot(namespace):
    """Without this, the test above could pass on a generous container runtime."""
    template = busybox_template(FILL, restartPolicy="Never")
    namespace.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "plain"}, **template})

    (pod,) = wait_until(lambda: [pod for pod in namespace.pods() if not pod.live], "the pod to end")

    assert pod.phase == "Failed"
    assert "No space left on device" in pod.logs()
