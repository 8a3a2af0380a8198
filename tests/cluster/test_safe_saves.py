"""Scripts that put their only save at risk, with the default settings."""

import os

import pytest

from harness import TRAINING_TIMEOUT, holds_for, training_job, wait_until
from harness.saving import SavingJob

# Each script, and the save that is due after it has died.
DESTROYERS = {
    "overwrites one file": (
        "save('ckpt.pt', 10); train(11, 20); wait(); write('ckpt.pt', encode('.pt', 20)[:99]); die()",
        "ckpt.pt",
    ),
    "deletes its old save first": (
        """
        save("step-10.pt", 10); train(11, 20); wait()
        for name in os.listdir(FOLDER): os.remove(FOLDER / name)
        write("step-20.pt", encode(".pt", 20)[:99]); die()
        """,
        "step-10.pt",
    ),
}


@pytest.mark.parametrize(
    ("case", "mode"),
    [
        ("overwrites one file", "NewPods"),
        ("deletes its old save first", "InPlace"),
        pytest.param("overwrites one file", "InPlace", marks=pytest.mark.long),
        pytest.param("deletes its old save first", "NewPods", marks=pytest.mark.long),
    ],
)
def test_a_script_that_dies_with_no_whole_save_left_resumes_from_the_kept_copy(namespace, case, mode):
    script, due = DESTROYERS[case]
    job = SavingJob(namespace, script, mode)
    job.wait_status(lambda s: s["checkpoint"]["path"].endswith(due))
    wait_until(lambda: list(job.folder.glob(".trainingjob-saves/copy-*/record.json")), "the kept copy")
    job.let()
    job.assert_resumed(due, 10)
    job.assert_warned("SaveRestored", due)

    job.let("end")
    job.wait_phase("Succeeded")
    assert not list(job.folder.glob(".trainingjob-saves/copy-*"))


def test_without_a_kept_copy_the_job_fails_and_leaves_the_torn_file_alone(namespace):
    job = SavingJob(namespace, DESTROYERS["overwrites one file"][0], checkpoint={"keepCopy": False})
    job.wait_status(lambda s: s["checkpoint"])
    job.let()
    job.wait_condition("Failed", reason="SavesTorn", message="/checkpoints/ckpt.pt")
    job.wait_no_live_pods()
    assert (job.folder / "ckpt.pt").stat().st_size == 99


def test_a_drain_waits_for_a_save_on_sigterm_that_takes_45_s(namespace):
    script = """
        def save_slowly():
            content = encode("ckpt.pt", 20)
            with open(FOLDER / "ckpt.pt", "wb", buffering=0) as file:
                for byte in content: file.write(bytes([byte])); time.sleep(45 / len(content))
        save("ckpt.pt", 10); train(11, 20); on_sigterm(save_slowly); wait()
    """
    job = SavingJob(namespace, script)
    job.wait_status(lambda s: s["checkpoint"])
    job.wait_said("waiting for go").evict()
    job.assert_resumed("ckpt.pt", 20)


def test_a_drained_rank_that_ignores_sigterm_and_saves_nothing_goes_after_the_usual_grace(namespace):
    job = SavingJob(namespace, "save('ckpt.pt', 10); signal.signal(signal.SIGTERM, lambda *_: None); wait()")
    job.wait_status(lambda s: s["checkpoint"])
    chief = job.wait_said("waiting for go")
    assert chief.spec["terminationGracePeriodSeconds"] == 180
    chief.evict()
    holds_for(20, lambda: not chief.refreshed().exited, "its usual grace")
    chief.wait_gone(timeout=70)
    job.assert_resumed("ckpt.pt", 10)


def test_the_saves_of_a_node_whose_clock_is_behind_are_still_the_newest(namespace):
    script = """
        for step in (5, 10) if ATTEMPT == 1 else (20, 50):
            save(f"step-{step}.pt", step)
            if ATTEMPT > 1: os.utime(FOLDER / f"step-{step}.pt", (time.time() - 600,) * 2)
            train(step + 1, step + 5)
        die()
    """
    job = SavingJob(namespace, script, "InPlace", attempts=2)
    job.assert_resumed("step-50.pt", 50, attempt=3)


def test_a_save_that_lacks_one_nodes_shards_costs_no_attempt(namespace):
    script = """
        for step, ranks in ((10, 4), (20, 2)):
            for rank in range(ranks): save(f"checkpoint-{step}/global_step{step}/rank_{rank}_optim_states.pt", step)
            write(f"checkpoint-{step}/trainer_state.json", b"{}"); train(step + 1, step + 10)
        die()
    """
    job = SavingJob(namespace, script, "InPlace")
    job.assert_resumed("checkpoint-10", 10)
    job.assert_warned("SavePassedOver", "checkpoint-20")


@pytest.mark.heavy
def test_ranks_that_torchrun_starts_again_resume_from_the_newest_save(namespace):
    command = ["torchrun", "--standalone", "--max-restarts=3", "ddp_restarted_by_torchrun.py"]
    job, _ = training_job(namespace, ["env", "TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1", *command], gpus=2)
    status = job.wait_phase("Succeeded", TRAINING_TIMEOUT)
    log = job.pods()[0].logs()
    assert status["attempt"] == 1
    for rank in (0, 1):
        starts = [line.split()[-1] for line in log.splitlines() if line.startswith(f"rank {rank} starts")]
        assert starts == ["0", "20"]


@pytest.mark.parametrize("supervise", [True, False])
def test_a_job_that_is_applied_again_fails_before_it_overwrites_anything(namespace, supervise):
    job = SavingJob(namespace, "save('step-5000.pt', 5000); save('model.pt', 5000); wait()", supervise=supervise)
    job.wait_said("waiting for go")
    namespace.kubectl("delete", "tj", job.name, "--cascade=foreground")
    dates = {file.name: os.stat(file).st_mtime_ns for file in job.folder.glob("*.pt")}

    job = SavingJob(namespace, "save('step-5000.pt', 1); save('model.pt', 1)", supervise=supervise)
    failed = job.wait_condition("Failed", reason="ExistingSaves", message="/checkpoints/step-5000.pt")
    job.wait_no_live_pods()
    assert all(way in failed["message"] for way in ("subPath", "Resume", "Ignore"))
    assert {file.name: os.stat(file).st_mtime_ns for file in job.folder.glob("*.pt")} == dates
    assert not any("has loaded" in pod.logs() for pod in job.pods())

    namespace.kubectl("delete", "tj", job.name, "--cascade=foreground")
    job = SavingJob(namespace, "wait()", supervise=supervise, checkpoint={"resumeFrom": "/checkpoints/step-5000.pt"})
    job.assert_resumed("step-5000.pt", 5000, attempt=1)
