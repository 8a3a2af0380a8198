"""How a job ends."""

from harness import BUSYBOX, busybox_template, holds_for, wait_until

GROUP = {"chief": {}, "worker": {"replicas": 2}}
SIDECAR = {"name": "sidecar", "image": BUSYBOX, "command": ["sh", "-c", "trap exit TERM; sleep 9999 & wait"]}


def test_the_others_are_stopped_when_the_chief_finishes(namespace):
    job = namespace.run(roles={"chief": {}, "worker": {}, "ps": {}})
    job.wait_pods(3)["chief-0"].exit(0)
    namespace.kubectl("wait", "--for=condition=Succeeded", "tj/job", "--timeout=60s")
    wait_until(lambda: [pod.replica for pod in job.pods()] == ["chief-0"], "only the chief's pod to stay")
    assert job.condition("Succeeded")["message"] == "The chief finished"
    job.wait_event("Succeeded")
    assert [event["reason"] for event in job.events()][0] == "AttemptStarted"


def test_workers_and_the_evaluator_have_their_grace(namespace):
    job = namespace.run(roles={**GROUP, "ps": {}, "evaluator": {}}, completion={"workerGraceSeconds": 600})
    pods = job.wait_pods(5)
    pods["chief-0"].exit(0)
    job.wait_phase("Completing")
    pods["worker-0"].exit(0)
    job.wait_status(lambda s: s["roles"]["worker"]["succeeded"] == 1)
    assert not pods["ps-0"].refreshed().deleting

    pods["worker-1"].exit(3)
    pods["ps-0"].wait_gone()
    assert job.phase() == "Completing"
    job.patch(completion={"evaluatorGraceSeconds": 1})
    assert job.wait_phase("Succeeded")["restarts"] == 0
    message = job.condition("Succeeded")["message"]
    assert "worker-1 failed with exit code 3" in message and "evaluator-0 was cut off" in message
    job.wait_no_live_pods()


def test_a_sidecar_does_not_keep_a_finished_job_running(namespace):
    template = busybox_template("true")
    template["spec"]["containers"].append(SIDECAR)
    job = namespace.run(template=template)
    job.wait_phase("Succeeded")
    job.wait_no_live_pods()


def test_a_finished_job_never_runs_again(namespace):
    job = namespace.run("true")
    before = job.wait_phase("Succeeded")
    job.pods()[0].delete()
    job.patch(suspend=True)
    job.patch(suspend=False)
    after = job.wait_status(lambda s: s["observedGeneration"] == 3)
    holds_for(2, lambda: not job.live_pods(), "having no pod")
    assert {**after, "observedGeneration": 1} == before


def test_a_finished_worker_whose_pod_is_collected_does_not_run_again(namespace):
    job = namespace.run(roles=GROUP)
    pods = job.wait_pods(3)
    pods["worker-0"].exit(0)
    job.wait_status(lambda s: s["roles"]["worker"]["succeeded"] == 1)
    pods["worker-0"].delete()
    pods["worker-0"].wait_gone()
    pods["chief-0"].exit(0)
    status = job.wait_phase("Succeeded")
    assert (status["attempt"], status["roles"]["worker"]["succeeded"]) == (1, 1)


def test_an_exit_0_after_a_deletion_is_no_success(namespace):
    job = namespace.run("trap 'exit 0' TERM; echo ready; await_exit")
    pod = job.wait_pod()
    pod.wait_log("ready")
    pod.delete()
    job.wait_pod(attempt=2)
    assert job.wait_phase("Running")["failures"][0]["cause"] == "Preempted"
