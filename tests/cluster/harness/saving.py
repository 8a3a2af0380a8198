"""A job of two ranks on two nodes, whose script is made of the parts in training/saver.py."""

import textwrap

from .job import Job
from .training import training_job
from .waiting import wait_until


class SavingJob(Job):
    def __init__(self, namespace, script, mode="InPlace", attempts=1, recovery=None, **spec):
        """The chief runs the script in that many attempts. Keywords are merged into the job's spec."""
        source = f"from saver import *\nfirst_run({attempts})\n{textwrap.dedent(script)}"
        recovery = {"restartMode": mode, **(recovery or {})}
        job, self.folder = training_job(namespace, ["python", "-c", source], workers=2, recovery=recovery, **spec)
        super().__init__(namespace, job.name)

    def rank(self, index):
        pods = wait_until(lambda: [pod for pod in self.pods(index=index) if pod.phase != "Pending"], f"rank {index}")
        return max(pods, key=lambda pod: pod.attempt)

    def wait_said(self, text, index=0):
        """Returns the pod whose log has the text."""

        def probe():
            return next((pod for pod in self.pods(index=index) if pod.phase == "Running" and text in pod.logs()), None)

        return wait_until(probe, f"rank {index} to say {text!r}", timeout=180)

    def let(self, word="go"):
        (self.folder / f".{word}").touch()

    def assert_resumed(self, name, step, attempt=2):
        """Both ranks of that attempt have loaded that save."""
        for index in (0, 1):
            said = self.wait_said(f"run {attempt} has loaded", index).logs()
            assert f"run {attempt} has loaded [{name}] {step}\n" in said
        status = self.wait_phase("Running")
        assert status["attempt"] == attempt

    def assert_warned(self, reason, text):
        self.wait_condition("CheckpointWarning", reason=reason, message=text)
        wait_until(lambda: [e for e in self.events() if e["reason"] == reason and text in e["message"]], "its Event")
