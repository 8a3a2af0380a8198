"""One cluster of scripts/cluster."""

import base64
import contextlib
import functools
import itertools
import json
import os
import socket
from pathlib import Path

from . import network, scripts
from .api import Api
from .waiting import wait_until

FIRST_PRIVATE_NODE = 10


class Cluster:
    def __init__(self, name):
        self.name = name
        self.state = Path(os.environ.get("TMPDIR", "/tmp")) / f"kube-{name}"
        self.kubeconfig = self.state / "kubeconfig"

    def script(self, script, *arguments, **variables):
        return scripts.run(script, *arguments, LAB_NAME=self.name, **variables)

    def up(self, *flags):
        self.script("cluster", "up", *flags, LAB_PORT=str(network.free_port()))
        return self

    def down(self):
        self.script("cluster", "down")

    def install_crd(self):
        self.kubectl("apply", "--server-side", "-f", scripts.ROOT / "crds")
        self.script("cluster", "await-crd")
        return self

    def restart_api(self, *flags):
        self.script("cluster", "restart-api", *flags)

    @contextlib.contextmanager
    def api_server_frozen(self):
        self.script("cluster", "signal-api", "STOP")
        try:
            yield
        finally:
            self.script("cluster", "signal-api", "CONT")

    def compact_etcd(self):
        """Throws away all history, so that no watch can resume from before now."""
        revision = self.api.get("/api/v1/namespaces", limit=1)["metadata"]["resourceVersion"]
        self._ask_etcd("compaction", revision=revision, physical=True)

    def plant(self, key, manifest):
        """Writes an object straight into etcd. The API would give it another UID, age and generation."""
        key, value = (base64.b64encode(text.encode()).decode() for text in (f"/registry/{key}", json.dumps(manifest)))
        self._ask_etcd("put", key=key, value=value)

    def _ask_etcd(self, verb, **body):
        answer = self.http(f"http://127.0.0.1:2379/v3/kv/{verb}", "POST", json.dumps(body))
        assert answer.status == 200, answer.text

    def node_up(self, node, *kubelet_flags):
        """Boots a node, such as "node2", and returns once pods can be placed on it."""
        self._node("up", node, *kubelet_flags)

        def schedulable():
            taints = self.api.get(f"/api/v1/nodes/{node}")["spec"].get("taints", [])
            return not any(taint["key"].startswith("node.kubernetes.io/") for taint in taints)

        wait_until(schedulable, f"{node} to be schedulable")

    def node_kill(self, node):
        """Cuts its power. On the shared cluster, do this only to a private node."""
        self._node("kill", node)

    def node_cut(self, node):
        """Takes its cable out. On the shared cluster, do this only to a private node."""
        self._node("cut", node)

    def node_isolate(self, node):
        """Cuts it off from the API server, the controller and its peers, but not from a Bucket."""
        self._node("isolate", node)

    def node_mend(self, node):
        self._node("mend", node)

    def _node(self, verb, node, *flags):
        self.script("cluster", "node", verb, node.removeprefix("node"), *flags)

    def wait_node(self, node, ready):
        """Waits for its Ready condition to be "True" or "Unknown". Kubernetes takes 50 s to miss a node."""

        def probe():
            conditions = self.api.get(f"/api/v1/nodes/{node}")["status"]["conditions"]
            return any((each["type"], each["status"]) == ("Ready", ready) for each in conditions)

        wait_until(probe, f"{node} to be Ready={ready}", timeout=150)

    @contextlib.contextmanager
    def private_node(self):
        """Boots one more node, whose taint keeps off every pod but those of specs.preferring()."""
        for number in itertools.count(FIRST_PRIVATE_NODE):
            node = f"node{number}"
            with contextlib.suppress(FileExistsError):
                (self.state / node).mkdir()  # Of tests that ask at once, only one can make it.
                break
        try:
            self.node_up(node, f"--register-with-taints={node}=private:NoSchedule")
            yield node
        finally:
            if (self.state / f"{node}.pid").exists():
                self.node_kill(node)
            self.kubectl("delete", "node", node, "--ignore-not-found")

    @functools.cached_property
    def s3_variables(self):
        """What a client inside the cluster needs for its S3 server, which the first to ask starts."""
        return dict(line.split("=", 1) for line in self.script("cluster", "s3").splitlines())

    def deploy(self, *helm_arguments):
        self.script("deploy", *helm_arguments)

    @functools.cached_property
    def api(self):
        return Api(self.kubeconfig)

    def execute(self, *command, **options):
        """Runs kubectl or helm against this cluster, and returns the finished process."""
        return scripts.execute(
            *command, KUBECONFIG=str(self.kubeconfig), KUBECACHEDIR=str(self.state / "kubectl-cache"), **options
        )

    def kubectl(self, *arguments, **options):
        return self.execute("kubectl", *arguments, **options).stdout

    def helm(self, *arguments, **options):
        return self.execute("helm", *arguments, **options).stdout

    @property
    def pid(self):
        return int((self.state / "cluster.pid").read_text())

    def ctr(self, *arguments, node="node1"):
        """Runs containerd's client on a node."""
        on_node = ["nsenter", "--target", (self.state / f"{node}.pid").read_text().strip(), "--mount"]
        return self.execute(*on_node, "ctr", "--namespace", "k8s.io", *arguments).stdout

    def connect(self, address, timeout=30):
        """Returns a socket to an (IP, port) of a pod or a Service."""
        return network.beside(self.pid, socket.create_connection, address, timeout)

    def http(self, url, method="GET", body=None, headers=None, tls=None):
        """Sends a request from inside the cluster's network. The host must be an IP address."""
        return network.request(url, method, body, headers, self.connect, tls)
