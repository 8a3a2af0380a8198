"""`kubectl trainingjob download`, by a user who has only the chart's role for users."""

import itertools

import pytest

from harness import busybox_job, busybox_template, wait_until
from harness.mirroring import PART_BYTES, TRAIN, MirroredJob, digests, files_in, stored_job


@pytest.mark.parametrize("home", ["claim", "store"])
def test_it_fetches_the_folder_or_the_newest_save_of_a_job_that_runs_has_ended_or_is_gone(
    namespace, user, request, home
):
    if home == "store":
        bucket = request.getfixturevalue("bucket")
        manifest, flags = stored_job(bucket), bucket.flags
    else:
        namespace.claim("data")
        spec = {"framework": "PyTorch", "roles": {"worker": {"replicas": 2}}, "checkpoint": {"claimName": "data"}}
        manifest, flags = busybox_job(template=busybox_template(TRAIN), **spec), ["--claim", "data"]
    numbers = itertools.count()

    def download(*flags):
        folder = f"fetched-{next(numbers)}"
        user.run("download", "job", folder, *flags)
        return digests(files_in(user.folder / folder))

    job = MirroredJob.start(namespace, manifest)
    for step in 1000, 2000:
        job.save(step, [3 << 20, PART_BYTES])
        job.wait_arrived(step)
    assert download("--checkpoint") == digests(job.files(2000))
    assert download() == digests(job.files(1000, 2000))

    job.save(3000)
    job.have(0, "echo 0.93 >'/checkpoints/the result.txt'")
    job.finish()
    job.wait_phase("Succeeded")
    job.wait_no_live_pods()
    everything = digests(job.files(1000, 2000, 3000) | {"the result.txt": b"0.93\n"})
    assert download() == everything

    user.run("delete", "job")
    wait_until(lambda: not job.pods(), "the pods to go")
    assert flags[0] in user.error("download", "job", "nowhere")
    assert download(*flags) == everything
    assert download(*flags, "--checkpoint") == digests(job.files(3000))
    wait_until(lambda: not namespace.cluster.api.list(namespace.jobs_path), "the plugin's own jobs to go")
