"""A pod, as it was when it was read."""

import contextlib
import json
import shlex
import subprocess
from pathlib import Path

from .api import ApiError
from .specs import SHELL_PRELUDE
from .waiting import TIMEOUT, wait_until


class Pod:
    def __init__(self, cluster, manifest):
        self.cluster = cluster
        self.manifest = manifest
        self.metadata, self.spec, self.status = manifest["metadata"], manifest["spec"], manifest["status"]
        self.name, self.uid = self.metadata["name"], self.metadata["uid"]
        self.labels = self.metadata.get("labels", {})
        self.phase, self.ip = self.status.get("phase"), self.status.get("podIP")
        self.node = self.spec.get("nodeName")
        self.version = int(self.metadata["resourceVersion"])
        self.deleting = "deletionTimestamp" in self.metadata
        self.path = f"/api/v1/namespaces/{self.metadata['namespace']}/pods/{self.name}"

    def __repr__(self):
        return f"<Pod {self.name} {self.phase}>"

    @property
    def replica(self):
        """Such as worker-1."""
        return f"{self.labels['trainingjob.dev/role']}-{self.labels['trainingjob.dev/index']}"

    @property
    def attempt(self):
        return int(self.labels["trainingjob.dev/attempt"])

    @property
    def live(self):
        """Whether it holds, or waits for, a place on a node."""
        return self.phase not in ("Succeeded", "Failed")

    @property
    def exited(self):
        """Whether its containers have ended. Its phase follows later, once its sandbox is stopped."""
        containers = self.status.get("containerStatuses", [{"state": {}}])
        return not self.live or all("terminated" in container["state"] for container in containers)

    @property
    def ready(self):
        conditions = self.status.get("conditions", [])
        return not self.deleting and any(c["type"] == "Ready" and c["status"] == "True" for c in conditions)

    def refreshed(self):
        """The same pod as it is now, or None once it is gone."""
        manifest = self.cluster.api.find(self.path)
        return manifest and Pod(self.cluster, manifest)

    def wait_gone(self, timeout=TIMEOUT):
        wait_until(lambda: not self.refreshed(), f"{self.name} to be gone", timeout)

    def logs(self, container=None):
        """Empty until the container has started, and once the pod is gone."""
        try:
            return self.cluster.api.text(f"{self.path}/log", container=container or self._first_container)
        except ApiError as error:
            # A kubelet says that the container "is waiting to start", "is not available" or "is terminated".
            if error.status == 404 or (error.status == 400 and f'in pod \\"{self.name}\\" is ' in str(error)):
                return ""
            raise

    def wait_log(self, text, timeout=TIMEOUT):
        wait_until(lambda: text in self.logs(), f"{text!r} in the log of {self.name}", timeout)

    @property
    def _first_container(self):
        return self.spec["containers"][0]["name"]

    def exec(self, script, container=None, check=True):
        """Returns the output of a shell script."""
        where = ["-n", self.metadata["namespace"], self.name, "-c", container or self._first_container]
        return self.cluster.kubectl("exec", *where, "--", "sh", "-c", script, check=check)

    def environment(self, attempt=None):
        """That of the container, or of the command that its supervisor has started for that attempt."""

        def probe():
            pid = (
                f"$(grep -l TRAINING_ATTEMPT={attempt} /proc/[0-9]*/environ | head -1)"
                if attempt
                else "/proc/1/environ"
            )
            return self.exec(f"cat {pid} </dev/null")

        return dict(entry.split("=", 1) for entry in wait_until(probe, "its environment").split("\0") if entry)

    def release(self, gate, content=""):
        """Lets a busybox script past `await GATE`."""
        # The container may end, and take the exec with it, before the exec has returned.
        script = f"echo {shlex.quote(str(content))} >/tmp/.gate && echo open && mv /tmp/.gate /tmp/{gate}"
        assert "open" in self.exec(script, check=False), f"cannot exec in {self.name}"

    def exit(self, code):
        """Ends a busybox script that is in `await_exit`."""
        self.release("exit", code)

    def report_token(self):
        return self.exec('cat "$TRAINING_REPORT_TOKEN_FILE"')

    def request_token(self):
        """The token that a kubelet would mount for its reports."""
        bound = {"apiVersion": "v1", "kind": "Pod", "name": self.name, "uid": self.uid}
        request = {"spec": {"audiences": ["trainingjob.dev/report"], "boundObjectRef": bound}}
        path = f"/api/v1/namespaces/{self.metadata['namespace']}/serviceaccounts/default/token"
        return self.cluster.api.create(path, request)["status"]["token"]

    def bind(self):
        """Does a scheduler's part, where there is none."""
        binding = {"metadata": {"name": self.name}, "target": {"name": "nowhere"}}
        self.cluster.api.create(f"{self.path}/binding", binding)

    def set_status(self, exit_code=None, message="", **more):
        """Does a kubelet's part, where there is none: the pod runs, or has exited. Returns it as it is then."""
        state = {"running": {}} if exit_code is None else {"terminated": {"exitCode": exit_code, "message": message}}
        phase = {None: "Running", 0: "Succeeded"}.get(exit_code, "Failed")
        container = {"name": self._first_container, "state": state}
        status = {"phase": phase, "containerStatuses": [container], **more}
        return Pod(self.cluster, self.cluster.api.patch(f"{self.path}/status", {"status": status}))

    def report(self, body):
        """Posts a report from inside a busybox pod, and fails unless it is accepted."""
        self.exec(f"{SHELL_PRELUDE}report {shlex.quote(json.dumps(body))}")

    def delete(self, grace_seconds=None):
        self.cluster.api.delete(self.path, **({} if grace_seconds is None else {"gracePeriodSeconds": grace_seconds}))

    def evict(self):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": self.name}}
        self.cluster.api.create(f"{self.path}/eviction", eviction)

    def signal_program(self, program, name):
        """Signals the container's processes of that program. Under the supervisor, none of them is process 1."""
        # The container may end, and take the exec with it, before the exec has returned.
        script = f"pids=$(pidof {program}) && echo found && kill -{name} $pids"
        assert "found" in self.exec(script, check=False), f"no {program} runs in {self.name}"

    def signal(self, name, container=None, every_process=False):
        """Signals the container's process 1 from its node, as the kernel or a crash would."""
        now = self.refreshed()
        statuses = {status["name"]: status for status in now.status["containerStatuses"]}
        task = statuses[container or self._first_container]["containerID"].removeprefix("containerd://")
        self.cluster.ctr("tasks", "kill", f"--all={every_process}", "--signal", f"SIG{name}", task, node=now.node)

    def _process_on_this_machine(self):
        """The id of one of the first container's processes."""
        statuses = {status["name"]: status for status in self.refreshed().status["containerStatuses"]}
        container = statuses[self._first_container]["containerID"].removeprefix("containerd://")
        for process in sorted(Path("/proc").glob("[0-9]*"), key=lambda path: int(path.name)):
            with contextlib.suppress(OSError):
                if container in (process / "cgroup").read_text() and (process / "comm").read_text() == "supervisor\n":
                    return process.name
        raise AssertionError(f"no supervisor runs in {self.name}")

    def _busybox_in_its_mounts(self):
        return ["nsenter", "--mount", f"--target={self._process_on_this_machine()}", "/bin/busybox"]

    @contextlib.contextmanager
    def full_storage(self, path):
        """Mounts a file system in the container that has no room left."""
        inside = self._busybox_in_its_mounts()
        subprocess.run([*inside, "mount", "-t", "tmpfs", "-o", "size=4k", "full", path], check=True, timeout=30)
        self.exec(f"echo >{path}/filling")
        yield
        subprocess.run([*inside, "umount", "-l", path], check=True, timeout=30)

    @contextlib.contextmanager
    def hung_storage(self, path):
        """Mounts a file system in the container whose server never answers."""
        inside = self._busybox_in_its_mounts()
        self.exec(f"mkdir -p {path}")
        with open("/dev/fuse", "r+b", buffering=0) as server:
            options = f"fd={server.fileno()},rootmode=40000,user_id=0,group_id=0"
            mount = [*inside, "mount", "-i", "-t", "fuse", "-o", options, "hung", path]
            subprocess.run(mount, pass_fds=[server.fileno()], check=True, timeout=30)
            yield
        subprocess.run([*inside, "umount", "-l", path], check=True, timeout=30)
