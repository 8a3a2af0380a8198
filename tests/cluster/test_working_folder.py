"""Scripts that save in ./output and know nothing of a checkpoint folder, started by `run`."""

import re

import pytest

from harness import BUSYBOX, wait_until
from harness.mirroring import MirroredJob, digests, files_in, published, run_arguments

OUTPUT = "/workdir/output"
# It looks like a save in every way, but is there before the first step.
DOWNLOAD = """
mkdir -p pretrained/checkpoint-50000
for file in model-rank0.bin optimizer.bin; do yes base | head -c 65536 >pretrained/checkpoint-50000/$file; done
echo '{"global_step": 50000}' >pretrained/checkpoint-50000/trainer_state.json
"""


@pytest.mark.parametrize("home", ["claim", "store"])
def test_saves_come_back_to_the_same_path_and_the_chiefs_files_are_kept(namespace, user, tmp_path, request, home):
    bucket = request.getfixturevalue("bucket") if home == "store" else None
    claim = None if bucket else namespace.claim("data")
    flags = bucket.flags if bucket else ["--claim", "data"]
    user.run(*run_arguments(user, "--detach", "--nodes", "2", *flags, first=DOWNLOAD))
    job = MirroredJob(namespace, folder=OUTPUT)
    job.assert_resumed(1, None)

    job.wait_steps()
    assert "checkpoint" not in job.status()
    job.crash(0)
    job.assert_resumed(2, None)

    job.wait_steps()
    job.save(1000)
    job.wait_arrived(1000)
    job.ranks[0].delete()
    job.assert_resumed(3, 1000)

    job.save(2000)
    job.have(0, "mkdir final && echo weights >final/model.bin && echo 0.93 >accuracy.txt")
    job.have(1, "mkdir scratch && echo mine >scratch/workers-own.txt")
    job.finish()
    job.wait_phase("Succeeded")
    kept = published(bucket, tmp_path) if bucket else files_in(claim / "job")
    expected = job.files(2000, under="working-folder/output/")
    expected |= {"working-folder/final/model.bin": b"weights\n", "working-folder/accuracy.txt": b"0.93\n"}
    assert digests(expected).items() <= digests(kept).items(), sorted(kept)
    assert not {"working-folder/train.sh", "working-folder/scratch/workers-own.txt"} & set(kept)


def test_with_nowhere_to_keep_them_saves_serve_a_restart_in_place_and_run_brings_the_results_home(namespace, user):
    run = user.start(*run_arguments(user))
    job = MirroredJob(namespace, workers=1, folder=OUTPUT)
    wait_until(job.get, "the job")
    job.assert_resumed(1, None)
    job.wait_steps()
    job.save(1000)
    job.wait_steps()
    job.crash(0)
    job.assert_resumed(2, 1000)
    assert not job.holds("StartedOver")

    job.wait_status(lambda status: status["attempt"] == 2 and status["phase"] == "Running", "attempt 2")
    reached = job.wait_steps()
    job.ranks[0].delete()
    job.assert_resumed(3, None)
    started_over = job.wait_condition("StartedOver")
    lost = job.wait_status(lambda status: status["progress"]["lostSteps"], "the lost steps")["progress"]["lostSteps"]
    assert reached <= lost < reached + 100
    assert re.search(rf"\b{lost}\b", started_over["message"].replace(",", ""))
    assert f"lost {lost} steps" in namespace.kubectl("get", "tj").replace(",", "")
    assert re.search(rf"LOST-STEPS.*\n.* {lost}\b", user.run("list").stdout.replace(",", ""))

    job.save(2000)
    job.have(0, "echo 0.93 >accuracy.txt")
    job.finish()
    assert run.wait() == 0
    expected = job.files(2000, under="output/") | {"accuracy.txt": b"0.93\n"}
    assert digests(files_in(user.folder / "trainingjob-results/job")) == digests(expected)


def test_run_is_no_success_if_the_results_cannot_be_brought_home(user):
    (user.folder / "trainingjob-results").write_text("a file in the way")

    result = user.run("run", "--image", BUSYBOX, "--", "sh", "-c", "echo 0.93 >accuracy.txt", check=False)

    assert result.returncode == 2 and "its files were not fetched" in result.stderr
