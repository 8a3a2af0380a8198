"""A private cluster."""

import contextlib
import ctypes
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.machine import CACHE, ROOT, free_port
from bench.table import require

CLONE_NEWNET = 0x40000000

Manifest = dict[str, Any]


class Cluster:
    """A cluster of scripts/cluster."""

    def __init__(self) -> None:
        name = f"bench-{os.getpid()}"
        self.state = Path(os.environ.get("TMPDIR", "/tmp")) / f"kube-{name}"
        self.variables = os.environ | {
            "LAB_NAME": name,
            "LAB_PORT": str(free_port()),
            "KUBECONFIG": str(self.state / "kubeconfig"),
            "KUBECACHEDIR": str(self.state / "kubectl-cache"),
        }

    def script(self, name: str, *arguments: str | Path) -> str:
        return subprocess.check_output([ROOT / "scripts" / name, *arguments], env=self.variables, text=True)

    def kubectl(self, *arguments: str, stdin: str = "", check: bool = True) -> str:
        command: list[str | Path] = [CACHE / "kubernetes/bin/kubectl", *arguments]
        result = subprocess.run(command, input=stdin, env=self.variables, capture_output=True, text=True)
        require(result.returncode == 0 or not check, f"kubectl {' '.join(arguments)}: {result.stderr}")
        return result.stdout

    def apply(self, manifest: Manifest) -> None:
        self.kubectl("apply", "-f", "-", stdin=json.dumps(manifest))

    def wait(self, job: str, field: str, value: object) -> None:
        """Watches, because polling would take CPU from what is measured."""
        self.kubectl("wait", f"tj/{job}", f"--for=jsonpath={{.status.{field}}}={value}", "--timeout=180s")

    def pod(self, job: str, attempt: int = 1, index: int = 0) -> str:
        labels = f"trainingjob.dev/job={job},trainingjob.dev/attempt={attempt},trainingjob.dev/index={index}"
        return self.kubectl("get", "pods", "-o", "name", "-l", labels).strip()

    def delete(self, job: str) -> None:
        self.kubectl("delete", f"tj/{job}", "--cascade=foreground")


@contextlib.contextmanager
def private_cluster(*flags: str) -> Iterator[Cluster]:
    cluster = Cluster()
    try:
        cluster.script("cluster", "up", *flags)
        yield cluster
    finally:
        cluster.script("cluster", "down")


@contextlib.contextmanager
def inside(cluster: Cluster) -> Iterator[None]:
    """Moves this thread, and all that it starts, into the cluster's network, so that no relay is measured."""
    pid = int((cluster.state / "cluster.pid").read_text())
    set_namespace = ctypes.CDLL(None).setns
    with open("/proc/self/ns/net") as own, open(f"/proc/{pid}/ns/net") as other:
        require(set_namespace(other.fileno(), CLONE_NEWNET) == 0, "cannot enter the cluster's network")
        try:
            yield
        finally:
            set_namespace(own.fileno(), CLONE_NEWNET)
