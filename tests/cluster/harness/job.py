"""A TrainingJob. Every read goes to the API server."""

import json
import re

from .waiting import TIMEOUT, wait_until

FINAL_PHASES = ("Succeeded", "Failed")


class Job:
    def __init__(self, namespace, name):
        self.namespace, self.name = namespace, name
        self.api = namespace.cluster.api
        self.path = f"{namespace.jobs_path}/{name}"
        self.report_path = f"/v1/namespaces/{namespace.name}/trainingjobs/{name}/report"

    def get(self):
        """The whole object, or None once it is gone."""
        return self.api.find(self.path)

    def status(self):
        """With the controller's records unpacked. They leave out whatever is zero, false or empty."""
        status = self.api.get(self.path).get("status", {})
        return status | {"records": json.loads(status["records"])} if "records" in status else status

    def phase(self):
        return self.status().get("phase")

    def condition(self, kind):
        return next((c for c in self.status().get("conditions", []) if c["type"] == kind), None)

    def causes(self):
        return [failure["cause"] for failure in self.status().get("failures", [])]

    def pods(self, attempt=None, **labels):
        """Narrowed by any of role, index and attempt. An attempt that runs also has the pods that it has kept."""
        selector = ",".join(f"trainingjob.dev/{key}={value}" for key, value in {"job": self.name, **labels}.items())
        status = self.status() if attempt and self.get() else {}
        record = status.get("records", {}).get("attempt", {})
        keeps = status.get("attempt") == attempt and "kept" in record.get("pods", {}) and "Running" in record["stage"]

        def is_kept(pod):
            return keeps and pod.live and not pod.deleting and "trainingjob.dev/standby" not in pod.labels

        return [pod for pod in self.namespace.pods(selector) if attempt in (None, pod.attempt) or is_kept(pod)]

    def live_pods(self, **labels):
        return [pod for pod in self.pods(**labels) if pod.live]

    def events(self):
        return self.namespace.events(f"involvedObject.kind=TrainingJob,involvedObject.name={self.name}")

    def columns(self):
        """Its row of `kubectl get tj`, by column name."""
        header, row = self.namespace.kubectl("get", "tj", self.name).splitlines()
        starts = [match.start() for match in re.finditer(r"\S+( \S+)*", header)]
        return {header[a:b].strip(): row[a:b].strip() for a, b in zip(starts, [*starts[1:], None], strict=True)}

    def patch(self, **spec):
        """Merges the keywords into the spec. A refusal raises ApiError."""
        return self.api.patch(self.path, {"spec": spec})

    def delete(self):
        self.api.delete(self.path)

    def wait_status(self, predicate, what="the status to match", timeout=TIMEOUT):
        """Returns the first status that satisfies the predicate. A key that is still absent does not."""
        __tracebackhide__ = True

        def probe():
            status = self.status()
            try:
                return predicate(status) and status
            except (KeyError, IndexError):
                return None

        return wait_until(probe, f"{self.name}: {what}", timeout)

    def wait_phase(self, phase, timeout=TIMEOUT):
        """Returns the status. Fails at once if the job ends in another phase."""
        __tracebackhide__ = True
        status = self.wait_status(lambda s: s["phase"] in (phase, *FINAL_PHASES), f"phase {phase}", timeout)
        assert status["phase"] == phase, json.dumps(status, indent=1)
        return status

    def wait_condition(self, kind, status="True", reason=None, message="", timeout=TIMEOUT):
        """Returns the condition, once it has that status and reason, and its message holds that text."""
        __tracebackhide__ = True

        def probe():
            found = self.condition(kind)
            matches = found and found["status"] == status and reason in (None, found["reason"])
            return matches and message in found["message"] and found

        return wait_until(probe, f"{self.name}: {kind}={status} {reason or ''} {message}", timeout)

    def wait_event(self, reason, timeout=TIMEOUT):
        __tracebackhide__ = True
        return wait_until(lambda: [e for e in self.events() if e["reason"] == reason], f"event {reason}", timeout)[0]

    def wait_pods(self, count, phase="Running", timeout=TIMEOUT, **labels):
        """Returns {"worker-0": pod, ...} once exactly that many pods are in the phase, and not being deleted."""
        __tracebackhide__ = True

        def probe():
            pods = [pod for pod in self.pods(**labels) if pod.phase == phase and not pod.deleting]
            return len(pods) == count and {pod.replica: pod for pod in pods}

        return wait_until(probe, f"{self.name}: {count} {phase} pods {labels or ''}", timeout)

    def wait_pod(self, role="worker", index=0, attempt=1, phase="Running", timeout=TIMEOUT):
        __tracebackhide__ = True
        return self.wait_pods(1, phase, timeout, role=role, index=index, attempt=attempt)[f"{role}-{index}"]

    def wait_no_live_pods(self, timeout=TIMEOUT):
        __tracebackhide__ = True
        wait_until(lambda: not self.live_pods(), f"{self.name}: no pod left running", timeout)

    def wait_gone(self, timeout=TIMEOUT):
        __tracebackhide__ = True
        wait_until(lambda: not self.get(), f"{self.name} to be gone", timeout)
