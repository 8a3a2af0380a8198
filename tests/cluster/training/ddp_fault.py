"""DDP in which rank 1 meets the fault that the argument names, in the first attempt."""

import os
import signal
import sys

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
for step in range(20):
    if step == 10 and dist.get_rank() == 1 and os.environ["TRAINING_ATTEMPT"] == "1":
        if sys.argv[1] == "ValueError":
            raise ValueError("a label is out of range")
        os.kill(os.getpid(), getattr(signal, sys.argv[1]))
    model(torch.ones(2, 4)).sum().backward()
dist.barrier()
dist.destroy_process_group()
