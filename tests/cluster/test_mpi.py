"""framework: MPI, with real Open MPI and MPICH on three nodes."""

import re

import pytest

from harness import TRAINING_TIMEOUT, Job, busybox_template, holds_for, spread, training_job, wait_until

IMPLEMENTATIONS = ["openmpi", pytest.param("mpich", marks=pytest.mark.long)]
ON_ANY_NODE = spread({"spec": {}})


class SumJob(Job):
    def __init__(self, namespace, implementation, *flags, **spec):
        command = ["mpirun", *flags, "python", "-m", "mpi4py", "mpi_sum.py"]
        spec = {"template": ON_ANY_NODE, **spec}
        job, self.folder = training_job(namespace, command, "MPI", 3, environment=implementation, **spec)
        super().__init__(namespace, job.name)

    def wait_said(self, pattern, role="worker"):
        """Returns the match in the chief's log."""

        def probe():
            assert self.phase() != "Failed", self.status()
            return re.search(pattern, "".join(pod.logs() for pod in self.pods(role=role, index=0)))

        return wait_until(probe, f"the chief to say {pattern!r}", TRAINING_TIMEOUT)

    def wait_saved(self, attempt):
        return self.wait_status(lambda s: s["checkpoint"]["attempt"] == attempt, "a save", TRAINING_TIMEOUT)

    def have(self, attempt, rank, code):
        (self.folder / ".next").write_text(code)
        (self.folder / ".next").rename(self.folder / f".order-{attempt}-{rank}")

    def wait_failure(self, attempt):
        status = self.wait_status(lambda s: s["attempt"] > attempt, "a restart", TRAINING_TIMEOUT)
        return next(each for each in status["failures"] if each["attempt"] == attempt)


@pytest.mark.heavy
@pytest.mark.parametrize("implementation", IMPLEMENTATIONS)
def test_mpirun_spans_the_pods_and_the_rank_that_dies_is_blamed(namespace, implementation):
    job = SumJob(namespace, implementation)
    job.wait_said(r"run 1 from 0 on \[0, 1, 2\]")
    pods = job.wait_pods(3)
    assert len({pod.node for pod in pods.values()}) == 3
    assert job.wait_saved(1)["progress"]["metrics"]["loss"] == "6"

    job.have(1, 2, "raise ConnectionResetError('the store went away')")
    failure = job.wait_failure(1)
    # MPICH can end before it has printed which rank aborted.
    if implementation == "openmpi" or "Abort(1) on node" in pods["worker-0"].logs():
        assert (failure["replica"], failure["node"]) == ("worker-2", pods["worker-2"].node)
    assert "the store went away" in failure["message"]
    job.wait_said(r"run 2 from [1-9]\d*0 on \[0, 1, 2\]")
    job.wait_saved(2)

    # MPICH's mpirun takes no notice of a plain exit.
    job.have(2, 1, {"openmpi": "os._exit(3)", "mpich": "os.abort()"}[implementation])
    assert job.wait_failure(2)["replica"] == "worker-1"
    job.wait_saved(3)
    assert {pod.uid for pod in job.pods()} == {pod.uid for pod in pods.values()}

    (job.folder / ".finish").touch()
    job.wait_phase("Succeeded")
    job.wait_no_live_pods()


@pytest.mark.heavy
def test_a_drain_loses_no_step_a_spare_takes_over_and_a_hang_names_its_line(namespace):
    roles = {"chief": {"slots": 0}, "worker": {"replicas": 2, "slots": 2, "spares": 1}}
    job = SumJob(namespace, "openmpi", "--map-by", "node", roles=roles)
    job.wait_said(r"run 1 from 0 on \[0, 1, 0, 1\]", "chief")
    job.wait_saved(1)
    job.wait_condition("SparesReady")
    job.wait_said(r"step 60 ", "chief")  # By then every supervisor has seen the handler.

    job.wait_pod(index=1).evict()
    stopped_at = job.wait_said(r"stops at (\d+)", "chief")[1]
    job.wait_said(rf"run 2 from {stopped_at} on \[0, 2, 0, 2\]", "chief")
    job.wait_event("SpareTookOver")
    job.wait_saved(2)

    job.have(2, 3, "time.sleep(3600)")
    job.patch(recovery={"stallTimeoutSeconds": 15})
    failure = job.wait_failure(2)
    assert (failure["cause"], failure["replica"]) == ("Stalled", "worker-1")
    assert (
        "worker-1 (rank 3) is in" in failure["message"] and "the other 3 ranks wait in allreduce" in failure["message"]
    )


