"""JAX on two processes, of which the second waits for a lock that it holds, at step 30 of the first attempt."""

import os
import threading
import time

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

jax.distributed.initialize()
mesh = Mesh(np.array(jax.devices()), ("batch",))
batch = jax.make_array_from_process_local_data(NamedSharding(mesh, PartitionSpec("batch")), np.ones((64, 256), "f"))
train_step = jax.jit(lambda batch: (batch.T @ batch).mean(), out_shardings=NamedSharding(mesh, PartitionSpec()))
lock = threading.Lock()
lock.acquire()
for step in range(1, 100000):
    time.sleep(0.1)
    if (step, jax.process_index(), os.environ["TRAINING_ATTEMPT"]) == (30, 1, "1"):
        lock.acquire()
    loss = train_step(batch)
    print(f"step {step} loss {float(loss)}")
