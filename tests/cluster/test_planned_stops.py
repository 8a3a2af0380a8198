"""Drains, suspensions and taints, before which the whole group saves."""

import json
import os
from datetime import UTC, datetime

import pytest

from harness import TRAINING_TIMEOUT, busybox_template, holds_for, preferring, spread, training_job, wait_until
from harness.stepping import TRAIN

LONG = pytest.mark.long
SAVES = ("checkpoint", "previousCheckpoint")
JAX = {"framework": "JAX", "environment": "jax"}


class SignalledJob:
    """Two pods of training/save_on_signal.py, each on a node of its own."""

    def __init__(self, namespace, *arguments, launcher="python", mode="InPlace", grace=30, **spec):
        template = spread({"spec": {"terminationGracePeriodSeconds": grace}})
        self.job, self.folder = training_job(
            namespace,
            [launcher, "save_on_signal.py", *arguments],
            workers=2,
            template=template,
            recovery={"restartMode": mode},
            **spec,
        )

    def noted(self, what, attempt, rank=0):
        file = self.folder / f".{what}-{attempt}-{rank}"
        return [float(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []

    def train(self, attempt):
        """For long enough that the supervisors have told of the handlers."""
        wait_until(lambda: len(self.noted("steps", attempt)) > 100, f"attempt {attempt} to train", TRAINING_TIMEOUT)

    def evict(self, index):
        self.job.wait_pods(1, index=index)[f"worker-{index}"].evict()

    def steps_lost(self, attempt):
        first = wait_until(lambda: self.noted("steps", attempt + 1), "the next attempt", TRAINING_TIMEOUT)[0]
        return int(self.noted("steps", attempt)[-1] + 1 - first)

    def drain_repeatedly(self):
        """Evicts each pod in turn, as often as DRAINS says. Returns the steps lost each time."""
        lost = []
        for attempt in range(1, 1 + int(os.environ.get("DRAINS", "4"))):
            self.train(attempt)
            self.evict(attempt % 2)
            lost.append(self.steps_lost(attempt))
        print("steps lost in each drain:", lost)
        return lost


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("stop", "mode"),
    [
        ("evict", "InPlace"),
        pytest.param("evict", "NewPods", marks=LONG),
        pytest.param("suspend", "InPlace", marks=LONG),
        pytest.param("suspend", "NewPods", marks=LONG),
    ],
)
def test_under_torchrun_every_rank_gets_one_signal_and_no_step_is_lost(namespace, stop, mode):
    # torchrun would kill a worker that takes over 30 s.
    seconds_to_save = "35" if (stop, mode) == ("evict", "NewPods") else "1"
    run = SignalledJob(namespace, "plain", "SIGTERM", seconds_to_save, launcher="torchrun", mode=mode, grace=90, gpus=2)
    run.train(1)

    if stop == "evict":
        run.evict(1)
    else:
        run.job.patch(suspend=True)
        wait_until(lambda: not run.job.pods(), "the pods to go")
        run.job.patch(suspend=False)

    assert run.steps_lost(1) == 0
    signals = [run.noted("signals", 1, rank) for rank in range(4)]
    print("the handlers ran within", max(map(max, signals)) - min(map(min, signals)), "s")
    assert list(map(len, signals)) == [1] * 4
    assert run.job.causes() == (["Preempted"] if stop == "evict" else [])


@LONG
@pytest.mark.heavy
@pytest.mark.parametrize(
    ("arguments", "spec"),
    [
        ("lightning", {"gpus": 2}),
        ("lightning own", {"gpus": 2}),
        ("lightning validating", {"gpus": 2}),
        ("transformers", {"launcher": "torchrun"}),
        ("transformers jit", {"launcher": "torchrun"}),
        ("orbax", JAX),
    ],
)
def test_a_drain_loses_no_step(namespace, arguments, spec):
    run = SignalledJob(namespace, *arguments.split(), **spec)

    assert set(run.drain_repeatedly()) == {0}
    assert set(run.job.causes()) == {"Preempted"} and not run.noted("published", 1)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("library", "spec"),
    [("transformers", {"launcher": "torchrun"}), pytest.param("lightning", {"gpus": 2}, marks=LONG)],
)
def test_a_trainer_with_no_handler_saves_when_asked_and_before_a_drain(namespace, user, library, spec):
    run = SignalledJob(namespace, library, **spec)
    run.train(1)

    paths = [user.run("save", run.job.name).stdout.strip() for _ in range(2)]

    assert paths[0] != paths[1] == run.job.status()["checkpoint"]["path"]
    steps = len(run.noted("steps", 1))
    wait_until(lambda: len(run.noted("steps", 1)) > steps + 10, "training to go on")
    run.evict(1)
    assert run.steps_lost(1) == 0
    assert run.job.causes() == ["Preempted"] and not run.noted("published", 1)


