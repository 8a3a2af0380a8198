"""Stops at step 30 of 40 to evaluate for 40 s, under a bar of its own unless the argument is --no-bar."""

import sys
import time

from tqdm import trange

for step in trange(1, 41):
    time.sleep(0.1)
    if step == 31:
        for _ in trange(200, desc="Evaluating", leave=False, disable="--no-bar" in sys.argv):
            time.sleep(0.2)
