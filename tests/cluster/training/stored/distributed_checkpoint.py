"""DDP with torch.distributed.checkpoint, whose ranks each write a shard, and read those of all."""

import json
import os

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from evidence import SAVE_EVERY, STEPS, show
from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict

dist.init_process_group("gloo")
torch.manual_seed(0)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*(torch.nn.Linear(512, 512) for _ in range(2))))
optimizer = torch.optim.Adam(model.parameters())


def state_at(step):
    weights, moments = get_state_dict(model, optimizer)
    return {"model": weights, "optimizer": moments, "step": step}


done = 0
if resume := os.environ["TRAINING_RESUME_FROM"]:
    dcp.load(state := state_at(0), checkpoint_id=resume)
    set_state_dict(model, optimizer, model_state_dict=state["model"], optim_state_dict=state["optimizer"])
    done = state["step"]
for step in range(done + 1, STEPS + 1):
    loss = (model(torch.full((8, 512), dist.get_rank() + 1.0)) - 5).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    if dist.get_rank() == 0:
        print(json.dumps({"step": step, "loss": loss.item()}))
    if step % SAVE_EVERY == 0:
        dcp.save(state_at(step), checkpoint_id=f"{os.environ['TRAINING_CHECKPOINT_DIR']}/step_{step}")
    show(step, model)
dist.destroy_process_group()
