"""Jobs in every state in which an upgrade can find them, and how each must go on."""

import re
from datetime import UTC, datetime

from harness import busybox_template, spread, wait_until

# It knows nothing of the operator but where to resume: steps and saves reach the status through the supervisor alone.
TRAINER = """
    trap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM
    step=$(echo "$TRAINING_RESUME_FROM" | tr -cd 0-9)
    echo "starting after ${step:=0}"
    until [ -e /tmp/finish ]; do
      if [ -e /tmp/bug ]; then echo "NameError: name 'modle' is not defined" >&2; exit 1; fi
      if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi
      step=$((step + 1))
      echo "step $step/100000 loss 0.5"
      if [ $TRAINING_INDEX = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi
      sleep 0.5
    done
"""
# The sixth failure in a row is followed by 80 s, which is time enough to upgrade on a busy machine.
FAILURES_BEFORE_A_LONG_BACKOFF = 6


def start_trainer(namespace, name, workers=1, **spec):
    """The namespace needs a claim named "saves"."""
    return namespace.run(
        name=name,
        roles={"worker": {"replicas": workers}},
        template=spread(busybox_template(TRAINER, terminationGracePeriodSeconds=600)),
        checkpoint={"dir": "/saves", "claimName": "saves"},
        **spec,
    )


def chief(job):
    return job.wait_pod(attempt=job.status()["attempt"])


def assert_trains(job):
    """Steps and checkpoints keep arriving from the pods that it has."""
    before = job.wait_status(lambda s: s["phase"] == "Running" and s["progress"]["step"] and s["checkpoint"])
    after = job.wait_status(
        lambda s: all(s[key]["step"] > before[key]["step"] for key in ("progress", "checkpoint")), "more training"
    )
    assert after["attempt"] == before["attempt"]


def starting_step(pod):
    """The step of the checkpoint that its script was told to resume from, or 0."""
    return int(wait_until(lambda: re.search(r"starting after (\d+)\n", pod.logs()), f"{pod.name} to start")[1])


def assert_resumes(job, before, new_causes=()):
    """The attempt after that status starts from the newest checkpoint, and the job's history is kept."""
    attempt = before["attempt"] + 1
    pods = job.wait_pods(job.get()["spec"]["roles"]["worker"]["replicas"], attempt=attempt)
    steps = {replica: starting_step(pod) for replica, pod in pods.items()}
    assert len(set(steps.values())) == 1, steps
    assert steps["worker-0"] >= before["checkpoint"]["step"]
    after = job.wait_status(lambda s: s["checkpoint"]["attempt"] == attempt, "a checkpoint of the new attempt")
    assert job.causes() == [*(failure["cause"] for failure in before.get("failures", [])), *new_causes]
    assert (after["attempt"], after["restarts"]) == (attempt, len(job.causes()))


def assert_survives_a_crash(job):
    before = job.status()
    chief(job).release("crash")
    assert_resumes(job, before, ["Transient"])


class Scene:
    def __init__(self, namespace):
        self.namespace, self.jobs = namespace, []
        self.backing_off = self._start("backing-off", recovery={"maxRestartsWithoutProgress": 10})
        self.running = self._start("running", workers=2)
        self.restarting = self._start("restarting", workers=2)
        self.suspended = self._start("suspended")
        self.succeeded = self._start("succeeded")
        self.failed = self._start("failed", recovery={"maxRestarts": 0})
        self._outage = namespace.volume("saves") / self.backing_off.name / ".outage"

    def _start(self, name, **options):
        self.jobs.append(start_trainer(self.namespace, name, **options))
        return self.jobs[-1]

    def arrange(self):
        """Brings each job into the state that it is named for."""
        for job in self.jobs:
            job.wait_status(lambda s: s["progress"]["step"] and s["previousCheckpoint"], "two checkpoints")
        self._outage.touch()
        self.suspended.patch(suspend=True)
        chief(self.succeeded).release("finish")
        chief(self.failed).release("bug")
        self.lingering = self.restarting.wait_pod(index=1)
        self.lingering.release("linger")
        chief(self.restarting).release("crash")

        self.suspended.wait_phase("Suspended")
        wait_until(lambda: not self.suspended.pods(), "the suspended job's pod to be gone")
        self.succeeded.wait_phase("Succeeded")
        self.failed.wait_phase("Failed")
        wait_until(lambda: self.lingering.refreshed().deleting, "the restart to begin")
        status = self.backing_off.wait_status(
            lambda s: len(s["failures"]) == FAILURES_BEFORE_A_LONG_BACKOFF and s["attemptState"]["nextStartTime"],
            "a long back-off",
            timeout=300,
        )
        self.backoff_end = datetime.fromisoformat(status["attemptState"]["nextStartTime"])
        wait_until(
            lambda: [pod.phase for pod in self.backing_off.pods()] == ["Failed"] * 2,
            "only the last two culprits to stay",
        )
        self._outage.unlink()
        return self

    def assert_still_backing_off(self):
        assert datetime.now(UTC) < self.backoff_end, "this machine took longer than the back-off, so nothing was shown"

    def assert_goes_on(self, before):
        """`before` holds each job's status, by name, from before the upgrade."""
        assert_trains(self.running)
        assert_survives_a_crash(self.running)

        assert not self.restarting.pods(attempt=2)
        self.lingering.release("leave")
        assert_resumes(self.restarting, before[self.restarting.name])

        self.suspended.patch(suspend=False)
        assert_resumes(self.suspended, before[self.suspended.name])

        assert_resumes(self.backing_off, before[self.backing_off.name])
        created = datetime.fromisoformat(chief(self.backing_off).metadata["creationTimestamp"])
        assert created >= self.backoff_end.replace(microsecond=0)

        assert [job.phase() for job in (self.succeeded, self.failed)] == ["Succeeded", "Failed"]
        assert not self.succeeded.live_pods() + self.failed.live_pods()
