"""Restarts in the same pods, on several nodes."""

from pathlib import Path

import pytest

from harness import busybox_template, holds_for, wait_until
from harness.stepping import TRAIN, SteppingJob

ECC_ERROR = "echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'; exit 1"
# On cgroup v2, a kubelet has the kernel kill all of a container's processes together.
OOM_TAKES_THE_SUPERVISOR = Path("/sys/fs/cgroup/cgroup.controllers").exists()


@pytest.mark.parametrize(
    ("fault", "cause", "replaced"),
    [
        ("exit 9", "Unknown", set()),
        ("kill -KILL $$", "Unknown", set()),
        ("tail /dev/zero; exit $?", "OutOfMemory", {"worker-1"} if OOM_TAKES_THE_SUPERVISOR else set()),
        (ECC_ERROR, "Hardware", {"worker-1"}),
    ],
    ids=["crash", "kill", "oom", "hardware"],
)
def test_a_failure_restarts_from_the_checkpoint_and_keeps_the_sound_pods(namespace, operator, fault, cause, replaced):
    job = SteppingJob(namespace, container={"resources": {"limits": {"memory": "64Mi"}}})
    assert len({pod.node for pod in job.first_pods.values()}) == 3

    job.have("worker-1", fault)

    assert job.wait_resumed(attempt=2) == replaced
    assert [(failure["replica"], failure["cause"]) for failure in job.status()["failures"]] == [("worker-1", cause)]
    assert job.condition("RestartedInPlace")["status"] == "True"
    operator.wait_metric(job, "trainingjob_restarts_total", 1, cause=cause)
    job.have("chief-0", "exit 0")
    assert job.wait_phase("Succeeded")["attempt"] == 2
    job.wait_no_live_pods()


def test_a_stall_restarts_in_the_same_pods(namespace):
    job = SteppingJob(namespace, recovery={"stallTimeoutSeconds": 10})
    for replica in job.first_pods:
        job.have(replica, "idle")

    assert job.wait_resumed(attempt=2) == set()
    assert job.causes() == ["Stalled"]


def test_a_pod_that_is_deleted_or_killed_whole_is_the_only_one_replaced(namespace):
    job = SteppingJob(namespace)

    job.first_pods["chief-0"].delete()
    assert job.wait_resumed(attempt=2) == {"chief-0"}
    job.first_pods["worker-0"].signal("KILL")
    assert job.wait_resumed(attempt=3) == {"chief-0", "worker-0"}

    assert job.causes() == ["Preempted", "Unknown"]
    chief = job.current_pods()["chief-0"]
    job.have("worker-1", 'ping -c1 -W5 "$TRAINING_CHIEF_HOST"')
    job.first_pods["worker-1"].wait_log(f"bytes from {chief.ip}")


def test_a_grown_shared_memory_replaces_the_pods_of_that_role(namespace):
    job = SteppingJob(namespace, sharedMemory={"size": "16Mi"})

    job.have("chief-0", "dd if=/dev/zero of=/dev/shm/batch bs=1M count=24; exit 1")

    assert job.wait_resumed(attempt=2) == {"chief-0"}
    assert (job.causes(), job.status()["sharedMemory"]) == (["SharedMemory"], {"chief": "32Mi", "worker": "16Mi"})


def test_nothing_of_a_run_survives_it(namespace, operator):
    job = SteppingJob(namespace)
    pod = job.first_pods["worker-0"]
    post_as_the_old_run = operator.reporter(pod)
    litter = "mkdir /dev/shm/old; setsid sh -c 'trap \"\" TERM; httpd -p 29500; sleep 9999 &'; echo littered"
    job.have("worker-0", litter)
    pod.wait_log("littered")
    leftovers = "ls -A /dev/shm; ps -o args | grep -e ^httpd -e '^sleep 9999'; true"
    assert len(pod.exec(leftovers).splitlines()) == 3

    job.have("worker-1", "exit 9")

    assert job.wait_resumed(attempt=2) == set()
    assert pod.exec(leftovers) == ""
    assert post_as_the_old_run({"checkpoint": {"path": "/saves/step-99999", "step": 99999}}).status == 409
    assert job.status()["checkpoint"]["step"] < 99999


def test_no_rank_starts_until_the_slowest_has_stopped_and_its_last_save_counts(namespace):
    job = SteppingJob(namespace, terminationGracePeriodSeconds=120)
    chief = job.first_pods["chief-0"]
    job.have("chief-0", "trap 'echo told; await go; save 5000; exit 143' TERM; echo trapped")
    chief.wait_log("trapped")

    job.have("worker-1", "exit 9")

    chief.wait_log("told")
    holds_for(2, lambda: not any("run 2" in pod.logs() for pod in job.pods()), "every rank waiting for the chief")
    chief.release("go")
    assert job.wait_resumed(attempt=2) == set()
    assert job.status()["records"]["attempt"]["run"]["resumeFrom"] == "/saves/step-5000"


