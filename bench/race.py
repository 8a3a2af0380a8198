"""One contender on an API server of its own, and the things that it is timed on."""

import contextlib
import json
import time
from collections.abc import Iterator

from bench.api_server import ApiServer, Request, fresh_api_server
from bench.cluster import Manifest
from bench.contenders import METADATA_ONLY, Contender
from bench.pod_watch import PodWatch
from bench.workload import fleet, status_change, training_job

METADATA_LIST = METADATA_ONLY.replace("Metadata", "MetadataList")


class Heat:
    """A namespace with a stopwatch. What is timed returns seconds."""

    def __init__(self, api: ApiServer, contender: Contender, namespace: str) -> None:
        api.create_namespace(namespace)
        self.api, self.contender, self.namespace = api, contender, namespace
        self.watch = PodWatch(api, namespace)

    def _time(self, batches: list[list[Request]], change: str, job: str, count: int) -> float:
        self.api.reconnect()
        started = time.monotonic()
        for batch in batches:
            self.api.send_all(batch)
        return self.watch.time_of(change, job, count) - started

    def pods(self, label: str = "trainingjob.dev/job") -> list[Manifest]:
        path = f"/api/v1/namespaces/{self.namespace}/pods?labelSelector={label}"
        items: list[Manifest] = json.loads(self.api.send_all([Request("GET", path, accept=METADATA_LIST)])[0])["items"]
        return items

    def start(self, pods: int) -> float:
        return self._time([self.contender.to_start([training_job(self.namespace, "big", pods)])], "ADDED", "big", pods)

    def start_fleet(self, jobs: int) -> float:
        return self._time([self.contender.to_start(fleet(self.namespace, jobs))], "ADDED", "small", 4 * jobs)

    def start_small_beside(self, pods: int) -> float:
        """Of a 4-pod job that is applied when a third of a big one's pods are there."""
        small = self.contender.to_start(fleet(self.namespace, 1))
        self.api.reconnect()
        self.api.send_all(self.contender.to_start([training_job(self.namespace, "big", pods)]))
        self.watch.time_of("ADDED", "big", pods // 3)
        started = time.monotonic()
        self.api.send_all(small)
        return self.watch.time_of("ADDED", "small", 4) - started

    def run_all(self) -> list[Manifest]:
        """Does the kubelets' part, and returns the pods."""
        pods = self.pods()
        self.api.send_all([status_change(pod, None) for pod in pods])
        return pods

    def _to_end_chief(self, exit_code: int) -> tuple[list[list[Request]], int]:
        (chief,) = self.pods(f"trainingjob.dev/job=big,{self.contender.chief_label}")
        others = [pod for pod in self.pods("trainingjob.dev/job=big") if pod != chief]
        return [[status_change(chief, exit_code)], self.contender.to_stop(others)], len(others)

    def finish(self) -> float:
        batches, others = self._to_end_chief(exit_code=0)
        return self._time(batches, "DELETED", "big", others)

    def restart(self) -> float:
        batches, others = self._to_end_chief(exit_code=1)
        again = self.contender.to_start_again(training_job(self.namespace, "big", others + 1))
        return self._time([*batches, again], "ADDED", "big", 2 * (others + 1))


@contextlib.contextmanager
def warmed_up(contender: Contender) -> Iterator[tuple[ApiServer, int | None]]:
    """Yields the API server, and the process id of the contender if it has one."""
    with fresh_api_server() as api, contender.running(api) as process:
        heat = Heat(api, contender, "warm-up")
        heat.start(32)
        heat.finish()
        api.writes_once_quiet()
        yield api, process.pid if process else None
