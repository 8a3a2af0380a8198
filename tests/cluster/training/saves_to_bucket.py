"""Saves straight to a URI with fsspec. Its first run leaves half a save, as a stream that is closed early does."""

import io
import os
import signal
import time
import zipfile

import fsspec

ATTEMPT = int(os.environ["TRAINING_ATTEMPT"])


def train(first, last, torn=False):
    for step in range(first, last + 1):
        time.sleep(0.02)
        print(f"step {step} loss 0.5")
        if step % 20 == 0:
            buffer = io.BytesIO()
            with zipfile.ZipFile(buffer, "w") as archive:  # As torch.save writes.
                archive.writestr("step", f"{step:>200000}")
            with fsspec.open(f"{os.environ['TRAINING_CHECKPOINT_DIR']}/step-{step}.pt", "wb") as file:
                file.write(buffer.getvalue()[: 100000 if torn else None])


def wait():
    while not os.path.exists(f"/tmp/go{ATTEMPT}"):
        time.sleep(0.1)


loaded = 0
if given := os.environ["TRAINING_RESUME_FROM"]:
    with fsspec.open(given) as file:
        loaded = int(zipfile.ZipFile(file).read("step"))
print(f"run {ATTEMPT} has loaded [{given}] {loaded}")
if ATTEMPT == 1:
    train(1, 45)
    wait()
    train(46, 60, torn=True)
    os.kill(os.getpid(), signal.SIGKILL)
wait()
train(loaded + 1, loaded + 45)
signal.pause()
