"""Fits a linear model with JAX. Each process holds a part of every batch."""

import os
import signal

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

FEATURES, BATCH_SIZE, STEPS = 8, 64, 100


def loss_of(weights: jax.Array, points: jax.Array) -> jax.Array:
    return jnp.mean((points @ weights - points @ jnp.arange(FEATURES, dtype=jnp.float32)) ** 2)


def descend(weights: jax.Array, points: jax.Array) -> tuple[jax.Array, jax.Array]:
    loss, gradient = jax.value_and_grad(loss_of)(weights, points)
    return weights - 0.05 * gradient, loss


def main() -> None:
    # JAX reads JAX_COORDINATOR_ADDRESS by itself, but not these two.
    jax.distributed.initialize(
        num_processes=int(os.environ["JAX_NUM_PROCESSES"]), process_id=int(os.environ["JAX_PROCESS_ID"])
    )
    # initialize() catches SIGTERM, as a notice for scripts that save on preemption. This one should just stop.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    print(f"process {jax.process_index()} of {jax.process_count()}")

    mesh = Mesh(np.array(jax.devices()), ("batch",))
    split, copied = NamedSharding(mesh, PartitionSpec("batch")), NamedSharding(mesh, PartitionSpec())
    train_step = jax.jit(descend, out_shardings=copied)
    weights = jax.make_array_from_process_local_data(copied, np.zeros(FEATURES, np.float32))
    random = np.random.default_rng(jax.process_index())
    for step in range(1, STEPS + 1):
        own_points = random.standard_normal((BATCH_SIZE, FEATURES), np.float32)
        weights, loss = train_step(weights, jax.make_array_from_process_local_data(split, own_points))
        if step % 20 == 0:
            print(f"step {step}/{STEPS} loss {float(loss):.6f}")
    print(f"weights {np.asarray(weights).tolist()}")
    jax.distributed.shutdown()


if __name__ == "__main__":
    main()
