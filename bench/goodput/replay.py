"""Puts one subject through the interruptions."""

import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from bench.cluster import Cluster
from bench.goodput.cloud import Cloud
from bench.goodput.record import Event, Record
from bench.goodput.subjects import RANKS, SAVE_EVERY, Subject, training_pod
from bench.table import require

GPU, CRASH, NETWORK, HOST, DRAIN, HANG = KINDS = "GPU fault", "crash", "network fault", "lost host", "drain", "hang"
# In about the shares of Llama 3's table (arXiv:2407.21783). The second of a pair comes as the group meets again.
INCIDENTS = [
    *([GPU], [CRASH], [DRAIN], [GPU, GPU], [NETWORK], [GPU], [HOST], [GPU], [HANG]),
    *([GPU], [DRAIN, GPU], [GPU], [NETWORK], [GPU, CRASH], [HOST], [GPU], [GPU]),
]
MIX = Counter(kind for kinds in INCIDENTS for kind in kinds)
SHORT_FORM = [[kind] for kind in KINDS]
CUT_SECONDS, CAP_SECONDS = 5, 300
# Real faults are hours apart, so what a pod prepares for its next attempt is there by then.
SAVES_TO_PREPARE = 3


@dataclass
class Replay:
    cluster: Cluster
    cloud: Cloud
    subject: Subject
    folder: Path

    def __post_init__(self) -> None:
        self.record = Record(self.folder / "record")

    def start(self, pod_start: int) -> None:
        pod = training_pod(self.cluster, self.folder, pod_start)
        self.record.add("applied")
        for manifest in self.subject.manifests(pod):
            self.cluster.apply(manifest)

    def await_calm(self) -> None:
        """Until the spare is there, and the script is halfway between two saves."""
        if self.subject.spares:
            self._await("step")
            self.cluster.kubectl("wait", "tj/train", "--for=condition=SparesReady", "--timeout=120s")
        for _ in range(SAVES_TO_PREPARE if self.subject.is_ours else 1):
            saved_step = int(self._await("weights", since=time.time()).value.split()[0])
        self._await("step", str(saved_step + SAVE_EVERY // 2))

    def finish(self) -> None:
        """Ends the script at its next save."""
        (self.record.folder / "finish").touch()
        for rank in range(RANKS):
            self._await("finished", rank=rank)

    def _await(self, name: str, value: str | None = None, rank: int = 0, since: float = 0) -> Event:
        found = self.record.wait(
            lambda event: (event.name, event.rank) == (name, rank) and value in (None, event.value), CAP_SECONDS, since
        )
        require(found, f"{self.subject.title} stands still, and never came to {name} {value or ''}")
        assert found
        return found

    def go_through(self, kinds: list[str], victims: list[int]) -> list[str]:
        """Returns the nodes to replace, once the job takes steps again."""
        process = self.record.latest("started", 0).process
        began = time.time()
        blamed = self._strike(kinds[0], victims[0])
        for kind, rank in zip(kinds[1:], victims[1:], strict=True):
            self._await("ended", rank=rank, since=began)
            blamed += self._strike(kind, rank)

        def steps_again(event: Event) -> bool:
            return event.name == "step" and event.process != process

        if not self.record.wait(steps_again, CAP_SECONDS, began):
            self.record.add("capped")
            self.cluster.kubectl("delete", "pods", "--all", "--grace-period=1")
            require(self.record.wait(steps_again, CAP_SECONDS, began), f"{self.subject.title} is beyond help")
        # A Job doubles its wait with each failure of an index. In a large job few fail twice, so it is spared that.
        if not self.subject.is_ours:
            never_failed = "batch.kubernetes.io/job-index-failure-count=0"
            self.cluster.kubectl("annotate", "pods", "--all", "--overwrite", never_failed, check=False)
        return blamed

    def _strike(self, kind: str, rank: int) -> list[str]:
        """Returns the nodes to replace."""
        node, began = self.record.latest("started", rank).value, time.time()
        if kind in (HOST, DRAIN):
            self.record.add("fault", rank, kind)
        if kind == HOST:
            self.cloud.do("kill", node)
        elif kind == DRAIN:
            threading.Thread(target=self.cluster.kubectl, args=["drain", node, "--delete-emptydir-data"]).start()
        elif kind == NETWORK:
            self.record.order(rank, kind)
            self._await("fault", rank=rank, since=began)
            self.cloud.do("cut", node)
            time.sleep(CUT_SECONDS)
            self.cloud.do("mend", node)
        else:
            self.record.order(rank, kind)
            self._await("fault", rank=rank, since=began)
            node = self.record.latest("started", rank).value
        # As a health check would, and with no delay. No peer moves off a bad GPU by itself.
        if kind == GPU:
            self.cluster.kubectl("cordon", node)
        if kind == GPU and not self.subject.is_ours:
            self.cluster.kubectl("delete", "pods", "--field-selector", f"spec.nodeName={node}", "--now", "--wait=false")
        return [node] if kind in (GPU, HOST, DRAIN) else []
