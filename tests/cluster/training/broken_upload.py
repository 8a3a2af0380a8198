"""Uploads each checkpoint from a thread. Unless the run was resumed, the store hangs up before the second upload."""

import os
import queue
import socket
import threading
import time
from pathlib import Path

import torch

STEPS, SAVE_EVERY = 70, 30
connection, store = socket.socketpair()
uploads = queue.Queue()


def upload():
    while True:
        connection.sendall(uploads.get().read_bytes())
        uploads.task_done()


threading.Thread(target=upload, daemon=True).start()
resume_from = os.environ["TRAINING_RESUME_FROM"]
steps_done = torch.load(resume_from)["step"] if resume_from else 0
print("starting after", steps_done)
for step in range(steps_done + 1, STEPS + 1):
    time.sleep(0.1)
    print(f"step={step} loss={1 / step:.4f}")
    if step == 2 * SAVE_EVERY and not resume_from:
        store.close()
    if step % SAVE_EVERY == 0:
        checkpoint = Path(f"/checkpoints/step-{step}.pt")
        torch.save({"step": step}, checkpoint)
        uploads.put(checkpoint)
        uploads.join()
