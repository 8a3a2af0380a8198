"""The part of the supervisor's hook that runs once a process imports PyTorch."""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# hook_files.cpp knows this too.
MOST_STEPS_KEPT = 65536
# These prefer RANK to the process group.
READERS_OF_RANK = ("lightning_utilities", "webdataset")


def correct_rank(rank: int, size: int) -> None:
    """RANK and WORLD_SIZE count pods, and a launcher other than torchrun hands them on to all of a pod's processes.

    They change only as a process joins its group, so a script can take them for the node's until then.
    """
    variables = os.environ
    is_the_pods = "TORCHELASTIC_RUN_ID" not in variables and variables.get("RANK", "") == variables.get("PET_NODE_RANK")
    counts_processes = variables.get("WORLD_SIZE") == str(size) or any(name in sys.modules for name in READERS_OF_RANK)
    if is_the_pods and counts_processes and size > int(variables.get("PET_NNODES", "").rpartition(":")[2] or size):
        variables.update(RANK=str(rank), WORLD_SIZE=str(size))


def watch_joins(c10d: "Any") -> None:
    original = c10d._update_default_pg

    def update_default_group(group: "Any") -> None:
        original(group)
        if hasattr(group, "size"):
            correct_rank(group.rank(), group.size())

    c10d._update_default_pg = update_default_group


class StepCounter:
    """Writes the time of each step, so that the supervisor can count those that followed a save."""

    def __init__(self, path: str) -> None:
        self.path, self.steps, self.leader = path, 0, 0
        self.others: set[int] = set()

    def count(self, optimizer: int) -> None:
        # A step may take several optimizers, so one stands for all until the others go on without it.
        if self.leader and optimizer != self.leader and optimizer not in self.others:
            self.others.add(optimizer)
            return
        self.leader = optimizer
        self.others.clear()
        try:
            # It is opened each time, since the script may close any descriptor.
            times = os.open(self.path, os.O_WRONLY)
            try:
                os.pwrite(times, int(1000 * time.time()).to_bytes(8, sys.byteorder), self.steps % MOST_STEPS_KEPT * 8)
            finally:
                os.close(times)
        except OSError:
            return
        self.steps += 1


def count_steps(optimizers: "Any") -> None:
    path = os.environ.get("TRAININGJOB_STEPS", "")
    if os.environ.get("LOCAL_RANK", "0") != "0" or not os.readlink(path).startswith("/memfd:trainingjob-steps"):
        return
    counter, torch = StepCounter(path), sys.modules["torch"]

    def after_step(optimizer: "Any", *_: "Any") -> None:
        # A compiled step must stay as it is, and goes uncounted.
        if hasattr(torch, "compiler") and hasattr(torch.compiler, "is_compiling") and not torch.compiler.is_compiling():
            counter.count(id(optimizer))

    optimizers.register_optimizer_step_post_hook(after_step)
