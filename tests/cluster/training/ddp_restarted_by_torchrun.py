"""DDP with the usual resume line. Rank 1 dies once at step 25, and torchrun starts the ranks again."""

import os
from pathlib import Path

import torch
import torch.distributed as dist

folder = Path(os.environ["TRAINING_CHECKPOINT_DIR"])
resume = os.environ["TRAINING_RESUME_FROM"] or None
done = torch.load(resume)["step"] if resume else 0
dist.init_process_group("gloo")
print(f"rank {dist.get_rank()} starts after step {done}\n", end="")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
for step in range(done + 1, 41):
    if step == 25 and dist.get_rank() == 1 and not (folder / ".died").exists():
        (folder / ".died").touch()
        os._exit(1)
    model(torch.ones(2, 4)).sum().backward()
    if step % 10 == 0 and dist.get_rank() == 0:
        torch.save({"model": model.state_dict(), "step": step}, folder / f"step-{step}.pt")
dist.barrier()
dist.destroy_process_group()
