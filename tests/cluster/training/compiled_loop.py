"""A loop with torch.compile, which says how long its first step took, and whether the compiler had to work."""

import os
import time

import torch
from torch._dynamo.utils import counters

torch.manual_seed(0)
model = torch.compile(torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.GELU(), torch.nn.LayerNorm(64)))
started = time.monotonic()
for step in range(1, 10**6):
    loss = model(torch.ones(8, 32)).sum(0).square().mean()
    loss.backward()
    if step == 1:
        misses = counters["inductor"]["fxgraph_cache_miss"]
        seconds = time.monotonic() - started
        print(
            f"attempt {os.environ['TRAINING_ATTEMPT']} compiled {misses} graphs in {seconds:.1f} s: {loss.item().hex()}"
        )
    print(f"step {step} loss {loss.item():.3f}")
    time.sleep(0.2)
