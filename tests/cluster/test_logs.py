"""Logs of earlier attempts and of every rank, from pods and from the checkpoint claim."""

import pytest

from harness import busybox_template, wait_until

SCRIPT = r"""
say() { echo "$TRAINING_ROLE $TRAINING_ATTEMPT $1"; }
say "starts in [$(ls -A /checkpoints 2>/dev/null)]"
printf '\r 10%%\r 50%%\r100%%\n'
await go$TRAINING_ATTEMPT; say goes
await exit$TRAINING_ATTEMPT; say ends; exit "$(cat /tmp/exit$TRAINING_ATTEMPT)"
"""
ROLES = {"chief": {}, "worker": {}}


def pod_of(job, role, attempt):
    def probe():
        return next((pod for pod in job.live_pods(role=role) if f"{role} {attempt} starts" in pod.logs()), None)

    return wait_until(probe, f"{role} to start attempt {attempt}")


def fail_the_worker(job):
    """The worker goes first in attempt 1, and then fails."""
    chief, worker = pod_of(job, "chief", 1), pod_of(job, "worker", 1)
    for pod in worker, chief:
        pod.release("go1")
        pod.wait_log("goes")
    worker.release("exit1", 9)
    return pod_of(job, "chief", 2), pod_of(job, "worker", 2)


@pytest.mark.parametrize("mode", ["NewPods", "InPlace"])
def test_the_claim_has_every_rank_and_attempt_even_when_the_job_is_gone(namespace, user, mode):
    namespace.claim()
    container = {"volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}]}
    volumes = [{"name": "tmp", "emptyDir": {}}]
    template = busybox_template(SCRIPT, container, volumes=volumes, securityContext={"runAsUser": 1234})
    job = namespace.run(
        template=template, roles=ROLES, checkpoint={"claimName": "checkpoints"}, recovery={"restartMode": mode}
    )
    fail_the_worker(job)

    first = "chief 1 starts in []\n100%\nchief 1 goes\n"
    assert user.run("logs", "job", "--attempt", "1").stdout.startswith(first)
    lines = user.run("logs", "job", "--attempt", "1", "--all").stdout.splitlines()
    assert [line for line in lines if "goes" in line or "ends" in line] == [
        "[worker-0] worker 1 goes",
        "[chief-0] chief 1 goes",
        "[worker-0] worker 1 ends",
    ]
    assert "has no attempt 3" in user.error("logs", "job", "--attempt", "3")

    assert "--claim checkpoints" in user.run("delete", "job").stderr
    wait_until(lambda: not namespace.pods(), "the pods to go")
    assert "--claim" in user.error("logs", "job")
    assert user.run("logs", "job", "--claim", "checkpoints").stdout.startswith("chief 2 starts in []\n100%\n")
    assert (
        user.run("logs", "job", "--claim=checkpoints", "--attempt=1", "--index=0", "--tail=1").stdout
        == "worker 1 ends\n"
    )
    assert namespace.cluster.api.list(namespace.jobs_path) == []


def test_with_no_claim_kept_pods_have_each_attempt_and_all_can_be_followed(namespace, user):
    job = namespace.run(SCRIPT, roles=ROLES)
    pod_of(job, "worker", 1)
    only_first = user.start("logs", "job", "--index=0", "--attempt=1", "-f")
    only_first.wait_output("100%")
    chief, worker = fail_the_worker(job)
    assert only_first.wait() == 0 and only_first.output.endswith("worker 1 goes\nworker 1 ends\n")
    assert user.run("logs", "job", "--index=0", "--attempt=1", "--tail=2").stdout == "worker 1 goes\nworker 1 ends\n"

    for pod in chief, worker:
        wait_until(lambda pod=pod: pod.logs().count("100%") == 2, "its second bar")
    assert user.run("logs", "job", "--attempt=2").stdout.startswith("chief 2 starts")
    follower = user.start("logs", "job", "--all", "--tail=1", "-f", terminal=True)
    follower.wait_output("[worker-0] 100%")
    for pod in worker, chief:
        pod.release("go2")
        follower.wait_output(f"[{pod.replica}] {pod.replica[:-2]} 2 goes")
    chief.release("exit2", 0)
    assert follower.wait() == 0
    assert sorted(follower.output.splitlines()[:2]) == ["[chief-0] 100%", "[worker-0] 100%"]
    assert follower.output.splitlines()[2:5] == [
        "[worker-0] worker 2 goes",
        "[chief-0] chief 2 goes",
        "[chief-0] chief 2 ends",
    ]


def test_with_no_claim_and_no_pod_the_last_lines_of_a_failure_are_left(namespace, user):
    job = namespace.run(SCRIPT, roles=ROLES, recovery={"restartMode": "NewPods"})
    fail_the_worker(job)
    for pod in job.pods(attempt=1):
        namespace.kubectl("delete", "pod", pod.name, "--ignore-not-found")
    result = user.run("logs", "job", "--attempt=1")
    assert result.stdout == "worker 1 starts in []\n100%\nworker 1 goes\nworker 1 ends\n"
    assert "the last lines of worker-0" in result.stderr


def test_a_full_or_hung_disk_holds_nothing_up(namespace):
    namespace.claim()
    script = "echo ready; await go; seq 300000; echo through; await_exit"
    job = namespace.run(script, roles={"worker": {"replicas": 2}}, checkpoint={"claimName": "checkpoints"})
    full, hung = job.wait_pod(index=0), job.wait_pod(index=1)
    folder = "/.trainingjob-logs/worker-"
    wait_until(lambda: full.exec(f"ls -d {folder}*").count("worker") == 2, "the logs' folders")
    with full.full_storage(folder + "0"), hung.hung_storage(folder + "1"):
        for pod in full, hung:
            pod.release("go")
            pod.wait_log("through")
    full.exit(0)
    job.wait_phase("Succeeded")
