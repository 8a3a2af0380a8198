"""Ray Train as its docs use it, with a worker on each node. One fails once, after the third save."""

import os
import socket
import tempfile

import ray.train
import ray.train.torch
import torch


def train(config):
    model = ray.train.torch.prepare_model(torch.nn.Linear(4, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    first = 1
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            state = torch.load(f"{folder}/state.pt")
        model.module.load_state_dict(state["model"])
        first = state["epoch"] + 1
    for epoch in range(first, 7):
        if (epoch, config["attempt"]) == (4, "1") and socket.gethostname().startswith("worker-2"):
            raise OSError("Stale file handle")
        loss = model(torch.ones(4)).square().sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        with tempfile.TemporaryDirectory() as folder:
            checkpoint = None
            if ray.train.get_context().get_world_rank() == 0:
                print(f"step {epoch}/6 loss {loss.item():.4f} in attempt {config['attempt']}")
                torch.save({"model": model.module.state_dict(), "epoch": epoch}, f"{folder}/state.pt")
                checkpoint = ray.train.Checkpoint.from_directory(folder)
            ray.train.report({"loss": loss.item()}, checkpoint=checkpoint)


ray.train.torch.TorchTrainer(
    train,
    train_loop_config={"attempt": os.environ["TRAINING_ATTEMPT"]},
    scaling_config=ray.train.ScalingConfig(num_workers=3, placement_strategy="STRICT_SPREAD"),
    run_config=ray.train.RunConfig(name="run", storage_path=os.environ["TRAINING_CHECKPOINT_DIR"]),
).fit()
