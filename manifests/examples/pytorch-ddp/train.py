"""Trains a small classifier with DistributedDataParallel, under plain python or torchrun.

It only prints and saves: the operator reads the progress from its output, and sees the checkpoints appear.
A batch depends only on its step and rank, so a resumed run ends with the weights of an undisturbed one.
"""

import argparse
import os
import time

import torch
import torch.distributed as dist

FEATURES, CLASSES, BATCH_SIZE = 16, 4, 64


def batch(step: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Random points, labelled by a fixed linear rule that the model has to find."""
    rule = torch.randn(FEATURES, CLASSES, generator=torch.Generator().manual_seed(0))
    seed = step * dist.get_world_size() + dist.get_rank()
    points = torch.randn(BATCH_SIZE, FEATURES, generator=torch.Generator().manual_seed(seed))
    return points, (points @ rule).argmax(dim=1)


def join_group() -> torch.device:
    if not torch.cuda.is_available():
        dist.init_process_group("gloo")
        return torch.device("cpu")
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))  # Only torchrun sets it.
    torch.cuda.set_device(device)
    dist.init_process_group("nccl")
    return device


def train(steps: int, save_every: int, pause: float) -> None:
    device = join_group()
    folder = os.environ.get("TRAINING_CHECKPOINT_DIR", ".")
    is_chief = dist.get_rank() == 0
    print(f"rank {dist.get_rank()} of {dist.get_world_size()}")

    torch.manual_seed(0)
    layers = [torch.nn.Linear(FEATURES, 32), torch.nn.ReLU(), torch.nn.Linear(32, CLASSES)]
    model = torch.nn.Sequential(*layers).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    steps_done = 0
    if resume_from := os.environ.get("TRAINING_RESUME_FROM"):
        state = torch.load(resume_from, map_location=device, weights_only=True)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        steps_done = state["step"]
        print(f"resumed from {resume_from} at step {steps_done}")

    # By default DDP reorders its gradient buckets after a process's first step, which changes how sums round.
    # find_unused_parameters keeps the order fixed, so that resuming is exact to the bit.
    replicated = torch.nn.parallel.DistributedDataParallel(model, find_unused_parameters=True)
    for step in range(steps_done + 1, steps + 1):
        points, labels = batch(step)
        loss = torch.nn.functional.cross_entropy(replicated(points.to(device)), labels.to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        time.sleep(pause)

        if is_chief:
            print(f"step {step}/{steps} loss {loss.item():.4f}")
        if is_chief and step % save_every == 0:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}
            torch.save(state, f"{folder}/step-{step}.pt")

    if is_chief:
        torch.save(model.state_dict(), f"{folder}/model.pt")
        print(f"saved {folder}/model.pt")
    dist.barrier()
    dist.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--save-every", type=int, default=50)
    parser.add_argument("--pause", type=float, default=0.1, help="seconds added to each step, to leave time to watch")
    train(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
