"""A pool of nodes that mount one slow disk, in which a bad node is replaced as a cloud would."""

import contextlib
import itertools
import shutil
import subprocess
from pathlib import Path

from bench import slow_storage
from bench.cluster import Cluster
from bench.goodput.subjects import POOL_LABEL

DISK = slow_storage.Speed(call_seconds=0.001, bytes_per_second=100e6, is_like_nfs=True)


class Cloud(contextlib.ExitStack):
    def __init__(self, cluster: Cluster, folder: Path) -> None:
        super().__init__()
        self._cluster, self._folder = cluster, folder
        self._numbers = itertools.count(2)
        (folder / "saves").mkdir(parents=True)
        self.callback(shutil.rmtree, folder / "disk", ignore_errors=True)

    def add(self) -> None:
        """Each node has a mount of its own, and so its own cache of what it has read."""
        number = str(next(self._numbers))
        mount = self._folder / "mounts" / number
        self.enter_context(slow_storage.mounted(self._folder / "disk", mount, DISK))
        self._cluster.script("cluster", "node", "up", number, f"--node-labels={POOL_LABEL}=gpu")
        pid = (self._cluster.state / f"node{number}.pid").read_text().strip()
        subprocess.run(["nsenter", "-t", pid, "-m", "mount", "--bind", mount, self._folder / "saves"], check=True)

    def do(self, verb: str, node: str) -> None:
        self._cluster.script("cluster", "node", verb, node.removeprefix("node"))

    def replace(self, node: str) -> None:
        if (self._cluster.state / f"{node}.pid").exists():
            self.do("kill", node)
        self._cluster.kubectl("delete", "node", node)
        shutil.rmtree(self._cluster.state / node)
        self.add()
