"""A trainer that is fed by a rollout actor on each node. A file in the checkpoint folder tells one what to do wrong."""

import os
import socket
import time
from pathlib import Path

import ray

folder = Path(os.environ["TRAINING_CHECKPOINT_DIR"])
attempt, resume_from = os.environ["TRAINING_ATTEMPT"], os.environ["TRAINING_RESUME_FROM"]
step = int(Path(resume_from).read_text()) if resume_from else 0


@ray.remote(num_gpus=1, max_restarts=-1, max_task_retries=-1)
class Rollout:
    def play(self):
        index = int(socket.gethostname().split("-")[1])
        order = folder / f".order-{attempt}-{index}"
        if order.exists():
            exec(order.read_text())
        time.sleep(0.2)
        return index


ray.init()
resources = ray.cluster_resources()
print(f"run {attempt} from {step} with {resources['GPU']:.0f} GPUs, {resources['object_store_memory']:.0f} bytes")
actors = [Rollout.remote() for _ in ray.nodes()]
while not (folder / ".finish").exists():
    rewards = ray.get([actor.play.remote() for actor in actors])
    step += 1
    print(f"step {step} loss {sum(rewards)}", flush=True)
    if step % 10 == 0:
        (folder / "next.tmp").write_text(str(step))
        (folder / "next.tmp").rename(folder / f"step-{step}.bin")