@LONG
@pytest.mark.heavy
@pytest.mark.parametrize(("library", "spec"), [("transformers", {"launcher": "torchrun"}), ("lightning", {"gpus": 2})])
def test_a_trainer_saves_every_so_many_seconds(namespace, library, spec):
    run = SignalledJob(namespace, library, checkpoint={"everySeconds": 4}, **spec)

    status = run.job.wait_status(lambda s: s["previousCheckpoint"], "two saves", TRAINING_TIMEOUT)

    last, before = (datetime.fromisoformat(status[key]["onDisk"]["modified"]) for key in SAVES)
    assert (last - before).total_seconds() >= 4 and not run.job.causes()


@LONG
@pytest.mark.heavy
def test_a_trainer_that_is_set_never_to_save_is_left_alone(namespace, user):
    run = SignalledJob(namespace, "transformers", "never", launcher="torchrun", checkpoint={"everySeconds": 1})
    run.train(1)

    assert "cannot be asked to save" in user.error("save", run.job.name)
    run.job.wait_condition("CheckpointWarning", reason="CannotAsk", timeout=TRAINING_TIMEOUT)
    run.evict(1)

    run.job.wait_status(lambda s: s["attempt"] == 2, "a restart")
    assert "SaveRequested" not in {event["reason"] for event in run.job.events()}
    assert not list(run.folder.glob("checkpoint-*"))


@LONG
@pytest.mark.heavy
def test_another_signal_is_waited_for_only_until_the_save_is_whole(namespace):
    run = SignalledJob(
        namespace, "plain", "SIGUSR1", grace=600, checkpoint={"saveSignal": "SIGUSR1", "saveGraceSeconds": 600}
    )
    run.train(1)

    run.evict(1)

    # It trains on after its save, until that has been seen.
    assert 0 <= run.steps_lost(1) < 100
    assert [len(run.noted("signals", 1, rank)) for rank in range(2)] == [1, 1]


SAVE_ON_SIGTERM = "trap 'echo signalled; [ $TRAINING_ROLE = chief ] && save $step; exit 0' TERM\n"
SAVE_WHEN_TOLD = TRAIN.replace("[ $((step % 4)) = 0 ]", "false").replace("/saves/", "s3://saves/")


def start_on(namespace, node, script, gpus=0, **spec):
    """A chief, and a worker on that node, which have trained for a while."""
    template = busybox_template(script, terminationGracePeriodSeconds=60)
    roles = {"chief": {}, "worker": {"template": preferring(node, template), "gpus": gpus}}
    job = namespace.run(template=template, roles=roles, **{"checkpoint": {"dir": "s3://saves"}, **spec})
    assert job.wait_pod().node == node
    wait_until(lambda: all("step 24/" in pod.logs() for pod in job.wait_pods(2).values()), "both to train")
    return job


def test_a_spot_notice_moves_the_job_with_a_save(private_node, namespace):
    job = start_on(namespace, private_node, SAVE_ON_SIGTERM + SAVE_WHEN_TOLD)

    namespace.kubectl("taint", "node", private_node, "aws-node-termination-handler/spot-itn:NoSchedule")

    assert job.wait_pod(attempt=2).node != private_node
    status = job.status()
    assert status["records"]["attempt"]["run"]["resumeStep"] >= 24
    assert [(each["replica"], each["cause"]) for each in status["failures"]] == [("worker-0", "Preempted")]
    assert "spot-itn" in status["failures"][0]["message"]


