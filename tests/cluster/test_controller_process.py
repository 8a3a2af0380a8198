"""The controller as a process, against a bare API server."""

import itertools
import json
import re
import signal
import subprocess
import time

import yaml

from harness import LocalController, Metrics, Namespace, holds_for, wait_until
from harness.local_controller import PROGRAM
from harness.relay import Relay


def test_a_big_job_is_created_once_and_survives_a_relist(api_namespace, local_controller):
    job = api_namespace.run(roles={"worker": {"replicas": 300}})
    job.wait_status(lambda s: s["records"]["attempt"]["pods"]["allCreated"])
    metrics = local_controller.metrics()
    assert metrics.value("trainingjob_controller_api_requests_total", method="POST", code="409") is None
    assert local_controller.stop() == 0

    # More than one page of pods, of which one vanishes unseen.
    job.pods(index=299)[0].delete()
    local_controller.start()
    status = job.wait_status(lambda s: s["attempt"] == 2 and s["records"]["attempt"]["pods"]["allCreated"])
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
    broken.wait_status(lambda s: s["records"]["attempt"]["pods"]["allCreated"])
    api_namespace.cluster.api.patch(f"{broken.path}/status", {"status": {"phase": "Dancing"}})
    assert "status.phase" in broken.wait_event("Unreadable")["message"]
    api_namespace.run().wait_pods(1, "Pending")
    assert len(broken.pods()) == 1


def seconds_to_replace(leader, signal_number, follower):
    started = time.monotonic()
    leader.process.send_signal(signal_number)
    wait_until(lambda: follower.leads(), "the follower to lead")
    return time.monotonic() - started


def test_one_controller_leads_and_is_replaced_soon_when_stopped_or_killed(api_namespace, local_controller, tmp_path):
    job = api_namespace.run()
    pod = job.wait_pod(phase="Pending")
    with LocalController.of(api_namespace, tmp_path / "second.log") as second:
        holds_for(2, lambda: not second.leads(), "the second following")
        # Sooner than the lease could run out, so it was handed back.
        assert seconds_to_replace(local_controller, signal.SIGTERM, second) < 10
        assert local_controller.process.wait(10) == 0

        local_controller.start()
        assert not local_controller.leads()
        assert 10 < seconds_to_replace(second, signal.SIGKILL, local_controller) < 30

    api_namespace.run(name="later").wait_pods(1, "Pending")
    assert (job.status()["attempt"], [each.uid for each in job.pods()]) == (1, [pod.uid])


def test_reports_follow_the_leader_and_its_absence_is_no_stall(api_namespace, local_controller, tmp_path):
    job = api_namespace.run(recovery={"stallTimeoutSeconds": 8})
    pod = job.wait_pod(phase="Pending")
    pod.bind()
    pod.set_status()
    token, steps = pod.request_token(), itertools.count(1)

    def saves_through(controller):
        step = next(steps)
        return controller.report(job, token, {"step": step, "checkpoint": {"path": f"/c/{step}"}}).status == 200

    with LocalController.of(api_namespace, tmp_path / "second.log") as second:
        assert saves_through(second)
        saved = job.status()["checkpoint"]
        # Nobody leads for longer than the job may stand still.
        assert seconds_to_replace(local_controller, signal.SIGKILL, second) > 8
        holds_for(2, lambda: job.status()["checkpoint"] == saved and not job.causes(), "the job being left alone")
        wait_until(lambda: saves_through(second), "the new leader to take reports")
        assert job.status()["checkpoint"]["step"] > saved["step"]
        assert (job.status()["attempt"], job.condition("Stalled")) == (1, None)
        job.wait_status(lambda s: s["failures"][0]["cause"] == "Stalled", "the new leader to see a real stall")


