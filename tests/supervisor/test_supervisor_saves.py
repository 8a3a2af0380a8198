"""A SIGTERM waits for a save that is being written, and a pod that stands by looks before it runs."""

import sys
import zipfile

import pytest
from container import exit_report

from harness import holds_for, wait_until

PATIENT = {"saveGraceSeconds": 600}
# Writes to the file until the test makes `enough`, and then stays. It prints steps if there is a second argument.
WRITER = """
import os, sys, time
os.makedirs(os.path.dirname(sys.argv[1]), exist_ok=True)
with open(sys.argv[1], "wb", buffering=0) as file:
    print("writing", flush=True)
    while not os.path.exists("enough"):
        file.write(b"some bytes")
        if sys.argv[2:]:
            print(f"step={file.tell()} loss=1", flush=True)
        time.sleep(0.05)
print("closed", flush=True)
time.sleep(1000)
"""


def start_writer(start, name, *more, **settings):
    pod = start(sys.executable, "-c", WRITER, f"checkpoints/{name}", *more, settings=PATIENT | settings)
    pod.await_output("writing")
    return pod


@pytest.mark.parametrize("name", ["model.pt", "ckpt.pt.tmp", "step_5/shard"])
def test_sigterm_waits_until_the_save_is_closed(start, tmp_path, name):
    pod = start_writer(start, name)
    pod.signal_from_outside()
    holds_for(1.5, pod.is_running, "the save going on")
    (tmp_path / "enough").touch()
    assert pod.exit_code() == 143


@pytest.mark.parametrize("name", ["train.log", "metrics.h5", "lr1_epoch3/scores.csv", "embedding.h5"])
def test_sigterm_does_not_wait_for_a_record_that_is_always_open(start, name):
    pod = start_writer(start, name, "steps")
    pod.signal_from_outside()
    assert pod.exit_code() == 143


@pytest.mark.parametrize("limit", ["graceSeconds", "saveGraceSeconds"])
def test_sigterm_waits_no_longer_than_either_grace_and_the_torn_save_is_not_offered(controller, start, limit):
    pod = start_writer(start, "model_1.ubj", **{limit: 2})
    pod.signal_from_outside()
    assert pod.exit_code() == 143
    assert not controller.checkpoints() and "writerFinished" not in pod.termination_log()


def test_a_pod_that_stands_by_reports_its_look_and_runs_from_what_it_is_told(controller, start, tmp_path):
    save = tmp_path / "checkpoints/step-5.pt"
    save.parent.mkdir()
    save.write_text("the weights")
    pod = start("sh", "-c", 'echo "from $TRAINING_RESUME_FROM"', settings={"standsBy": True, "firstAttempt": 3})
    look = wait_until(
        lambda: next((r["supervisor"].get("scan") for r in controller.reports if "scan" in r["supervisor"]), None)
    )
    assert (look["attempt"], [seen["path"] for seen in look["saves"]], pod.output()) == (3, [str(save)], "")
    controller.direct("Run", 3, resumeFrom=str(save))
    assert (pod.exit_code(), pod.output()) == (0, f"from {save}\n")


def test_a_save_whose_report_is_refused_is_left_in_the_termination_message(controller, start):
    controller.refuse_all(403)
    pod = start("sh", "-c", "echo the weights > checkpoints/step-9.pt")
    assert pod.exit_code() == 0
    assert exit_report(pod.termination_log())["saves"]["checkpoint"]["step"] == 9


# On SIGTERM it writes to the file until the test makes `enough`, or with no argument does nothing.
SIGNALLED = """
import os, signal, sys, time
def save(*_):
    with open(sys.argv[1], "wb"):
        while not os.path.exists("enough"): time.sleep(0.05)
    sys.exit(0)
signal.signal(signal.SIGTERM, save if sys.argv[1:] else lambda *_: None)
print("training", flush=True)
while True: time.sleep(1)
"""
STRETCHED = PATIENT | {"graceSeconds": 2, "stretchedGraceSeconds": 600}


@pytest.mark.parametrize("stop", ["kubelet", "directive"])
@pytest.mark.parametrize("saver", ["itself", "another pod", "nobody"])
def test_the_grace_stretches_only_while_the_group_saves(controller, start, tmp_path, stop, saver):
    controller.more = {"othersSave": saver == "another pod"}
    pod = start(sys.executable, "-c", SIGNALLED, *["checkpoints/ckpt.pt"] * (saver == "itself"), settings=STRETCHED)
    pod.await_output("training")
    heard = len(controller.reports)
    wait_until(lambda: len(controller.reports) > heard + 1, "an answer to reach it")
    pod.signal_from_outside() if stop == "kubelet" else controller.direct("Stop")
    if saver != "nobody":
        holds_for(5, lambda: pod.is_running() and pod.programs(), "the save going on")
        assert any(r["supervisor"].get("savesBeforeStop") for r in controller.reports) == (saver == "itself")
        controller.more = {}
        (tmp_path / "enough").touch()
    wait_until(lambda: not pod.programs(), "the command to end")


def test_a_save_after_the_loss_has_gone_bad_does_not_replace_the_kept_copy(controller, start, tmp_path):
    pod = start()

    def save_after(loss, step):
        pod.do(f"for step in 1 2 3; do echo step {step - 4}$step loss {loss}; sleep 0.2; done")
        with zipfile.ZipFile(tmp_path / f"checkpoints/step-{step}.pt", "w") as save:
            save.writestr("data", "weights")
        pod.do(f"sleep 1.5; echo step {step}0 loss {loss}")
        wait_until(lambda: step in [each["step"] for each in controller.checkpoints()], f"save {step}")

    save_after("0.5", 10)
    save_after("nan", 20)
    assert [file.name for file in tmp_path.glob("checkpoints/.trainingjob-saves/*/save/*")] == ["step-10.pt"]
    controller.restart(1, resumeFrom=str(tmp_path / "checkpoints/step-20.pt"))
    kept = wait_until(lambda: list(tmp_path.glob("checkpoints/.trainingjob-saves/*/save/step-20.pt")))[0]
    holds_for(3, lambda: len(list(kept.parents[2].glob("*/save/*"))) == 2, "the good copy staying before any step")
