"""What follows a failure."""

from datetime import datetime

from harness import NEW_PODS, busybox_template, wait_until

GROUP = {"chief": {}, "worker": {"replicas": 2}}


def test_the_whole_group_resumes_in_new_pods_from_the_last_checkpoint(namespace):
    job = namespace.run(roles=GROUP, checkpoint={"dir": "/saves", "resumeFrom": "/pretrained"}, recovery=NEW_PODS)
    first = job.wait_pods(3)
    assert first["worker-0"].environment()["TRAINING_RESUME_FROM"] == "/pretrained"
    first["chief-0"].report({"checkpoint": {"path": "/saves/$(HOME) 20", "step": 20}})
    first["chief-0"].report({"checkpoint": {"path": "/saves/10", "step": 10}})
    first["worker-1"].exit(9)

    second = job.wait_pods(3, attempt=2)
    assert second["worker-0"].environment()["TRAINING_RESUME_FROM"] == "/saves/$(HOME) 20"
    assert second["worker-0"].spec["hostname"] != first["worker-0"].spec["hostname"]
    status = job.wait_phase("Running")
    (failure,) = status["failures"]
    assert (status["restarts"], failure["replica"], failure["exitCode"]) == (1, "worker-1", 9)
    assert failure["node"] == first["worker-1"].node
    wait_until(lambda: [pod.replica for pod in job.pods(attempt=1)] == ["worker-1"], "only the culprit to stay")


def test_a_job_that_makes_no_progress_backs_off_and_then_fails(namespace):
    job = namespace.run("echo it broke; exit 7", recovery={"maxRestartsWithoutProgress": 3})
    status = job.wait_phase("Failed")
    assert (status["attempt"], status["restarts"], len(status["failures"])) == (4, 3, 4)
    times = [datetime.fromisoformat(failure["time"]) for failure in status["failures"]]
    assert (times[3] - times[2]).total_seconds() >= 5
    condition = job.condition("Failed")
    assert condition["reason"] == "NoProgress" and "it broke" in condition["message"]
    wait_until(lambda: sorted(pod.attempt for pod in job.pods()) == [3, 4], "the last two pods to stay")


def test_max_restarts_holds_in_spite_of_progress(namespace):
    script = 'report "{\\"step\\": $TRAINING_ATTEMPT}"; exit 7'
    job = namespace.run(script, recovery={"maxRestarts": 2, "maxRestartsWithoutProgress": 0})
    assert job.wait_phase("Failed")["restarts"] == 2
    assert job.condition("Failed")["reason"] == "RestartLimitReached"


def test_an_eviction_restarts_the_group_and_spends_no_limit(namespace):
    job = namespace.run(roles=GROUP, recovery={"maxRestarts": 0, "maxRestartsWithoutProgress": 0})
    job.wait_phase("Running")
    job.wait_pods(3)["worker-0"].evict()
    assert job.wait_pods(3, attempt=2)["worker-0"].attempt == 2
    wait_until(lambda: len(job.live_pods()) == 3, "the evicted pod to give up its place")
    assert [(f["replica"], f["cause"]) for f in job.status()["failures"]] == [("worker-0", "Preempted")]


def test_no_new_attempt_starts_while_an_old_one_runs(namespace):
    stubborn = busybox_template("trap 'echo asked' TERM; echo ready; await_exit", terminationGracePeriodSeconds=300)
    job = namespace.run(roles={"chief": {}, "worker": {"template": stubborn}})
    pods = job.wait_pods(2)
    pods["worker-0"].wait_log("ready")
    pods["chief-0"].exit(9)
    job.wait_phase("Restarting")
    pods["worker-0"].wait_log("asked")
    pods["worker-0"].report({"checkpoint": {"path": "/saved-while-stopping", "step": 5}})
    assert not job.pods(attempt=2)
    pods["worker-0"].exit(0)
    assert job.wait_pod("chief", attempt=2).environment(attempt=2)["TRAINING_RESUME_FROM"] == "/saved-while-stopping"


def test_a_job_that_is_deleted_and_applied_again_waits_for_the_old_pods(namespace):
    stubborn = busybox_template("trap 'echo asked' TERM; echo ready; await_exit", terminationGracePeriodSeconds=300)
    job = namespace.run(name="same", template=stubborn)
    old = job.wait_pod()
    old.wait_log("ready")
    namespace.kubectl("delete", "tj", "same")
    job = namespace.run(name="same")
    old.wait_log("asked")
    job.wait_condition("Running", "False", "AwaitingPredecessor")
    assert len(job.pods()) == 1
    old.exit(0)
    job.wait_phase("Running")


def test_a_failed_job_frees_its_pods(namespace):
    job = namespace.run(roles=GROUP, recovery={"maxRestarts": 0})
    job.wait_pods(3)["worker-0"].exit(9)
    job.wait_phase("Failed")
    wait_until(lambda: [pod.replica for pod in job.pods()] == ["worker-0"], "only the culprit to stay")
    assert "Restarting" not in [event["reason"] for event in job.events()]


def test_restart_replica_replaces_one_pod_under_its_old_name(namespace):
    job = namespace.run(roles={"chief": {}, "worker": {"onFailure": "RestartReplica"}})
    pods = job.wait_pods(2)
    pods["worker-0"].exit(9)
    job.wait_status(lambda s: s["failures"])
    again = wait_until(lambda: [pod for pod in job.live_pods(role="worker") if pod.uid != pods["worker-0"].uid])[0]
    assert again.spec["hostname"] == pods["worker-0"].spec["hostname"]
    assert not pods["chief-0"].refreshed().deleting
    assert job.status()["attempt"] == 1


def test_generic_replicas_find_each_other_also_while_dns_holds_an_old_address(namespace):
    template = busybox_template("cat $TRAINING_HOSTS_FILE; echo listed; await_exit", securityContext={"runAsUser": 1})
    template["spec"]["volumes"] = [{"name": "tmp", "emptyDir": {}}]
    template["spec"]["containers"][0]["volumeMounts"] = [{"name": "tmp", "mountPath": "/tmp"}]
    job = namespace.run(
        roles={"chief": {}, "worker": {"replicas": 2, "onFailure": "RestartReplica"}}, template=template
    )
    pods = job.wait_pods(3)
    chief, old = pods["chief-0"], pods["worker-1"]
    variables = chief.environment()
    workers = variables["TRAINING_WORKER_HOSTS"].split(",")
    chief.wait_log(f"chief {variables['TRAINING_CHIEF_HOST']}\nworker {workers[0]}\nworker {workers[1]}\nlisted")

    def finds(pod):
        return f"({pod.ip})" in chief.exec(f"ping -c1 -W1 {workers[1]} 2>&1", check=False)

    wait_until(lambda: finds(old), "the name of the first pod")
    old.exit(9)
    (new,) = wait_until(lambda: [pod for pod in job.live_pods(index=1) if pod.uid != old.uid and pod.ip])

    wait_until(lambda: finds(new), "the name of the new pod")
    assert f"{new.ip} {workers[1]}" in chief.exec("cat /etc/hosts")


def test_an_evaluator_that_keeps_failing_does_not_fail_the_job(namespace):
    roles = {"chief": {}, "evaluator": {"template": busybox_template("exit 9")}}
    job = namespace.run(roles=roles, recovery={"maxRestartsWithoutProgress": 1})
    job.wait_event("EvaluatorAbandoned")
    job.wait_pod("chief").exit(0)
    assert job.wait_phase("Succeeded")["restarts"] == 0
    assert "evaluator-0 failed" in job.condition("Succeeded")["message"]
