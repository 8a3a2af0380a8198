"""What people and nodes do to a running pod behind the operator's back."""

import pytest

from harness import busybox_template, wait_until

PRINT_STEPS = "step=0; while :; do step=$((step + 1)); echo step $step/100000 loss 0.5; sleep 0.5; done"
BOTH_MODES = pytest.mark.parametrize("mode", ["NewPods", "InPlace"])


@pytest.mark.parametrize(("label", "value"), [("job", None), ("index", "7"), ("attempt", "x")])
def test_a_pod_whose_labels_are_edited_is_stopped_before_its_successor_starts(namespace, label, value):
    template = busybox_template("trap 'await go; exit 143' TERM; echo ready; idle", terminationGracePeriodSeconds=60)
    job = namespace.run(template=template)
    pod = job.wait_pod()
    pod.wait_log("ready")

    job.api.patch(pod.path, {"metadata": {"labels": {f"trainingjob.dev/{label}": value}}})

    assert pod.name in job.wait_event("PodRelabelled")["message"]
    wait_until(lambda: pod.refreshed().labels == pod.labels, "its labels to be put back")
    assert pod.refreshed().deleting
    assert job.status()["attempt"] == 1
    pod.release("go")
    job.wait_pod(attempt=2)
    pod.wait_gone()


@BOTH_MODES
def test_an_exit_0_after_an_interrupt_is_no_success(namespace, mode):
    job = namespace.run(f"trap 'exit 0' INT; {PRINT_STEPS}", recovery={"restartMode": mode})
    job.wait_status(lambda status: status["progress"]["step"], "a step")

    job.wait_pod().exec("kill -INT 1", check=False)

    status = job.wait_status(lambda s: s["phase"] == "Succeeded" or (s["attempt"], s["phase"]) == (2, "Running"))
    assert status["phase"] == "Running"
    assert "SIGINT" in status["failures"][0]["message"]


@BOTH_MODES
def test_a_pod_that_is_frozen_whole_is_replaced(namespace, mode):
    template = busybox_template(PRINT_STEPS, terminationGracePeriodSeconds=1)
    job = namespace.run(template=template, recovery={"restartMode": mode, "stallTimeoutSeconds": 10})
    job.wait_status(lambda status: status["progress"]["step"] > 1, "the job to move")

    frozen = job.wait_pod()
    frozen.signal("STOP", every_process=True)

    # In place, its successor is the spare that its silence has called for.
    job.wait_status(lambda status: (status["attempt"], status["phase"]) == (2, "Running"), "a new pod", timeout=120)
    frozen.wait_gone()
    (failure,) = job.status()["failures"]
    assert failure["cause"] == "Stalled"
    assert "frozen" in failure["message"]
