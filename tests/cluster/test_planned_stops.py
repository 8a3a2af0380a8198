"""Drains, suspensions and taints, before which the whole group saves."""

import os

import pytest

from harness import TRAINING_TIMEOUT, busybox_template, holds_for, preferring, spread, training_job, wait_until
from harness.stepping import TRAIN

LONG = pytest.mark.long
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
@pytest.mark.parametrize(("library", "spec"), [("lightning", {"gpus": 2}), ("orbax", JAX)])
def test_a_drain_loses_no_step(namespace, library, spec):
    run = SignalledJob(namespace, library, **spec)

    assert set(run.drain_repeatedly()) == {0}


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


@LONG
@pytest.mark.heavy
def test_transformers_saves_just_in_time_or_else_resumes_from_the_save_before(namespace):
    """Its ranks do not agree on the step, so some drains lose their save. It also finishes a step after saving."""
    run = SignalledJob(namespace, "transformers", launcher="torchrun")

    lost = run.drain_repeatedly()

    # A drain loses at most a step, or else goes back to the very step from which its attempt had started.
    for attempt, steps in enumerate(lost, 1):
        assert steps <= 1 or run.noted("steps", attempt + 1)[0] == run.noted("steps", attempt)[0], lost
    assert sum(steps <= 1 for steps in lost) >= len(lost) / 2
    assert set(run.job.causes()) == {"Preempted"}
    assert run.job.status()["progress"]["highestStep"] < 10**6


SAVE_ON_SIGTERM = "trap 'echo signalled; [ $TRAINING_ROLE = chief ] && save $step; exit 0' TERM\n"
SAVE_WHEN_TOLD = TRAIN.replace("[ $((step % 4)) = 0 ]", "false").replace("/saves/", "s3://saves/")


def start_on(namespace, node, script, **spec):
    """A chief, and a worker on that node, which have trained for a while."""
    template = busybox_template(script, terminationGracePeriodSeconds=60)
    roles = {"chief": {}, "worker": {"template": preferring(node, template)}}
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
