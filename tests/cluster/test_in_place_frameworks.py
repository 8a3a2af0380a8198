"""The real frameworks form their group again in the same pods."""

from datetime import datetime

import pytest

from harness import TRAINING_TIMEOUT, merge, spread, training_job

pytestmark = pytest.mark.heavy

JAX_WITH_A_CRASH = """
import os, runpy
def crash_or_print(line):
    if line.startswith("step 40/") and (os.environ["TRAINING_ATTEMPT"], os.environ["TRAINING_INDEX"]) == ("1", "1"):
        os._exit(9)
    print(line)
runpy.run_path("/example/train.py", {"print": crash_or_print}, "__main__")
"""


def apply_spread(namespace, manifest):
    return namespace.apply(merge(manifest, {"spec": {"template": spread(manifest["spec"]["template"])}}))


def assert_one_restart_in_place(job, blamed):
    status = job.wait_phase("Succeeded", TRAINING_TIMEOUT)
    assert (status["attempt"], [failure["replica"] for failure in status["failures"]]) == (2, [blamed])
    assert {pod.attempt for pod in job.pods()} == {1}


@pytest.mark.parametrize("launcher", ["python", pytest.param("torchrun", marks=pytest.mark.long)])
@pytest.mark.long
def test_ddp_finds_nothing_of_the_run_before(namespace, launcher):
    job, _ = training_job(namespace, [launcher, "ddp_loader.py"], workers=2)

    assert_one_restart_in_place(job, "worker-1")

    for rank, (_, pod) in enumerate(sorted(job.wait_pods(2, "Succeeded").items())):
        assert pod.logs().count("found 0 loaders and []") == 2
        assert f"rank {rank} of 2 starts after step 20" in pod.logs()


@pytest.mark.long
def test_tensorflow_resumes_after_its_parameter_server_is_killed(namespace):
    job = apply_spread(namespace, namespace.example("tensorflow-parameter-server"))
    job.wait_status(lambda status: status["checkpoint"]["step"], "a checkpoint", TRAINING_TIMEOUT)

    job.wait_pod("ps").signal_program("python", "KILL")

    assert_one_restart_in_place(job, "ps-0")
    assert "resumed from /checkpoints/ckpt-" in job.wait_pod("chief", phase="Succeeded").logs()


@pytest.mark.long
def test_jax_finds_its_coordinator_again(namespace):
    manifest = namespace.example("jax")
    manifest["spec"]["template"]["spec"]["containers"][0]["command"][1:] = ["-c", JAX_WITH_A_CRASH]
    job = apply_spread(namespace, manifest)

    assert_one_restart_in_place(job, "worker-1")

    assert job.wait_pod(index=1, phase="Succeeded").logs().count("process 1 of 2") == 2


@pytest.mark.long
@pytest.mark.heavy
def test_a_build_lock_that_a_stop_has_left_costs_under_three_minutes(namespace):
    job, folder = training_job(namespace, ["python", "build_lock.py"], workers=2)
    job.wait_status(lambda s: s["progress"]["step"] and (folder / ".building").exists(), "the build", TRAINING_TIMEOUT)
    first = {pod.uid for pod in job.pods()}

    (folder / ".crash").touch()

    status = job.wait_status(lambda s: s["attempt"] == 3, "new pods", TRAINING_TIMEOUT)
    crash, stall = (datetime.fromisoformat(each["time"]) for each in status["failures"])
    assert (stall - crash).total_seconds() < 180
    job.wait_phase("Succeeded", TRAINING_TIMEOUT)
    assert not first & {pod.uid for pod in job.pods(attempt=3)}
