"""One cluster of scripts/cluster."""

import functools
import json
import os
from pathlib import Path

from . import network, scripts
from .api import Api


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
        self.kubectl("wait", "--for=condition=Established", "crd/trainingjobs.trainingjob.dev")
        return self

    def restart_api(self, *flags):
        self.script("cluster", "restart-api", *flags)

    def compact_etcd(self):
        """Throws away all history, so that no watch can resume from before now."""
        revision = self.api.get("/api/v1/namespaces", limit=1)["metadata"]["resourceVersion"]
        body = json.dumps({"revision": revision, "physical": True})
        answer = self.http("http://127.0.0.1:2379/v3/kv/compaction", "POST", body)
        assert answer.status == 200, answer.text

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

    def ctr(self, *arguments):
        """Runs containerd's client on the node."""
        on_node = ["nsenter", "--target", self.pid, "--mount"]
        return self.execute(*on_node, "ctr", "--namespace", "k8s.io", *arguments).stdout

    def connect(self, address, timeout=30):
        """Returns a socket to an (IP, port) of a pod or a Service."""
        return network.connect_beside(self.pid, address, timeout)

    def http(self, url, method="GET", body=None, headers=None, tls=None):
        """Sends a request from inside the cluster's network. The host must be an IP address."""
        return network.request(url, method, body, headers, self.connect, tls)
