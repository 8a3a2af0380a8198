"""The controller as a process of this machine."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

from . import network, scripts
from .metrics import Metrics
from .waiting import wait_until

PROGRAM = Path(os.environ.get("TEST_CONTROLLER", scripts.ROOT / "build/bin/trainingjob-controller"))


class LocalController:
    """Runs for the length of a `with` block, and can be stopped and started again inside it."""

    def __init__(self, cluster, log_file, *flags, kubeconfig=None):
        self.log_file = log_file
        self.metrics_port, self.report_port = network.free_port(), network.free_port()
        ports = [f"--metrics-port={self.metrics_port}", f"--report-port={self.report_port}"]
        self.command = [PROGRAM, f"--kubeconfig={kubeconfig or cluster.kubeconfig}", *ports, *flags]
        self.process = None

    @classmethod
    def of(cls, namespace, log_file, *flags, **options):
        """One that keeps to a namespace, with its lease there too."""
        own = [f"--watch-namespace={namespace.name}", f"--lease-namespace={namespace.name}"]
        return cls(namespace.cluster, log_file, *own, *flags, **options)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process:
            self.stop(signal.SIGKILL)

    def spawn(self):
        with open(self.log_file, "a") as log:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def start(self):
        self.spawn()
        wait_until(self._ready, "the controller to be ready")

    def _ready(self):
        assert self.process.poll() is None, f"the controller exited {self.process.returncode}:\n{self.logs()}"
        try:
            return self.get("/readyz").status == 200
        except ConnectionError:
            return False

    def stop(self, signal_number=signal.SIGTERM, timeout=10):
        """Returns the exit status."""
        self.process.send_signal(signal_number)
        return self.process.wait(timeout)

    def get(self, path):
        return network.request(f"http://127.0.0.1:{self.metrics_port}{path}")

    def report(self, job, token, body, **options):
        """A body of text is sent as it is."""
        url = f"http://127.0.0.1:{self.report_port}{job.report_path}"
        text = body if isinstance(body, str) else json.dumps(body)
        return network.request(url, "POST", text, {"Authorization": f"Bearer {token}"}, **options)

    def leads(self):
        return self.metrics().value("trainingjob_controller_leader") == 1

    def memory_mib(self, kind="VmRSS"):
        return int(re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1024

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def metrics(self):
        return Metrics(self.get("/metrics").text)

    def logs(self):
        return self.log_file.read_text(errors="replace")

    def describe(self):
        return "\n".join(self.logs().splitlines()[-100:])
