"""Lets a test that shares no volume with a script see its weights, and hold it still."""

import hashlib
import os
import time

STEPS, SAVE_EVERY, HELD_AT = 60, 20, (30, 50)
ATTEMPT = int(os.environ["TRAINING_ATTEMPT"])


def show(step, model):
    """Call it after each step, counted from 1. The first attempt waits for /tmp/go30 and /tmp/go50."""
    weights = b"".join(parameter.detach().numpy().tobytes() for parameter in model.parameters())
    print(f"\nevidence {ATTEMPT}:{step}:{hashlib.md5(weights).hexdigest()}", flush=True)
    time.sleep(0.05)
    while ATTEMPT == 1 and step in HELD_AT and not os.path.exists(f"/tmp/go{step}"):
        time.sleep(0.1)
