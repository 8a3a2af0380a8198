"""Those who race. Each says what has to be sent for it, so that nothing is prepared while the clock runs."""

import contextlib
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.api_server import ApiServer, Request
from bench.cluster import Manifest
from bench.machine import CACHE, ROOT
from bench.workload import REPORT_URL, SUPERVISOR_IMAGE, rendered_pods

METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"


class Contender:
    name: str
    chief_label = "trainingjob.dev/index=0"
    restarts = True

    def command(self, api: ApiServer) -> list[str | Path]:
        return []

    def to_start(self, jobs: list[Manifest]) -> list[Request]:
        raise NotImplementedError

    def to_stop(self, pods: list[Manifest]) -> list[Request]:
        return []

    def to_start_again(self, job: Manifest) -> list[Request]:
        return []

    @contextlib.contextmanager
    def running(self, api: ApiServer, *flags: str) -> Iterator[subprocess.Popen[bytes] | None]:
        if not (command := self.command(api)):
            yield None
            return
        with (
            open(api.state / "contender.log", "a") as log,
            subprocess.Popen([*command, f"--kubeconfig={api.kubeconfig}", *flags], stdout=log, stderr=log) as process,
        ):
            try:
                yield process
            finally:
                process.kill()


class Floor(Contender):
    """No controller at all: the same creates and deletes, sent by a client that already knows what to send."""

    name = "floor"

    def to_start(self, jobs: list[Manifest]) -> list[Request]:
        return self._creates(jobs[0], rendered_pods(jobs))

    def to_start_again(self, job: Manifest) -> list[Request]:
        return self._creates(job, rendered_pods([job], uid="11111111-1111-1111-1111-111111111111"))

    def _creates(self, job: Manifest, pods: list[str]) -> list[Request]:
        path = f"/api/v1/namespaces/{job['metadata']['namespace']}/pods?fieldValidation=Strict"
        return [Request("POST", path, pod) for pod in pods]

    def to_stop(self, pods: list[Manifest]) -> list[Request]:
        return [
            Request(
                "DELETE",
                "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"]),
                json.dumps({"preconditions": {"uid": pod["metadata"]["uid"]}}),
            )
            for pod in pods
        ]


class JobController(Contender):
    name = "Job"
    chief_label = "batch.kubernetes.io/job-completion-index=0"
    restarts = False

    def command(self, api: ApiServer) -> list[str | Path]:
        unthrottled = ["--kube-api-qps=5000", "--kube-api-burst=5000", "--concurrent-job-syncs=16"]
        return [CACHE / "kubernetes/bin/kube-controller-manager", "--controllers=job", *unthrottled]

    def to_start(self, jobs: list[Manifest]) -> list[Request]:
        count = jobs[0]["spec"]["roles"]["worker"]["replicas"]
        return [
            self._create(job, json.loads(pod), count)
            for job, pod in zip(jobs, rendered_pods(jobs)[::count], strict=True)
        ]

    def _create(self, job: Manifest, pod: Manifest, count: int) -> Request:
        spec = {
            "completionMode": "Indexed",
            "completions": count,
            "parallelism": count,
            "successPolicy": {"rules": [{"succeededIndexes": "0"}]},
            "template": {
                "metadata": {key: pod["metadata"][key] for key in ("labels", "annotations")},
                "spec": pod["spec"],
            },
        }
        path = f"/apis/batch/v1/namespaces/{job['metadata']['namespace']}/jobs"
        return Request("POST", path, json.dumps({"metadata": job["metadata"], "spec": spec}))


class Ours(Contender):
    name = "ours"

    def command(self, api: ApiServer) -> list[str | Path]:
        """With the flags by which the chart makes pods what they are, and none that tunes it."""
        program = ROOT / "build/bin/trainingjob-controller"
        return [program, f"--supervisor-image={SUPERVISOR_IMAGE}", f"--report-url={REPORT_URL}"]

    def to_start(self, jobs: list[Manifest]) -> list[Request]:
        path = f"/apis/trainingjob.dev/v1/namespaces/{jobs[0]['metadata']['namespace']}/trainingjobs"
        return [Request("POST", path, json.dumps(job)) for job in jobs]