def test_a_fault_of_the_gpus_moves_a_job_that_uses_them_with_a_save_and_no_other(private_node, namespace):
    script = SAVE_ON_SIGTERM + SAVE_WHEN_TOLD
    job, without_gpus = (
        start_on(namespace, private_node, script, gpus=1),
        start_on(namespace, private_node, script, name="cpu"),
    )

    fault = {"type": "GpuMemWatch", "status": "True", "lastTransitionTime": f"{datetime.now(UTC):%FT%TZ}"}
    patch = json.dumps({"status": {"conditions": [fault]}})
    namespace.kubectl("patch", "node", private_node, "--subresource=status", "-p", patch)

    assert job.wait_pod(attempt=2).node != private_node
    status = job.status()
    assert status["records"]["attempt"]["run"]["resumeStep"] >= 24
    assert [each["message"] for each in status["failures"]] == ["its node has the condition GpuMemWatch"]
    assert without_gpus.causes() == []


def test_a_graceful_shutdown_moves_the_job_with_a_save(private_node, namespace):
    job = start_on(namespace, private_node, SAVE_ON_SIGTERM + SAVE_WHEN_TOLD)

    # What a kubelet reports when systemd tells it, which no node here has.
    ready = {"type": "Ready", "status": "False", "message": "node is shutting down", "lastTransitionTime": None}
    patch = json.dumps({"status": {"conditions": [ready]}})
    namespace.kubectl("patch", "node", private_node, "--subresource=status", "-p", patch)

    assert job.wait_pod(attempt=2).node != private_node
    status = job.status()
    assert status["records"]["attempt"]["run"]["resumeStep"] >= 24
    assert [(each["cause"], each["message"]) for each in status["failures"]] == [
        ("Preempted", "its node is shutting down")
    ]


def test_a_notice_of_maintenance_waits_for_the_next_save(private_node, namespace):
    job = start_on(namespace, private_node, SAVE_WHEN_TOLD)

    namespace.kubectl("taint", "node", private_node, "aws-node-termination-handler/scheduled-maintenance:NoSchedule")

    job.wait_condition("NodeLeaving", message=private_node)
    holds_for(5, lambda: not job.causes(), "the attempt")
    job.wait_pod("chief").release("order", "save $step")
    assert job.wait_pod(attempt=2).node != private_node
    assert job.status()["records"]["attempt"]["run"]["resumeStep"] >= 24


def test_a_script_with_no_handler_is_not_waited_for(namespace):
    job = start_on(namespace, "node2", "trap - TERM\n" + SAVE_WHEN_TOLD)

    job.wait_pod().evict()

    job.wait_pods(2, attempt=2)
    assert "SaveRequested" not in {event["reason"] for event in job.events()}


def test_a_handler_that_never_saves_has_only_the_grace(namespace):
    checkpoint = {"dir": "s3://saves", "saveSignal": "SIGUSR2", "saveGraceSeconds": 3}
    job = start_on(namespace, "node2", "trap : USR2\n" + SAVE_WHEN_TOLD, checkpoint=checkpoint)

    job.patch(suspend=True)

    job.wait_event("SaveNotFinished")
    wait_until(lambda: not job.pods(), "the pods to go")


def test_after_two_failures_the_status_advises_on_the_interval(namespace):
    script = """
    step=$(cat "${TRAINING_RESUME_FROM:-/dev/null}")
    while :; do
      step=$((step + 1)); echo "step $step loss 0.5"; sleep 0.2
      [ $((step % 20)) = 0 ] && sleep 2 && echo $step >/checkpoints/step-$step.ckpt
      [ $TRAINING_ATTEMPT -lt 3 ] && [ $((step % 20)) = 10 ] && [ $step -gt $((TRAINING_ATTEMPT * 20)) ] && exit 1
    done
    """
    namespace.claim()
    job = namespace.run(script, checkpoint={"claimName": "checkpoints"})

    status = job.wait_status(lambda s: 1500 < s["advice"]["saveMilliseconds"] < 3000, "advice", TRAINING_TIMEOUT)

    advice = status["advice"]
    best = (2 * advice["saveMilliseconds"] / 1000 * advice["secondsBetweenFailures"]) ** 0.5
    assert (status["restarts"], advice["bestIntervalSeconds"]) == (2, pytest.approx(best, abs=0.51))
