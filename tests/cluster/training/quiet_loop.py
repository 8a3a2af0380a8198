"""Prints every 25th step, saves every 50th, and is killed once at step 60. It takes two optimizers, as a GAN does."""

import os
import signal
import time

import torch

weights = [torch.zeros(1, requires_grad=True) for _ in range(2)]
optimizers = [torch.optim.SGD([each], lr=0.1) for each in weights]
given = os.environ["TRAINING_RESUME_FROM"]
for step in range(torch.load(given)["step"] + 1 if given else 1, 101):
    time.sleep(0.05)
    for optimizer in optimizers:
        optimizer.step()
    if step % 25 == 0:
        print(f"step {step} loss 0.5")
    if step % 50 == 0:
        torch.save({"step": step}, f"{os.environ['TRAINING_CHECKPOINT_DIR']}/step-{step}.pt")
    if step == 60 and not given:
        os.kill(os.getpid(), signal.SIGKILL)