def test_a_namespace_that_cannot_be_listed_holds_up_no_other(api_cluster, tmp_path):
    allowed, forbidden, unlisted = (Namespace.create(api_cluster) for _ in range(3))
    config = yaml.safe_load(api_cluster.kubeconfig.read_text())
    api_cluster.kubectl("create", "serviceaccount", "limited")
    account = "--serviceaccount=default:limited"
    for namespace in ("default", allowed.name, unlisted.name):
        api_cluster.kubectl("-n", namespace, "create", "rolebinding", "limited", "--clusterrole=cluster-admin", account)
    config["users"][0]["user"] = {"token": api_cluster.kubectl("create", "token", "limited").strip()}
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    jobs = [namespace.run() for namespace in (forbidden, unlisted, allowed)]

    flag = f"--watch-namespace={forbidden.name},{allowed.name}"
    with LocalController(api_cluster, tmp_path / "log", flag, kubeconfig=tmp_path / "kubeconfig") as controller:
        jobs[2].wait_pods(1, "Pending")
        assert f"namespaces/{forbidden.name}/trainingjobs" in controller.logs()
        assert [job.status() for job in jobs[:2]] == [{}, {}]
        forbidden.kubectl("create", "rolebinding", "limited", "--clusterrole=cluster-admin", account)
        jobs[0].wait_pods(1, "Pending")
        assert jobs[1].status() == {}


def writes_received(cluster):
    """By the API server's own count, refused ones included, of all that a controller writes but its lease."""
    return sum(
        count
        for labels, count in Metrics(cluster.api.text("/metrics")).series("apiserver_request_total")
        if labels["resource"] in ("trainingjobs", "pods", "services", "events")
        and labels["verb"] not in ("GET", "LIST", "WATCH")
    )


def test_a_leader_paused_past_its_lease_writes_nothing_more_and_exits(private_api_cluster, tmp_path):
    cluster, namespace = private_api_cluster, Namespace.create(private_api_cluster)
    with LocalController(cluster, tmp_path / "first.log") as first:
        job = namespace.run()
        job.wait_status(lambda s: s["records"]["attempt"]["pods"]["allCreated"])
        with LocalController(cluster, tmp_path / "second.log") as second:
            assert seconds_to_replace(first, signal.SIGSTOP, second) < 30

        # With the second gone, this work waits for the first to wake, and any write is the first's.
        job.pods()[0].delete()
        namespace.run(name="later")
        writes = writes_received(cluster)
        assert first.stop(signal.SIGCONT, timeout=30) == 1
    assert "another controller has taken the lease" in first.logs()
    assert writes_received(cluster) == writes > 0


def test_a_job_is_run_over_ipv6_and_logged_as_json(unwatched_namespace, tmp_path):
    config, kubeconfig = unwatched_namespace.cluster.kubeconfig.read_text(), tmp_path / "kubeconfig"
    server = re.search(r"https://(127\.0\.0\.1):(\d+)", config)
    flags = ["--log-format=json", "--log-level=debug"]
    with Relay((server[1], int(server[2])), ipv6=True) as relay:
        kubeconfig.write_text(config.replace(server[0], f"https://[::1]:{relay.port}"))
        with LocalController.of(unwatched_namespace, tmp_path / "log", *flags, kubeconfig=kubeconfig) as controller:
            unwatched_namespace.run().wait_pods(1, "Pending")
            assert controller.stop() == 0

    entries = [json.loads(line) for line in controller.logs().splitlines()]
    assert {tuple(entry) for entry in entries} == {("time", "level", "message")}
    assert ("info", "leading") in [(entry["level"], entry["message"]) for entry in entries]


def test_a_bad_kubeconfig_is_one_clear_line(tmp_path):
    result = subprocess.run([PROGRAM, f"--kubeconfig={tmp_path}/absent"], capture_output=True, text=True, timeout=10)
    assert result.returncode == 1
    assert f"cannot read {tmp_path}/absent: No such file" in result.stdout + result.stderr


def test_a_json_log_escapes_its_message(tmp_path):
    absent = f'{tmp_path}/a "quoted"\n\\name'
    command = [PROGRAM, "--log-format=json", f"--kubeconfig={absent}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=10)
    (line,) = (result.stdout + result.stderr).splitlines()
    assert json.loads(line)["message"] == f"cannot read {absent}: No such file or directory"
