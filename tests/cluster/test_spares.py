"""roles.worker.spares, on several nodes."""

import pytest

from harness import TRAINING_TIMEOUT, busybox_job, busybox_template, merge, training_job
from harness.plugin import Plugin
from harness.stepping import TRAIN

ECC_ERROR = "echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'; exit 1"
SAY_WHO = 'echo "I am $TRAINING_INDEX, $1, rank $RANK of $WORLD_SIZE"\n'


def wait_spare(job, made):
    """Returns the job's one spare, once that is ready."""
    index = job.get()["spec"]["roles"]["worker"]["replicas"] + made - 1
    job.wait_status(
        lambda s: (s["records"]["standbys"]["pods"][0]["index"], s["spares"]["ready"]) == (index, 1), f"spare {made}"
    )
    (pod,) = job.pods(role="worker", index=index)
    return pod


def wait_trained(job, attempt):
    return job.wait_status(
        lambda s: s["checkpoint"]["attempt"] == attempt, f"attempt {attempt} to save", TRAINING_TIMEOUT
    )


def start(namespace, template=None, **spec):
    template = merge(busybox_template(SAY_WHO + TRAIN, {"args": ["sh", "$(TRAINING_INDEX)"]}), {"spec": template or {}})
    roles = {"chief": {}, "worker": {"replicas": 2, "spares": 1}}
    job = namespace.run(**merge({"framework": "PyTorch", "template": template, "roles": roles}, spec))
    job.wait_pod(index=1).wait_log("run 1 from")
    wait_trained(job, 1)
    return job


def test_a_spare_takes_the_rank_of_a_deleted_worker_and_goes_with_the_job(namespace, operator):
    job = start(namespace, roles={"worker": {"gpus": 1}})
    spare = wait_spare(job, made=1)
    assert "I am" not in spare.logs()
    assert (job.status()["replicas"], job.condition("SparesReady")["status"]) == ("3/3", "True")
    operator.wait_metric(job, "trainingjob_spares", 1, state="ready")
    operator.wait_metric(job, "trainingjob_gpus", 3)

    job.wait_pod(index=1).delete()

    spare.wait_log("I am 1, 1, rank 2 of 3")
    spare.wait_log(f"run 2 from [{wait_trained(job, 2)['records']['attempt']['run']['resumeFrom']}]")
    assert "rank 2 of 3" in Plugin(namespace).run("logs", job.name, "--role", "worker", "--index", "1").stdout

    # It keeps its rank through a restart, and is replaced like any other.
    second = wait_spare(job, made=2)
    spare.release("order", "exit 9")
    spare.wait_log("run 3 from")
    wait_trained(job, 3)
    spare.delete()
    second.wait_log("I am 1, 1, rank 2 of 3")
    assert [(each["replica"], each["cause"]) for each in job.status()["failures"]] == [
        ("worker-1", cause) for cause in ("Preempted", "Unknown", "Preempted")
    ]

    wait_spare(job, made=3)
    job.patch(completion={"workerGraceSeconds": 0})
    job.wait_pod("chief").release("order", "exit 0")
    assert job.wait_phase("Succeeded")["records"]["goodput"]["spareSeconds"] > 0
    job.wait_no_live_pods()


def test_a_spare_takes_over_from_a_blamed_node_and_is_itself_replaced_for_free(namespace):
    apart = {
        "topologyKey": "kubernetes.io/hostname",
        "labelSelector": {"matchLabels": {"trainingjob.dev/role": "worker"}},
    }
    job = start(
        namespace,
        {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}},
        roles={"chief": {"template": busybox_template(TRAIN, nodeName="node1")}},
    )
    wait_spare(job, made=1).delete()
    spare = wait_spare(job, made=2)
    assert (job.status()["attempt"], job.causes()) == (1, [])
    victim = next(pod for index in (0, 1) if (pod := job.wait_pod(index=index)).node != "node1")
    victim.wait_log("run 1 from")

    victim.release("order", ECC_ERROR)

    spare.wait_log(f"I am {victim.labels['trainingjob.dev/index']},")
    wait_trained(job, 2)
    job.wait_condition("SparesReady", "False", "Unschedulable")
    assert job.wait_phase("Running")["replicas"] == "3/3"


def test_a_spare_gives_its_room_to_a_replica_that_needs_it(namespace):
    job = start(namespace, roles={"chief": {"gpus": 1}, "worker": {"gpus": 1}})
    spare = wait_spare(job, made=1)
    namespace.quota("gpus", {"requests.nvidia.com/gpu": 3})

    job.wait_pod("chief").delete()

    wait_trained(job, 2)
    spare.wait_gone()
    job.wait_condition("SparesReady", "False", "CreateRefused", "exceeded quota")
    assert job.condition("Running")["reason"] == "ReplicasRunning"


def test_a_suspension_takes_the_spares_too(namespace):
    job = start(namespace)
    wait_spare(job, made=1)

    job.patch(suspend=True)
    job.wait_no_live_pods()
    job.patch(suspend=False)

    assert wait_spare(job, made=2).attempt == 2


@pytest.mark.heavy
@pytest.mark.long
def test_a_spare_becomes_rank_0_of_real_ddp(namespace):
    job, _ = training_job(namespace, ["python", "ddp_steady.py"], roles={"worker": {"replicas": 2, "spares": 1}})
    saved = wait_trained(job, 1)["checkpoint"]["step"]
    spare = wait_spare(job, made=1)

    job.wait_pod(index=0).delete()

    given = wait_trained(job, 2)["records"]["attempt"]["run"]["resumeStep"]
    assert given >= saved and f"rank 0 of 2 starts after {given}" in spare.logs()
    assert f"rank 1 of 2 starts after {given}" in job.wait_pod(index=1).logs()


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"recovery": {"restartMode": "NewPods"}}, "leave recovery.restartMode at InPlace"),
        ({"scheduling": {"gang": "Volcano"}}, "a gang scheduler would count a spare"),
        ({"roles": {"chief": {}, "worker": {"onFailure": "RestartReplica"}}}, "use RestartJob"),
        ({"roles": {"chief": {"spares": 1}}}, "unknown field"),
        ({"roles": {"worker": {"spares": 65}}}, "less than or equal to 64"),
    ],
)
def test_spares_that_could_not_work_are_refused(unwatched_namespace, spec, words):
    manifest = busybox_job(roles={"worker": {"spares": 1}})

    assert words in unwatched_namespace.refusal(merge(manifest, {"spec": spec}))
