"""A new pod gets the compilers' caches from the job's folder."""

import re

import pytest

from harness import TRAINING_TIMEOUT, training_job, wait_until
from harness.mirroring import MirroredJob, stored_job


def test_a_new_pod_and_a_peer_get_the_chiefs_cache_which_goes_with_success(namespace, bucket):
    job = MirroredJob.start(namespace, stored_job(bucket))
    job.have(
        0, "mkdir -p /tmp/torchinductor_me/a /tmp/torchinductor_me/locks; cd /tmp/torchinductor_me; echo k >a/kernel"
    )
    wait_until(lambda: bucket.list("runs/job/.trainingjob-caches/"), "a copy of the cache")

    job.ranks[1].delete()
    job.assert_resumed(2, None)

    job.have(1, "echo found $(find /tmp/torchinductor_me -type f) $(cat /tmp/torchinductor_me/a/kernel)")
    job.ranks[1].wait_log("found /tmp/torchinductor_me/a/kernel k\n")
    job.finish()
    job.wait_phase("Succeeded")
    assert not bucket.list("runs/job/.trainingjob-caches/")


@pytest.mark.long
@pytest.mark.heavy
def test_torch_compile_has_nothing_to_compile_in_a_new_pod(namespace):
    job, folder = training_job(namespace, ["sh", "-c", "PATH=$PATH:/usr/bin exec python compiled_loop.py"])

    def first_step(attempt):
        pod = job.wait_pod(attempt=attempt, timeout=TRAINING_TIMEOUT)
        line = rf"attempt {attempt} compiled (\d+) graphs in (\S+) s: (\S+)"
        found = wait_until(lambda: re.search(line, pod.logs()), "the first step", TRAINING_TIMEOUT, poll=1)
        print(found[0])
        return pod, int(found[1]), found[3]

    pod, cold_graphs, cold_loss = first_step(1)
    wait_until(lambda: list(folder.glob(".trainingjob-caches/*")), "a copy of the cache")
    pod.delete()

    _, warm_graphs, warm_loss = first_step(2)
    assert cold_graphs > 0 and (warm_graphs, warm_loss) == (0, cold_loss)


@pytest.mark.long
@pytest.mark.heavy
@pytest.mark.parametrize(("compiler", "framework"), [("extension", "PyTorch"), ("jax", "JAX")])
def test_other_compilers_have_nothing_to_do_in_a_new_pod(namespace, compiler, framework):
    command = ["sh", "-c", f"PATH=$PATH:/usr/bin CXX=g++ exec python compiles_once.py {compiler}"]
    job, folder = training_job(namespace, command, framework, environment=framework.lower())

    def verdict(attempt):
        pod = job.wait_pod(attempt=attempt, timeout=TRAINING_TIMEOUT)
        return pod, wait_until(lambda: re.search(r"compiled: (\w+)", pod.logs()), "the compiler", TRAINING_TIMEOUT)[1]

    pod, cold = verdict(1)
    wait_until(lambda: list(folder.glob(".trainingjob-caches/*")), "a copy of the cache")
    pod.delete()
    assert (cold, verdict(2)[1]) == ("True", "False")
