"""Hung jobs are restarted, and healthy ones are not. No script here reports anything."""

import re

import pytest

from harness import TRAINING_TIMEOUT, busybox_template, example_job, holds_for, training_job, wait_until

STALL_TIMEOUT = 15
IMPATIENT = {"stallTimeoutSeconds": STALL_TIMEOUT}
THREE_STEPS = 'for step in 1 2 3; do echo "step $step/4 loss 0.5"; sleep 1; done'

HANG_IF_SHARED_MEMORY_IS_FULL = f"""
    {THREE_STEPS}
    dd if=/dev/zero of=/dev/shm/batch bs=1M count=24 2>/dev/null || idle
    echo 'step 4/4 loss 0.4'
"""
# For longer than the operator takes to act on a full /dev/shm, which is the quickest of its own rules.
COMPUTE_IN_SILENCE = f"""
    {THREE_STEPS}
    timeout 50 sha256sum /dev/zero 2>/dev/null
    echo 'step 4/4 loss 0.4'
    await go
"""
TRAIN_AND_SAVE_ONCE_ASKED = """
    for step in $(seq 9000); do
      echo "step $step/9000 loss 0.5"
      rm /tmp/save 2>/dev/null && seq 1000 >"/checkpoints/step-$step.pt"
      sleep 0.5
    done
"""


def last_step(pod):
    return int(re.findall(r"^step (\d+)/", pod.logs(), re.MULTILINE)[-1])


@pytest.mark.heavy
@pytest.mark.long
def test_a_stopped_ddp_rank_is_named_and_the_job_restarted(namespace):
    example, two_ranks = namespace.example("pytorch-ddp"), {"worker": {"replicas": 2}}
    recovery = {**IMPATIENT, "restartMode": "NewPods"}
    job = example_job(namespace, example, "--steps=120", "--save-every=20", roles=two_ranks, recovery=recovery)
    job.wait_status(lambda status: status["checkpoint"]["step"], "a checkpoint", TRAINING_TIMEOUT)

    job.wait_pod(index=1).signal_program("python", "STOP")

    status = job.wait_phase("Succeeded", TRAINING_TIMEOUT)
    (failure,) = status["failures"]
    assert (failure["replica"], failure["cause"]) == ("worker-1", "Stalled")
    assert "stopped" in failure["message"]
    assert "resumed from /checkpoints/step-" in job.wait_pod(attempt=2, phase="Succeeded").logs()
    assert status["progress"]["step"] == 120


@pytest.mark.heavy
@pytest.mark.long
def test_a_script_left_waiting_by_its_dead_upload_thread_is_restarted(namespace, operator):
    job, _ = training_job(namespace, ["python", "broken_upload.py"], recovery=IMPATIENT)

    status = job.wait_phase("Succeeded", TRAINING_TIMEOUT)

    (failure,) = status["failures"]
    assert failure["cause"] == "Stalled"
    assert "BrokenPipeError" in failure["message"]
    assert "starting after 60" in job.pods()[-1].logs()
    assert status["progress"]["step"] == 70
    operator.wait_metric(job, "trainingjob_restarts_total", 1, cause="Stalled")
    # The steps that were kept took 7 s, and the hang alone took twice that.
    assert 0 < operator.metrics().of_job(job, "trainingjob_goodput_ratio") < 0.6


def test_a_replica_that_fills_shared_memory_and_hangs_in_silence_gets_more(namespace, operator):
    job = namespace.run(HANG_IF_SHARED_MEMORY_IS_FULL, sharedMemory={"size": "16Mi"})

    def used_ratio():
        return operator.metrics().of_job(job, "trainingjob_shared_memory_used_ratio", role="worker")

    wait_until(lambda: used_ratio() == 1, "the metric to show a full /dev/shm")
    status = job.wait_phase("Succeeded", timeout=120)

    assert (job.causes(), status["sharedMemory"]) == (["SharedMemory"], {"worker": "32Mi"})
    assert "/dev/shm" in status["failures"][0]["message"]


def test_a_silent_computation_is_left_alone_by_default(namespace):
    little_cpu = {"resources": {"limits": {"cpu": "100m"}}}
    job = namespace.run(template=busybox_template(COMPUTE_IN_SILENCE, container=little_cpu))
    job.wait_status(lambda s: s["progress"]["step"] == 4, timeout=150)
    job.wait_pod().release("go")

    status = job.wait_phase("Succeeded")

    assert (status["attempt"], status["progress"]["step"]) == (1, 4)
    assert not job.condition("Stalled")


def test_a_long_evaluation_is_no_stall_and_leaves_the_step_alone(namespace, operator):
    job, _ = training_job(namespace, ["python", "long_evaluation.py"], recovery=IMPATIENT)
    # Without this one, the test would pass if the timeout never fired.
    command = ["python", "long_evaluation.py", "--no-bar"]
    hidden, _ = training_job(namespace, command, name="hidden", recovery={**IMPATIENT, "maxRestarts": 0})

    def position():
        metrics = operator.metrics()
        return metrics.of_job(job, "trainingjob_step"), metrics.of_job(job, "trainingjob_steps_planned")

    wait_until(lambda: position() == (30, 40), "the step before the evaluation")
    holds_for(STALL_TIMEOUT, lambda: position() == (30, 40), "the step before the evaluation")

    status = job.wait_phase("Succeeded")
    assert (status["attempt"], status["progress"]["step"]) == (1, 40)
    hidden.wait_phase("Failed")
    assert hidden.causes() == ["Stalled"]


@pytest.mark.disruptive
def test_training_runs_on_while_the_controller_is_down_for_longer_than_the_timeout(namespace, operator):
    folder = namespace.claim()
    checkpoint = {"dir": "/checkpoints", "claimName": "checkpoints"}
    job = namespace.run(TRAIN_AND_SAVE_ONCE_ASKED, checkpoint=checkpoint, recovery=IMPATIENT)
    job.wait_status(lambda status: status["progress"]["step"] > 1, "the job to move")
    pod = job.wait_pod()

    operator.scale(0)
    try:
        pod.release("save")
        # A step takes half a second.
        past_the_timeout = last_step(pod) + 2 * (STALL_TIMEOUT + 3)
        wait_until(lambda: last_step(pod) > past_the_timeout, "training to go on")
    finally:
        operator.scale(2)

    step_on_return = last_step(pod)
    status = job.wait_status(
        lambda status: status["progress"]["step"] > step_on_return and status["checkpoint"], "news of the job"
    )
    (saved,) = (folder / job.name).glob("[!.]*")
    assert status["checkpoint"]["path"] == f"/checkpoints/{saved.name}"
    assert (status["phase"], status["attempt"], job.causes()) == ("Running", 1, [])
    assert not pod.refreshed().deleting
