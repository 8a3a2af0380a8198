"""Which save a restart resumes from."""

import pytest

from harness import wait_until
from harness.saving import SavingJob

NEMO = "gpt--val_loss=0.50-epoch={}-last"
# Each script, the save that is then due with its step, and any warning with a file that it must name.
CRASHES = {
    "keeps only its last": (
        """
        save("step-10.ckpt", 10); train(11, 20); wait("seen")
        save("step-20.ckpt", 20, replacing="step-10.ckpt"); sys.exit(1)
        """,
        ("step-20.ckpt", 20),
    ),
    "rolls back and deletes its bad saves": (
        """
        for step in (10, 20, 30): train(step - 9, step); save(f"step-{step}.pt", step)
        train(31, 32); wait("seen"); delete("step-30.pt"); delete("step-20.pt"); die()
        """,
        ("step-10.pt", 10),
        ("SaveMissing", "step-30.pt"),
    ),
    "reports a save that does not exist": (
        """
        save("a10", 10); report("a10", 10); report("a999", 999); train(11, 20)
        save("a20", 20); report("a20", 20); die()
        """,
        ("a20", 20),
        ("SaveMissing", "a999"),
    ),
    "has a report refused": (
        """
        save("a10", 10); report("a10", 10); train(11, 20); save("a20", 20); report("a20", 20, token="expired")
        """,
        ("a20", 20),
    ),
    "saves a folder": ("train(1, 4); save('checkpoint-4/model.pt', 4); sys.exit(1)", ("checkpoint-4", 4)),
    "saves a pickle and prints nothing": ("save('step-10.pkl', 10); die()", ("step-10.pkl", 10)),
    "saves a format with no end": ("save('model_40.ubj', 40); sys.exit(1)", ("model_40.ubj", 40)),
    "is killed while it writes": (
        "save('step-10.pt', 10); train(11, 20); write('step-20.pt', encode('.pt', 20)[:99]); die()",
        ("step-10.pt", 10),
        ("SavePassedOver", "step-20.pt"),
    ),
    "has a numbered best beside its last": (
        "save('epoch=1-step=10.ckpt', 10); train(11, 30); save('last.ckpt', 30); die()",
        ("last.ckpt", 30),
    ),
    "saves as timm does": (
        "save('recovery-0-900.pth.tar', 900); train(901, 905); save('recovery-1-50.pth.tar', 1050); die()",
        ("recovery-1-50.pth.tar", 1050),
    ),
    "saves as NeMo does": (
        f"""
        save_sharded("{NEMO.format(1)}/weights", 10); train(11, 20)
        write("{NEMO.format(2)}-unfinished", b""); save_sharded("{NEMO.format(2)}/weights", 20); die()
        """,
        (NEMO.format(1), 10),
        ("SavePassedOver", NEMO.format(2)),
    ),
    "saves as Megatron does": (
        """
        save_sharded("iter_0000010", 10); write("latest_checkpointed_iteration.txt", b"10"); train(11, 20)
        save_sharded("iter_0000020", 20); train(21, 30); sys.exit(1)
        """,
        ("iter_0000010", 10),
        ("SavePassedOver", "iter_0000020"),
    ),
    "saves under a name that says nothing": (
        "save('weights.dat', 10); die()",
        ("", 0),
        ("NoSaveRecognized", "weights.dat"),
    ),
}
BOTH_MODES = pytest.mark.parametrize("mode", ["NewPods", "InPlace"])
# CI runs each script in one of the modes.
CRASHES_IN_BOTH_MODES = [
    pytest.param(case, mode, marks=[pytest.mark.long] * ((row + column) % 2))
    for row, case in enumerate(CRASHES)
    for column, mode in enumerate(["NewPods", "InPlace"])
]


@pytest.mark.parametrize(("case", "mode"), CRASHES_IN_BOTH_MODES)
def test_a_script_that_crashes_resumes_from_its_newest_whole_save(namespace, case, mode):
    script, due, *warnings = CRASHES[case]
    job = SavingJob(namespace, script, mode)
    if '"seen"' in script:
        job.wait_said("waiting for seen")
        newest = max(job.folder.glob("step-*")).name
        job.wait_status(lambda s: s["checkpoint"]["path"].endswith(newest))
        job.let("seen")
    job.assert_resumed(*due)
    for warning in warnings:
        job.assert_warned(*warning)
    assert warnings or not job.condition("CheckpointWarning")


@BOTH_MODES
def test_a_save_on_sigterm_counts_though_it_replaced_the_only_other(namespace, mode):
    script = """
        save("model_30.ubj", 30); train(31, 50)
        on_sigterm(lambda: save("model_50.ubj", 50, replacing="model_30.ubj")); wait()
    """
    job = SavingJob(namespace, script, mode)
    job.wait_said("waiting for go").evict()
    job.assert_resumed("model_50.ubj", 50)


def test_a_chief_that_is_killed_whole_resumes_from_what_nobody_reported(namespace):
    script = """
        save("step-10.pt", 10); train(11, 20); wait("seen")
        for supervisor in os.popen("pidof supervisor").read().split(): os.kill(int(supervisor), signal.SIGSTOP)
        save("step-20.pt", 20, replacing="step-10.pt"); write(".saved", b""); wait()
    """
    job = SavingJob(namespace, script)
    job.wait_status(lambda s: s["checkpoint"]["step"] == 10)
    job.let("seen")
    wait_until((job.folder / ".saved").exists, "the second save")
    job.rank(0).signal("KILL", every_process=True)
    job.assert_resumed("step-20.pt", 20)


