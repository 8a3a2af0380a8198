"""framework: Ray, with real Ray on three nodes."""

import re

import pytest

from harness import TRAINING_TIMEOUT, Job, scripts, spread, training_job, wait_until

pytestmark = [pytest.mark.heavy, pytest.mark.long]

SHARED_MEMORY = 256 << 20
# Ray starts a process for each core that it finds, and these nodes share theirs. Ray Train needs bash.
VARIABLES = [{"name": "TRAINING_RAY_OPTIONS", "value": "--num-cpus=1"}, {"name": "PATH", "value": "$(PATH):/usr/bin"}]


@pytest.fixture(scope="module", autouse=True)
def ray():
    scripts.execute(scripts.ROOT / "scripts/install", "ray", timeout=900)


class RayJob(Job):
    def __init__(self, namespace, script="ray_rollouts.py", **spec):
        spec = {"template": spread({"spec": {}}), "sharedMemory": {"size": "256Mi"}, "variables": VARIABLES, **spec}
        job, self.folder = training_job(namespace, ["python", script], "Ray", 3, environment="ray", **spec)
        super().__init__(namespace, job.name)

    def wait_said(self, pattern):
        def probe():
            assert self.phase() != "Failed", self.status()
            return re.search(pattern, "".join(pod.logs() for pod in self.pods(index=0)))

        return wait_until(probe, f"the chief to say {pattern!r}", TRAINING_TIMEOUT, poll=1)

    def wait_saved(self, attempt):
        return self.wait_status(lambda s: s["checkpoint"]["attempt"] == attempt, "a save", TRAINING_TIMEOUT)

    def wait_failure(self, attempt):
        status = self.wait_status(lambda s: s["attempt"] > attempt, "a restart", TRAINING_TIMEOUT)
        return next(each for each in status["failures"] if each["attempt"] == attempt)

    def finish(self):
        (self.folder / ".finish").touch()
        self.wait_phase("Succeeded")
        self.wait_no_live_pods()


def test_a_trainer_with_rollout_actors_resumes_in_place_and_with_a_spare(namespace):
    job = RayJob(namespace, gpus=1, roles={"worker": {"spares": 1}})
    store = job.wait_said(r"run 1 from 0 with 3 GPUs, (\d+) bytes")[1]
    assert SHARED_MEMORY / 2 < int(store) / 3 < SHARED_MEMORY
    assert job.wait_saved(1)["progress"]["metrics"]["loss"] == "3"
    pods = job.wait_pods(4)

    (job.folder / ".next").write_text("raise OSError('Stale file handle')")
    (job.folder / ".next").rename(job.folder / ".order-1-2")
    failure = job.wait_failure(1)
    assert (failure["replica"], failure["node"]) == ("worker-2", pods["worker-2"].node)
    assert "Stale file handle" in failure["message"]
    job.wait_said(r"run 2 from [1-9]\d*0 with 3 GPUs")
    job.wait_saved(2)
    assert {pod.uid for pod in job.pods()} == {pod.uid for pod in pods.values()}

    pods["worker-1"].delete(0)
    assert job.wait_failure(2)["replica"] == "worker-1"
    job.wait_event("SpareTookOver")
    job.wait_said(r"run 3 from [1-9]\d*0 with 3 GPUs")
    job.finish()


def test_a_worker_restarts_alone_and_a_stranger_cannot_join(namespace):
    job = RayJob(
        namespace, gpus=1, roles={"chief": {"gpus": 1}, "worker": {"replicas": 2, "onFailure": "RestartReplica"}}
    )
    job.wait_saved(1)
    worker = job.wait_pod(index=1)
    join = "python -c 'import ray; ray.init(); print(\"joined\", len(ray.nodes()))' 2>&1"
    assert "joined 3" in worker.exec(join)
    refusal = worker.exec(f"RAY_AUTH_TOKEN=guess {join}", check=False)
    assert "joined" not in refusal and "uthentication" in refusal

    worker.signal_program("raylet", "KILL")
    assert job.wait_status(lambda s: s["failures"])["failures"][0]["replica"] == "worker-1"
    step = job.status()["progress"]["step"]

    status = job.wait_status(lambda s: s["progress"]["step"] > step + 10, "training to go on", TRAINING_TIMEOUT)
    assert status["attempt"] == 1
    job.finish()


def test_a_suspended_job_does_not_sit_out_its_grace_period(namespace):
    job = RayJob(namespace, gpus=1, template=spread({"spec": {"terminationGracePeriodSeconds": 600}}))
    job.wait_said("step 1 ")

    job.patch(suspend=True)

    job.wait_no_live_pods()


def test_ray_train_goes_on_from_its_save_and_the_pod_whose_worker_failed_is_blamed(namespace):
    job = RayJob(namespace, "ray_train.py")

    status = job.wait_phase("Succeeded", 2 * TRAINING_TIMEOUT)

    (failure,) = status["failures"]
    assert failure["replica"] == "worker-2" and "Stale file handle" in failure["message"]
    assert status["progress"]["step"] == 6 and "run/checkpoint_" in status["checkpoint"]["path"]
    steps = re.findall(r"step (\d)/6 loss \S+ in attempt 2", job.wait_pod(phase="Succeeded", attempt=None).logs())
    assert steps == ["4", "5", "6"]
    job.wait_no_live_pods()
