"""The supervisor over real CUDA and NCCL. It needs an idle NVIDIA GPU, and a PyTorch for it in this Python."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from container import PROGRAM, exit_report

from harness import wait_until

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="NO GPU: nothing was run on CUDA or NCCL")

SCRIPT = Path(__file__).with_name("nccl_trouble.py")
LAUNCHERS = {
    "torchrun": f"{sys.executable} -m torch.distributed.run --master-addr 127.0.0.1 --nproc-per-node 2",
    # Nothing ends the peer of a rank that has died, as between two pods.
    "python": "export MASTER_ADDR=127.0.0.1 MASTER_PORT=29500 WORLD_SIZE=2; "
    f'both() {{ RANK=0 {sys.executable} "$@" & RANK=1 {sys.executable} "$@"; }}; both',
}


def used_mebibytes():
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query))


def place_of(trouble):
    lines = SCRIPT.read_text().splitlines()
    return f"({SCRIPT.name}:{1 + [line.endswith(f'# {trouble}') for line in lines].index(True)})"


@pytest.fixture
def train(start, tmp_path):
    """Returns once the script has come to its trouble."""
    subprocess.run([PROGRAM, "install", tmp_path / "supervisor"], check=True)

    def run(arguments, launcher="torchrun", share_of_card=0):
        command = f"{LAUNCHERS[launcher]} {SCRIPT} {arguments}"
        variables = os.environ | {"SHARE_OF_CARD": str(share_of_card)}
        pod = start("sh", "-c", command, program=tmp_path / "supervisor", variables=variables)
        wait_until(lambda: pod.output().count("step 29") == 2, "29 steps of both ranks", timeout=120)
        return pod

    return run


def vitals_once_still(controller):
    def latest():
        vitals = controller.reports[-1]["supervisor"]
        return vitals if vitals.get("stillMs", 0) > 20_000 else None

    return wait_until(latest, "20 s without a step", timeout=60)


def ranks_stacks(controller):
    controller.more = {"stacksAskedAt": "2027-01-15T09:30:00Z"}
    reports = wait_until(lambda: [each for each in controller.reports if "stacks" in each["supervisor"]], "the stacks")
    stacks = {stack["rank"]: stack for stack in reports[0]["supervisor"]["stacks"]["stacks"] if stack["kind"] == "Rank"}
    return stacks[0], stacks[1]


@pytest.mark.disruptive
@pytest.mark.parametrize(
    ("trouble", "launcher", "cause"),
    [
        ("bad_index", "torchrun", "Permanent"),
        ("out_of_memory", "torchrun", "DeviceOutOfMemory"),
        ("kill", "python", None),
        ("orphan", "python", None),
        ("lock", "torchrun", None),
        ("lock", "python", None),
    ],
)
def test_a_restart_in_place_frees_the_card(train, controller, trouble, launcher, cause):
    wait_until(lambda: used_mebibytes() == 0, "an idle GPU")
    # No second attempt fits beside even one rank of the first.
    pod = train(f"{trouble} 1", launcher, share_of_card=0.35)
    if trouble == "lock":
        assert used_mebibytes() > 0
    else:
        ended = controller.await_process(0, "Ended")
        assert cause in (None, exit_report(ended["terminationMessage"])["cause"])

    controller.direct("Stop", 0)
    controller.await_process(0, "Stopped")

    assert used_mebibytes() == 0
    earlier = len(pod.output())
    controller.direct("Run", 1, resumeFrom=str(pod.checkpoints / "step-20.pt"))
    wait_until(lambda: "step 40 " in pod.output()[earlier:], "the next attempt's steps", timeout=120)
    assert pod.output()[earlier:].startswith("step 21 ")


@pytest.mark.parametrize(
    ("trouble", "habit"),
    [
        *(("lock", habit) for habit in ("item", "float", "format", "condition", "blocking_copy", "never")),
        ("data_worker", "item"),
        ("collective", "float"),
    ],
)
def test_a_hang_is_blocked_with_one_rank_at_its_line_and_the_other_waiting(train, controller, trouble, habit):
    train(f"{trouble} 0 {habit}")

    vitals = vitals_once_still(controller)
    culprit, peer = ranks_stacks(controller)

    assert place_of(trouble) in culprit["place"] and peer["waitsIn"]
    assert bool(culprit.get("waitsIn")) == vitals.get("allRanksWait", False) == (trouble == "collective")
    assert vitals["blockedMs"] > 0


def test_a_rank_whose_gpu_computes_is_not_blocked(train, controller):
    train("evaluation 0")

    vitals = vitals_once_still(controller)
    evaluator, peer = ranks_stacks(controller)

    assert (vitals["blockedMs"], evaluator.get("waitsIn", ""), peer["waitsIn"]) == (0, "", "item")
