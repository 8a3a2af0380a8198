"""The bucket that the tests of a store rely on, and the rclone in the operator's image."""

import pytest

from harness import BUSYBOX, Pod, preferring, wait_until
from harness.images import DEBIAN

RCLONE = "/tools/rclone --config= --s3-env-auth --s3-provider=Other --s3-no-check-bucket --retries=1"
RCLONE += ' --low-level-retries=1 --s3-endpoint="$AWS_ENDPOINT_URL"'


def start_client(namespace, bucket, node):
    """Returns a busybox pod on that node, which has the image's rclone and no library."""
    mounts = {"volumeMounts": [{"name": "tools", "mountPath": "/tools"}]}
    spec = {
        "initContainers": [
            {"name": "copy", "image": DEBIAN, "command": ["cp", "/usr/local/bin/rclone", "/tools"], **mounts}
        ],
        "containers": [{"name": "main", "image": BUSYBOX, **mounts}],
        "volumes": [{"name": "tools", "emptyDir": {}}],
    }
    manifest = {"metadata": {"name": "client"}, **preferring(node, bucket.given_to({"spec": spec}))}
    pod = Pod(namespace.cluster, namespace.cluster.api.create(f"{namespace.path}/pods", manifest))
    wait_until(lambda: pod.refreshed().ready, "the client to run")
    assert pod.refreshed().node == node
    return pod


def test_the_images_rclone_runs_in_busybox_and_the_server_checks_its_keys(namespace, bucket):
    pod = start_client(namespace, bucket, "node2")
    remote = f":s3:{bucket.name}"

    def error_of(arguments, variables=""):
        return pod.exec(f"! {variables} {RCLONE} {arguments} 2>&1")

    bucket.put("from/the-test", b"hello")
    assert pod.exec(f"{RCLONE} cat {remote}/from/the-test") == "hello"
    pod.exec(f"head -c 4000000 /dev/urandom >/tmp/large && {RCLONE} copyto /bin/busybox {remote}/from/the-pod")
    assert bucket.read("from/the-pod").startswith(b"\x7fELF")
    assert "SignatureDoesNotMatch" in error_of(f"lsf {remote}", "AWS_SECRET_ACCESS_KEY=wrong")
    assert "InvalidAccessKeyId" in error_of(f"lsf {remote}", "AWS_ACCESS_KEY_ID=unknown")
    assert "directory not found" in error_of(f"lsf {remote}-absent")
    error_of(f"copy /tmp/large {remote}-absent")

    with bucket.outage():
        error_of(f"lsf {remote}")
    with bucket.throttled():
        pod.exec(f"{RCLONE} copy /tmp/large {remote} >/dev/null 2>&1 &")
        bucket.wait_uploading(64 << 10)
        assert "large" not in bucket.list()
    wait_until(lambda: bucket.list().get("large") == 4_000_000, "the upload to end", poll=1)


@pytest.mark.long
def test_an_isolated_node_reaches_the_bucket_and_not_the_controller(private_node, namespace, operator, bucket):
    pod = start_client(namespace, bucket, private_node)
    probe = f"timeout 2 wget -q -O /dev/null http://{operator.leader().ip}:8080/metrics && echo yes || echo no"
    bucket.put("reaches", b"?")
    pod.exec(f"while :; do ({probe}) | {RCLONE} rcat :s3:{bucket.name}/reaches; sleep 1; done >/dev/null 2>&1 &")
    wait_until(lambda: bucket.read("reaches") == b"yes\n", "the controller to be reached", poll=1)

    namespace.cluster.node_isolate(private_node)
    wait_until(lambda: bucket.read("reaches") == b"no\n", "the controller to be out of reach", poll=1)
    namespace.cluster.wait_node(private_node, "Unknown")

    namespace.cluster.node_mend(private_node)
    wait_until(lambda: bucket.read("reaches") == b"yes\n", "the controller to be reached again", poll=1)
