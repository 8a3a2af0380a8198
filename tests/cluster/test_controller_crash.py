"""Killing the controller in mid-job loses nothing and restarts nothing."""

import pytest

from harness import wait_until

pytestmark = pytest.mark.disruptive

CHECKPOINT = {"path": "/checkpoints/step-40", "step": 40}


@pytest.fixture
def job(namespace):
    """A job of three running workers."""
    namespace.claim()
    running = namespace.run(
        roles={"worker": {"replicas": 3}}, checkpoint={"dir": "/checkpoints", "claimName": "checkpoints"}
    )
    running.wait_phase("Running")
    return running


def is_accepted(post, report):
    try:
        return post(report).status == 200
    except OSError:  # The Service has no live pod yet.
        return False


def test_a_job_runs_on_through_a_kill_of_every_controller(job, operator):
    pods = job.wait_pods(3)
    post = operator.reporter(pods["worker-0"])
    controllers = [operator.leader(), *operator.followers()]
    started_at = job.status()["startTime"]

    assert post({"step": 40, "totalSteps": 100, "checkpoint": CHECKPOINT}).status == 200
    for controller in controllers:
        controller.signal("KILL")

    def restarted(controller):
        return (
            controller.refreshed().status["containerStatuses"][0]["restartCount"]
            > (controller.status["containerStatuses"][0]["restartCount"])
        )

    wait_until(lambda: all(map(restarted, controllers)), "the controllers to start again")
    wait_until(lambda: is_accepted(post, {"step": 50}), "a new leader to take reports")
    status = job.wait_status(lambda status: status["progress"]["step"] == 50, "the new leader's first write")
    assert (status["phase"], status["attempt"], status.get("restarts", 0)) == ("Running", 1, 0)
    assert (status["startTime"], status["progress"]["totalSteps"]) == (started_at, 100)
    assert CHECKPOINT.items() <= status["checkpoint"].items()
    assert {pod.uid for pod in job.live_pods()} == {pod.uid for pod in pods.values()}

    pods["worker-0"].exit(0)
    assert job.wait_phase("Succeeded")["attempt"] == 1
    job.wait_no_live_pods(timeout=15)


def test_a_failure_while_no_controller_runs_is_counted_once_and_resumes(job, operator):
    pods = job.wait_pods(3)
    pods["worker-0"].report({"step": 40, "checkpoint": CHECKPOINT})

    operator.scale(0)
    try:
        pods["worker-1"].exit(134)
        job.wait_pod(index=1, phase="Failed")
    finally:
        operator.scale(2)

    resumed = job.wait_pods(3, attempt=2)
    assert resumed["worker-2"].environment(attempt=2)["TRAINING_RESUME_FROM"] == CHECKPOINT["path"]
    status = job.wait_phase("Running")
    assert status["restarts"] == 1
    assert [(failure["replica"], failure["exitCode"]) for failure in status["failures"]] == [("worker-1", 134)]