@pytest.mark.long
@pytest.mark.heavy
@pytest.mark.parametrize("implementation", IMPLEMENTATIONS)
def test_ranks_that_spin_in_a_deadlock_are_restarted_quickly_and_one_out_of_memory_is_named(namespace, implementation):
    job = SumJob(namespace, implementation, recovery={"stalls": "Quick"}, limits={"memory": "400Mi"})
    job.wait_saved(1)
    job.have(1, 1, "import threading; threading.Event().wait()")
    failure = job.wait_failure(1)
    assert (failure["cause"], failure["replica"]) == ("Stalled", "worker-1")
    job.wait_saved(2)
    job.have(2, 2, "b'x' * 2**30")
    failure = job.wait_failure(2)
    assert (failure["cause"], failure["replica"]) == ("OutOfMemory", "worker-2")


@pytest.mark.long
def test_a_helper_that_ran_out_of_memory_long_before_the_end_fails_nothing(namespace):
    script = """
    worker=$(tail -n1 $TRAINING_MPI_HOSTFILE | cut -d' ' -f1)
    ssh $worker '(dd if=/dev/zero of=/dev/null bs=200M count=1); echo helper $?; sleep 25'
    sleep 3  # Time for the worker to fail, if it would.
    """
    template = busybox_template(script, container={"resources": {"limits": {"memory": "64Mi"}}})
    job = namespace.run(framework="MPI", roles={"worker": {"replicas": 2}}, template=template)

    job.wait_pod().wait_log("helper 137")

    job.wait_status(lambda status: status["phase"] in ("Succeeded", "Restarting", "Failed"))
    assert (job.phase(), job.causes()) == ("Succeeded", [])


SSH = "/.trainingjob-mpi/bin/ssh"
SHELL_JOB = """
for host in $(cut -d' ' -f1 $TRAINING_MPI_HOSTFILE); do
  echo piped | ssh -x -o BatchMode=yes $host 'echo "$TRAINING_ATTEMPT $TRAINING_INDEX $(cat)"; exit 7'; echo "code $?"
done
await exit$TRAINING_ATTEMPT; exit 9
"""


def test_only_the_same_job_and_run_can_start_a_process(namespace):
    spec = {"framework": "MPI", "roles": {"worker": {"replicas": 2}}}
    ours, other = (namespace.run(SHELL_JOB, name=name, **spec) for name in ("ours", "other"))
    chief, worker, stranger = ours.wait_pod(), ours.wait_pod(index=1), other.wait_pod()
    for pod in chief, stranger:
        pod.wait_log("1 0 piped\ncode 7\n1 1 piped\ncode 7\n")
    host = worker.environment()["TRAINING_MPI_HOST"]
    call = f"{SSH} {host} 'touch /tmp/entered; echo in' 2>&1; echo $?"

    assert re.search("refused.*attempt 1\n255", stranger.exec(call))
    chief.exec("cp /.trainingjob-mpi/key /tmp/earlier")
    chief.release("exit1")
    chief.wait_log("2 1 piped")
    chief.exec("cd /.trainingjob-mpi; cp key /tmp/present; cp /tmp/earlier key")
    assert re.search("refused.*attempt 2\n255", chief.exec(call))
    assert worker.exec("ls /tmp") == ""
    chief.exec("cp /tmp/present /.trainingjob-mpi/key")
    assert chief.exec(call) == "in\n0\n"


def test_the_command_waits_for_the_last_pod(namespace):
    gate = {
        "name": "gate",
        "image": "lab.test/busybox:1",
        "command": ["sh", "-c", "until [ -e /tmp/open ]; do sleep 0.2; done"],
    }
    worker = {"spec": {"containers": [{"name": "main", "image": gate["image"]}], "initContainers": [gate]}}
    roles = {
        "chief": {"template": busybox_template("echo started with $TRAINING_MPI_HOSTS")},
        "worker": {"gpus": 2, "template": worker},
    }
    job = namespace.run(framework="MPI", roles=roles)
    chief = job.wait_pod("chief")
    holds_for(2, lambda: "started" not in chief.logs(), "the chief waiting")
    late = job.wait_pod(phase="Pending")
    wait_until(lambda: "open" in late.exec("touch /tmp/open && echo open", "gate", check=False), "the gate to open")
    job.wait_phase("Succeeded")
    assert re.fullmatch(r"started with chief-0-a1\.\S+:1,worker-0-a1\.\S+:2\n", chief.logs())
    job.wait_no_live_pods()
