"""The controller as a process, against a bare API server."""

import signal
import subprocess

from harness import LocalController, holds_for, wait_until
from harness.local_controller import PROGRAM


def leads(controller):
    return controller.metrics().value("trainingjob_controller_leader") == 1


def test_a_big_job_is_created_once_and_survives_a_relist(api_namespace, local_controller):
    job = api_namespace.run(roles={"worker": {"replicas": 300}})
    job.wait_status(lambda s: s["attemptState"]["stage"] == "Launched")
    metrics = local_controller.metrics()
    assert metrics.value("trainingjob_controller_api_requests_total", method="POST", code="409") is None
    assert local_controller.stop() == 0

    # More than one page of pods, of which one vanishes unseen.
    job.pods(index=299)[0].delete()
    local_controller.start()
    status = job.wait_status(lambda s: s["attempt"] == 2 and s["attemptState"]["stage"] == "Launched")
    assert [(f["replica"], f["cause"]) for f in status["failures"]] == [("worker-299", "Preempted")]
    assert [pod.attempt for pod in job.pods()] == [2] * 300


def test_an_edit_made_while_no_controller_ran_starts_a_new_attempt(api_namespace, local_controller):
    job = api_namespace.run()
    job.wait_pods(1, "Pending")
    local_controller.stop(signal.SIGKILL)
    job.patch(suspend=True)
    job.patch(suspend=False, roles={"worker": {"replicas": 2}})
    local_controller.start()
    job.wait_pods(2, "Pending", attempt=2)
    assert (job.status()["restarts"], job.pods(attempt=1)) == (0, [])


def test_an_unreadable_job_harms_no_other(api_namespace, local_controller):
    broken = api_namespace.run(name="broken")
    broken.wait_status(lambda s: s["attemptState"]["stage"] == "Launched")
    api_namespace.cluster.api.patch(f"{broken.path}/status", {"status": {"phase": "Dancing"}})
    assert "status.phase" in broken.wait_event("Unreadable")["message"]
    api_namespace.run().wait_pods(1, "Pending")
    assert len(broken.pods()) == 1


def test_one_controller_leads_and_hands_over_on_sigterm(api_cluster, local_controller, tmp_path):
    wait_until(lambda: leads(local_controller), "the first to lead")
    with LocalController(api_cluster, tmp_path / "second.log") as second:
        holds_for(2, lambda: not leads(second), "the second following")
        assert local_controller.stop() == 0
        # Sooner than the lease would run out.
        wait_until(lambda: leads(second), "the second to lead", timeout=10)


def test_a_bad_kubeconfig_is_one_clear_line(tmp_path):
    result = subprocess.run([PROGRAM, f"--kubeconfig={tmp_path}/absent"], capture_output=True, text=True, timeout=10)
    assert result.returncode == 1
    assert f"cannot read {tmp_path}/absent: No such file" in result.stdout + result.stderr