@pytest.mark.disruptive
def test_a_crash_while_the_controller_is_down_resumes_from_the_newest(namespace, operator):
    script = """
        save("step-10.pt", 10); train(11, 20); wait()
        for step in (20, 30, 40): save(f"step-{step}.pt", step, replacing=f"step-{step - 20}.pt"); train(step, step + 9)
        sys.exit(1)
    """
    job = SavingJob(namespace, script)
    job.wait_status(lambda s: s["checkpoint"]["step"] == 10)
    replicas = len(operator.pods())
    operator.scale(0)
    try:
        job.let()
        job.wait_pod(phase="Failed")
    finally:
        operator.scale(replicas)
    job.assert_resumed("step-40.pt", 40)


@BOTH_MODES
def test_a_save_in_progress_outlasts_the_pods_grace_when_another_rank_is_lost(namespace, mode):
    script = """
        save("ckpt.pt", 10); train(11, 20)
        with open(FOLDER / "ckpt.pt", "wb", buffering=0) as file:
            print("writing")
            content, left = encode("ckpt.pt", 20), 0
            # It creeps until the other rank's loss, and then takes eight seconds more.
            while not (FOLDER / ".go").exists(): file.write(content[left : left + 1]); left += 1; time.sleep(1)
            for byte in content[left:]: file.write(bytes([byte])); time.sleep(8 / (len(content) - left))
        wait("end")
    """
    job = SavingJob(namespace, script, mode, template={"spec": {"terminationGracePeriodSeconds": 1}})
    job.wait_said("writing")
    job.wait_said("waiting for end", index=1).delete()
    job.let()
    job.assert_resumed("ckpt.pt", 20)


def test_a_save_that_outlasts_its_own_grace_is_cut_off_and_not_offered(namespace):
    script = """
        with open(FOLDER / "ckpt.pt", "wb", buffering=0) as file:
            print("writing")
            while True: file.write(b"PK\\3\\4"); time.sleep(0.1)
    """
    job = SavingJob(namespace, script, checkpoint={"saveGraceSeconds": 3})
    job.wait_said("writing")
    job.wait_said("waiting for end", index=1).delete()
    job.assert_resumed("", 0)
    job.assert_warned("SavePassedOver", "ckpt.pt")


def test_a_script_that_counts_from_zero_goes_on_from_its_newest_save_with_a_warning(namespace):
    script = """
        last = 500 if ATTEMPT == 1 else 40 - ATTEMPT
        train(1, 2); time.sleep(1.5); train(last - 1, last); save(f"step-{last}.pt", LOADED + last); sys.exit(1)
    """
    job = SavingJob(namespace, script, "InPlace", attempts=5)
    job.assert_resumed("step-35.pt", 500 + 38 + 37 + 36 + 35, attempt=6)
    assert "step-500.pt" in job.wait_event("CountsFromStart")["message"]


@pytest.mark.parametrize("existing", ["Ignore", "Resume"])
def test_a_job_that_is_deleted_and_applied_again_does_as_existing_says(namespace, existing):
    job = SavingJob(namespace, "save('step-5000.pt', 5000)")
    job.wait_said("waiting for end", index=1)
    job.let("end")
    assert job.wait_phase("Succeeded")["checkpoint"]["path"] == "/checkpoints/step-5000.pt"
    namespace.kubectl("delete", "tj", job.name, "--cascade=foreground")
    (job.folder / ".end").unlink()

    job = SavingJob(namespace, "wait(); save('step-10.pt', 10); die()", checkpoint={"existing": existing})
    job.assert_resumed(*(("step-5000.pt", 5000) if existing == "Resume" else ("", 0)), attempt=1)
    if existing == "Ignore":
        job.assert_warned("ExistingSaves", "step-5000.pt")
    job.let()
    job.assert_resumed("step-10.pt", 10)


@pytest.mark.long
def test_pods_that_cannot_reach_the_controller_still_resume_from_existing_saves(namespace):
    job = SavingJob(namespace, "save('step-7.pt', 7); wait()")
    job.wait_said("waiting for go")
    namespace.kubectl("delete", "tj", job.name, "--cascade=foreground")
    no_names = {"dnsPolicy": "None", "dnsConfig": {"nameservers": ["127.0.0.1"]}}
    job = SavingJob(namespace, "wait()", checkpoint={"existing": "Resume"}, template={"spec": no_names})
    job.assert_resumed("step-7.pt", 7)


def test_storage_that_hangs_is_named_and_the_job_goes_on_when_it_answers(namespace):
    job = SavingJob(namespace, "save('step-10.pt', 10); wait(); die()", "InPlace")
    with job.wait_said("waiting for go").hung_storage("/checkpoints/run"):
        job.wait_condition("StorageUnresponsive", message="/checkpoints does not answer")
        job.let()
        job.wait_status(lambda s: s["attempt"] == 2 and s["records"]["attempt"]["run"]["scanState"] == "Awaited")
        assert "run 2" not in job.rank(1).logs()
    job.assert_resumed("step-10.pt", 10)
    job.wait_condition("StorageUnresponsive", "False")
