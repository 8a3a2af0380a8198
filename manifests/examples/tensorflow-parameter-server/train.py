"""Fits a linear model with ParameterServerStrategy: the chief schedules steps, and the others serve it."""

import os
import time

import tensorflow as tf

FEATURES, BATCH_SIZE = 8, 64
STEPS, PRINT_EVERY, SAVE_EVERY = 200, 10, 50
PAUSE_SECONDS = 0.3  # Leaves time to watch.


def serve(cluster: tf.distribute.cluster_resolver.TFConfigClusterResolver) -> None:
    server = tf.distribute.Server(
        cluster.cluster_spec(), job_name=cluster.task_type, task_index=cluster.task_id, protocol="grpc"
    )
    print(f"serving as {server.server_def.job_name} {server.server_def.task_index}")
    server.join()


def coordinate(cluster: tf.distribute.cluster_resolver.TFConfigClusterResolver) -> None:
    strategy = tf.distribute.ParameterServerStrategy(cluster)
    coordinator = tf.distribute.coordinator.ClusterCoordinator(strategy)
    with strategy.scope():
        weights = tf.Variable(tf.zeros([FEATURES, 1]))
        step = tf.Variable(0, dtype=tf.int64)
    print(f"the weights are on {weights.device}")

    checkpoint = tf.train.Checkpoint(weights=weights, step=step)
    manager = tf.train.CheckpointManager(checkpoint, os.environ["TRAINING_CHECKPOINT_DIR"], max_to_keep=3)
    if resume_from := os.environ.get("TRAINING_RESUME_FROM"):
        checkpoint.restore(resume_from)
        print(f"resumed from {resume_from}")

    def descend() -> tf.Tensor:
        points = tf.random.normal([BATCH_SIZE, FEATURES])
        targets = points @ tf.reshape(tf.range(FEATURES, dtype=tf.float32), [FEATURES, 1])
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(points @ weights - targets))
        weights.assign_sub(0.05 * tape.gradient(loss, weights))
        step.assign_add(1)
        return loss

    train_step = tf.function(lambda: strategy.reduce("MEAN", strategy.run(descend), axis=None))
    while step.numpy() < STEPS:
        losses = [coordinator.schedule(train_step) for _ in range(PRINT_EVERY)]
        coordinator.join()
        print(f"step {step.numpy()}/{STEPS} loss {losses[-1].fetch():.6f}")
        if step.numpy() % SAVE_EVERY == 0:
            manager.save(checkpoint_number=step)
        time.sleep(PAUSE_SECONDS)


def main() -> None:
    cluster = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    if cluster.task_type == "chief":
        coordinate(cluster)
    else:
        serve(cluster)


if __name__ == "__main__":
    main()
