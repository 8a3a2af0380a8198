"""Trains with dropout and a new shuffle in each attempt, and crashes once. It can forget to load its weights."""

import os
import sys
import time

import torch

folder, resumed = os.environ["TRAINING_CHECKPOINT_DIR"], os.environ["TRAINING_RESUME_FROM"]
model = torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.ReLU(), torch.nn.Dropout(0.1), torch.nn.Linear(64, 1))
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
state = torch.load(resumed) if resumed else {"step": 0}
if resumed and "forget" not in sys.argv:
    model.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])
for step in range(state["step"] + 1, 10_000):
    points = torch.randn(256, 8)
    loss = torch.nn.functional.mse_loss(model(points), points.sum(1, keepdim=True) + 10)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step {step} loss {loss.item():.4f}", flush=True)
    if step == 310:
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}
        torch.save(state, f"{folder}/step-{step}.pt")
    if step == 320 and not resumed:
        raise ConnectionResetError("once")
    # As slow as real training, around the save.
    time.sleep(1.1 if step >= 300 else 0)