def test_references_in_args_and_env_are_those_of_each_run(namespace):
    env = [{"name": "NAME", "value": "try-$(TRAINING_ATTEMPT)"}, {"name": "OUT", "value": "/out/$(NAME)"}]
    args = ["sh", "--from=$(TRAINING_RESUME_FROM)", "$(OUT)", "$$(TRAINING_ATTEMPT)"]
    job = SteppingJob(namespace, script='echo "given $* $OUT"\n' + TRAIN, container={"env": env, "args": args})

    job.have("worker-1", "exit 9")

    job.wait_resumed(attempt=2)
    saved = job.status()["records"]["attempt"]["run"]["resumeFrom"]
    assert [line for line in job.first_pods["worker-0"].logs().splitlines() if line.startswith("given")] == [
        "given --from= /out/try-1 $(TRAINING_ATTEMPT) /out/try-1",
        f"given --from={saved} /out/try-2 $(TRAINING_ATTEMPT) /out/try-2",
    ]


@pytest.mark.parametrize("error", ["it is locked", "PermissionError: [Errno 13] Permission denied: /tmp/spoilt"])
def test_a_run_that_dies_before_its_first_step_is_followed_by_new_pods(namespace, error):
    spoilt = f"[ -e /tmp/spoilt ] && echo '{error}' && exit 1; [ $TRAINING_ATTEMPT = 2 ] && idle\n"
    job = SteppingJob(namespace, script=spoilt + TRAIN)

    job.have("chief-0", "touch /tmp/spoilt; save 5000; exit 9")

    assert job.wait_resumed(attempt=3) == set(job.first_pods)
    assert job.status()["records"]["attempt"]["run"]["resumeFrom"] == "/saves/step-5000"
    assert job.condition("RestartedInPlace")["reason"] == "DiedBeforeFirstStep"


def test_a_second_fault_with_a_cause_of_its_own_replaces_only_its_pod(namespace):
    job = SteppingJob(
        namespace,
        script=f'[ "$TRAINING_ATTEMPT $TRAINING_INDEX" = "2 1" ] && {{ {ECC_ERROR}; }}\n'
        + "[ $TRAINING_ATTEMPT = 2 ] && idle\n"
        + TRAIN,
    )

    job.have("chief-0", "exit 9")

    assert job.wait_resumed(attempt=3) == {"worker-1"}
    assert job.causes() == ["Unknown", "Hardware"]


def test_a_script_that_never_starts_stays_within_its_limit(namespace):
    job = namespace.run(
        "echo bdb.BdbQuit; exit 1", roles={"worker": {"replicas": 2}}, recovery={"maxRestartsWithoutProgress": 3}
    )

    status = job.wait_phase("Failed", timeout=180)

    assert (status["restarts"], job.condition("Failed")["reason"]) == (3, "NoProgress")


def test_a_script_that_fails_at_once_keeps_its_log(namespace):
    job = namespace.run("echo \"NameError: name 'modle' is not defined\"; exit 1")

    job.wait_phase("Failed")

    assert "modle" in job.wait_pod(phase="Failed").logs()
    assert not job.condition("RestartedInPlace")


def test_a_job_that_fails_for_good_keeps_the_log_and_leaves_nothing_running(namespace):
    job = SteppingJob(namespace, recovery={"maxRestarts": 0})

    job.have("worker-1", "echo the end; exit 9")

    assert job.wait_phase("Failed")["failures"][0]["exitCode"] == 9
    job.wait_no_live_pods(timeout=30)
    assert "the end" in job.wait_pod(index=1, phase="Failed").logs()


def test_a_job_that_cannot_restart_in_place_gets_new_pods_and_says_so(namespace):
    template = busybox_template(dnsPolicy="None", dnsConfig={"nameservers": ["127.0.0.1"]})
    job = namespace.run(template=template, roles={"worker": {"replicas": 2}})
    job.wait_phase("Running")

    job.wait_pod(index=1).exit(9)

    job.wait_pods(2, attempt=2, timeout=120)
    job.wait_condition("RestartedInPlace", "False", "NotHeard")
    assert [failure["exitCode"] for failure in job.status()["failures"]] == [9]
    assert job.wait_event("AllPodsReplaced")["type"] == "Warning"


@pytest.mark.disruptive
def test_losing_the_controller_before_and_during_a_restart_loses_nothing(namespace, operator):
    job = SteppingJob(namespace, terminationGracePeriodSeconds=120)
    chief = job.first_pods["chief-0"]
    job.have("chief-0", "trap 'echo told; await go; exit 143' TERM; echo trapped")
    chief.wait_log("trapped")

    operator.scale(0)
    try:
        job.have("worker-1", "echo failing; exit 9")
        job.first_pods["worker-1"].wait_log("failing")
    finally:
        operator.scale(2)
    chief.wait_log("told")
    leader = operator.leader()
    leader.signal("KILL")
    wait_until(lambda: leader.refreshed().status["containerStatuses"][0]["restartCount"], "the leader to have died")
    chief.release("go")

    assert job.wait_resumed(attempt=2) == set()
    assert (job.status()["restarts"], job.causes()) == (1, ["Unknown"])
