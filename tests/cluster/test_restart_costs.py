"""What a restart costs and shows: a warm start, the parts of the lost time, and the loss of the redone steps."""

import json

import pytest

from harness import TRAINING_TIMEOUT, training_job, wait_until


@pytest.mark.heavy
@pytest.mark.parametrize("script", ["forget", pytest.param("restore", marks=pytest.mark.long)])
def test_a_restart_is_accounted_for_and_its_losses_are_compared(namespace, user, script):
    job, _ = training_job(namespace, ["python", "dropout_loop.py", script])

    def has_compared():
        status = job.status()
        return status.get("attempt") == 2 and "earlierLosses" not in status["records"] and status

    job.wait_status(lambda status: status["records"]["earlierLosses"], "the restart", timeout=TRAINING_TIMEOUT)
    status = wait_until(has_compared, "the comparison", TRAINING_TIMEOUT)

    raised = [each for each in status["conditions"] if each["type"] == "StateNotRestored"]
    assert len(raised) == (script == "forget") and status["phase"] == "Running"
    assert ("does not restore all of its state" in user.run("status", job.name).stdout) == (script == "forget")
    first = json.loads(user.run("history", job.name, "-o", "json").stdout)[0]
    parts = first["lostSecondsByPart"]
    assert sum(parts.values()) == first["lostSeconds"] and parts["redoing"] >= 8
    assert "WAITING-FOR-PODS" in user.run("history", job.name).stdout
