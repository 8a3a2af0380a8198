"""Rank 0 is stopped while it holds the lock that torch.utils.cpp_extension takes for a build."""

import os
import time
from pathlib import Path

import torch.distributed as dist
from torch.utils.file_baton import FileBaton

folder = Path(os.environ["TRAINING_CHECKPOINT_DIR"])
is_first = os.environ["TRAINING_ATTEMPT"] == "1"
dist.init_process_group("gloo")
baton = FileBaton("/tmp/lock")
if not baton.try_acquire():
    baton.wait()
dist.barrier()

for step in range(1, 100000 if is_first else 10):
    print(f"step {step} loss 0.5", flush=True)
    time.sleep(0.2)
    if is_first and step == 40:
        (folder / ".building").touch()
    if is_first and dist.get_rank() == 1 and (folder / ".crash").exists():
        raise SystemExit(9)
baton.release()
