"""Elastic size, and kubectl scale."""

import itertools
import re

import pytest

from harness import TRAINING_TIMEOUT, busybox_job, holds_for, merge, training_job, wait_until

# It saves when it is asked to, and by itself only at its start.
TRAIN = """
save() { report "{\\"checkpoint\\": {\\"path\\": \\"/saves/step-$1\\", \\"step\\": $1}}"; }
trap 'stop=1' TERM
step=${TRAINING_RESUME_FROM##*-}
echo "run $TRAINING_ATTEMPT: $TRAINING_INDEX of $TRAINING_WORKERS from $((step))"
while :; do
  echo "step $((step += 1))/100000"
  [ $TRAINING_INDEX = 0 ] && { [ $step = 1 ] || [ -n "$stop" ]; } && save $step && echo "saved $step"
  [ -n "$stop" ] && exit 143
  sleep 0.3 & wait $!
done
"""


def wait_size(job, workers, timeout=120):
    """Returns the pods of the attempt that runs at that size, once each has said so."""
    status = job.wait_status(
        lambda s: s["size"]["workers"] == workers and s["replicas"] == f"{workers}/{workers}",
        f"size {workers}",
        timeout,
    )
    pods = [job.wait_pod(index=index, attempt=status["attempt"]) for index in range(workers)]
    for index, pod in enumerate(pods):
        pod.wait_log(f": {index} of {workers} from")
    return pods


def test_scale_changes_a_running_job_through_a_save(namespace):
    job = namespace.run(
        TRAIN, roles={"worker": {"replicas": 2}}, checkpoint={"dir": "/saves"}, recovery={"maxRestarts": 0}
    )
    for before, after in (2, 3), (3, 1):
        chief = wait_size(job, before)[0]
        start = int(re.search(r"from (\d+)", chief.logs())[1])
        chief.wait_log(f"step {start + 40}/")  # By then every supervisor has seen the handler.
        namespace.kubectl("scale", "tj/job", f"--replicas={after}")
        assert int(re.search(r"from (\d+)", wait_size(job, after)[0].logs())[1]) >= start + 40
        wait_until(lambda after=after: len(job.live_pods()) == after, "the old pods to go")
    status = job.status()
    assert (status["restarts"], status["size"]["resizes"]) == (0, 2)
    assert [each["message"] for each in status["history"]] == [
        f"From {a} to {b} workers, as was asked" for a, b in ((2, 3), (3, 1))
    ]


def test_a_job_starts_as_large_as_fits_and_grows_when_there_is_room(namespace):
    namespace.quota("room", {"pods": 3})
    roles = {"worker": {"replicas": 4, "sizes": [1, 2, 4]}}
    checkpoint = {"dir": "/saves", "saveSignal": "SIGTERM"}
    job = namespace.run(TRAIN, roles=roles, checkpoint=checkpoint, scheduling={"startTimeoutSeconds": 20})
    pods = wait_size(job, 2)
    job.wait_condition("BelowSize", message="2 of 4 workers")
    job.wait_pods(1, scout="true")
    holds_for(12, lambda: job.status()["attempt"] == pods[0].attempt, "the job staying at a size that it can run at")

    namespace.kubectl("delete", "quota", "room")
    assert "from 0" not in wait_size(job, 4)[0].logs()
    job.wait_condition("BelowSize", "False")
    assert job.status()["restarts"] == 0
    assert not job.live_pods(scout="true")


def test_a_handler_alone_is_no_reason_to_stop_a_job_for_growing(namespace):
    namespace.quota("room", {"pods": 1})
    roles = {"worker": {"replicas": 2, "sizes": [1, 2]}}
    job = namespace.run(TRAIN, roles=roles, checkpoint={"dir": "/saves"}, scheduling={"startTimeoutSeconds": 10})
    (chief,) = wait_size(job, 1)
    job.wait_status(lambda s: s["progress"]["step"] > s["checkpoint"]["step"] + 20, "steps that no save holds")
    namespace.kubectl("delete", "quota", "room")
    job.wait_condition("BelowSize", message="after its next save")
    holds_for(15, lambda: job.status()["attempt"] == chief.attempt, "the job waiting for a save")


def test_what_cannot_work_is_refused(namespace):
    elastic = busybox_job(roles={"worker": {"replicas": 4, "sizes": [2, 4]}})
    for spec, words in [
        ({"roles": {"worker": {"replicas": 3}}}, "must be one of roles.worker.sizes"),
        ({"scheduling": {"gang": "Volcano"}}, "places all pods or none"),
        ({"framework": "TensorFlow"}, "can change its size"),
        ({"roles": {"worker": {"slots": 2}}}, "only an MPI job has slots"),
        ({"framework": "MPI", "supervise": False}, "cannot be turned off"),
    ]:
        assert words in namespace.refusal(merge(elastic, {"spec": spec}))
    queued = namespace.apply(merge(elastic, {"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "q"}}}))
    queued.wait_condition("Failed", reason="ElasticInQueue")
    assert not queued.pods()
    assert (
        "must be one of"
        in namespace.cluster.execute(
            "kubectl", "-n", namespace.name, "scale", "tj/job", "--replicas=3", check=False
        ).stderr
    )


@pytest.mark.long
@pytest.mark.heavy
def test_ddp_goes_from_three_to_two_and_back_across_a_power_cut(namespace, cluster, private_node):
    # One to a node, on two shared nodes and the private one.
    nodes = {"key": "kubernetes.io/hostname", "operator": "In", "values": ["node2", "node3", private_node]}
    workers = {
        "topologyKey": "kubernetes.io/hostname",
        "labelSelector": {"matchLabels": {"trainingjob.dev/role": "worker"}},
    }
    required = "requiredDuringSchedulingIgnoredDuringExecution"
    affinity = {
        "nodeAffinity": {required: {"nodeSelectorTerms": [{"matchExpressions": [nodes]}]}},
        "podAntiAffinity": {required: [workers]},
    }
    template = {"spec": {"affinity": affinity, "tolerations": [{"key": private_node, "operator": "Exists"}]}}
    roles = {"worker": {"replicas": 3, "sizes": [2, 3]}}
    command = ["torchrun", "ddp_elastic.py"]
    job, folder = training_job(namespace, command, roles=roles, template=template)

    def trains_with(workers):
        def probe(status):
            return (
                status["size"]["workers"] == workers
                and status["checkpoint"]["attempt"] == status["attempt"]
                and status["phase"] == "Running"
            )

        return job.wait_status(probe, f"{workers} workers to save", TRAINING_TIMEOUT)

    trains_with(3)
    cluster.node_kill(private_node)
    trains_with(2)
    cluster.node_up(private_node)
    status = trains_with(3)

    steps = [tuple(map(int, line.split())) for line in (folder / ".steps").read_text().splitlines()]
    assert [size for size, _ in itertools.groupby(size for _, size in steps)] == [3, 2, 3]
    after_the_cut = [step for step, _ in itertools.dropwhile(lambda each: each[1] == 3, steps)]
    assert after_the_cut[0] > 1 and len(after_the_cut) == len(set(after_the_cut)), "a step was redone for growing"
    assert (status["restarts"], status["size"]["resizes"]) == (1, 2)
