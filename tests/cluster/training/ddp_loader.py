"""DDP with DataLoader workers. In the first attempt, rank 1 is killed and leaves its workers behind."""

import os
import signal
import time
from pathlib import Path

import torch
import torch.distributed as dist

names = [path.read_text().strip() for path in Path("/proc").glob("[0-9]*/comm")]
print(f"found {names.count('pt_data_worker')} loaders and {list(Path('/dev/shm').glob('torch_*'))}")

dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
done = torch.load(path)["step"] if (path := os.environ["TRAINING_RESUME_FROM"]) else 0
print(f"rank {dist.get_rank()} of {dist.get_world_size()} starts after step {done}")
data = torch.utils.data.TensorDataset(torch.ones(60 - done, 4))
for step, (batch,) in enumerate(torch.utils.data.DataLoader(data, num_workers=2), done + 1):
    if step == 45 and dist.get_rank() == 1 and os.environ["TRAINING_ATTEMPT"] == "1":
        Path("/dev/shm/torch_leftover").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    loss = model(batch).sum()
    loss.backward()
    print(f"step {step}/60 loss {loss.item():.4f}")
    if step == 20 and dist.get_rank() == 0:
        torch.save({"step": step}, f"{os.environ['TRAINING_CHECKPOINT_DIR']}/step-{step}.pt")
    time.sleep(0.1)
dist.barrier()
dist.destroy_process_group()
